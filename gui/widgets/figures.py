"""A small table of figures, whose first row and column are headings."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from .basics import label


class Figures(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(18)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(0, 1)

    def show_rows(self, rows: Sequence[Sequence[object]]) -> None:
        texts = [[str(cell) for cell in cells] for cells in rows]
        if texts == self.rows:
            return
        self.rows = texts
        while (item := self._grid.takeAt(0)) and (widget := item.widget()):
            widget.hide()
            widget.deleteLater()
        for line, cells in enumerate(texts):
            for place, text in enumerate(cells):
                role = "section" if not line else "strong" if place else "muted"
                side = Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
                self._grid.addWidget(label(text, role), line, place, side)
