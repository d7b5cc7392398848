"""Charts, drawn with pyqtgraph. Imported on first use, to keep the launch quick."""
