"""A card around a chart: its title, the sentence that explains it, and its Save menu."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFrame, QStackedWidget, QToolButton, QWidget

from gridlens.core.evaluation.similarity_map import SimilarityMap
from gridlens.core.training.display import Lines, Maps, Panel, Rows

from ..models.document import Document
from ..widgets.basics import ElidedLabel, column, icon_button, label, row
from .chart import Chart
from .lines import LineChart
from .rows import RowChart
from .saving import SaveMenu
from .similarity import SimilarityChart


class ChartCard(QFrame):
    """It shows the first of `charts` until told otherwise. `tools` go beside the title."""

    items_wanted = Signal(list, str)

    def __init__(self, document: Document, charts: list[Chart], *tools: QWidget) -> None:
        super().__init__()
        self.setObjectName("card")
        self._charts, self._name = QStackedWidget(), ""
        for each in charts:
            self._charts.addWidget(each)
            each.items_wanted.connect(self.items_wanted)
        self.title, self.caption = ElidedLabel("strong"), label(role="muted", wrap=True)
        self.save_menu = SaveMenu(self, document, lambda: (self.chart, self._name))
        save = icon_button("download-simple", "Save this chart", None)
        save.setMenu(self.save_menu)
        save.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        top = row(self.title, *tools, save)
        top.setStretch(0, 1)
        layout = column(top, self.caption, self._charts, spacing=2, margins=(12, 8, 8, 8))
        layout.setStretch(2, 1)
        self.setLayout(layout)

    @property
    def chart(self) -> Chart:
        shown = self._charts.currentWidget()
        assert isinstance(shown, Chart)
        return shown

    def say(self, title: str, caption: str, owner: str = "") -> None:
        """`owner` begins the name of a saved file."""
        self._name = f"{owner} {title}".strip().lower()
        self.title.setText(title)
        self.caption.setText(caption)


class PanelCard(ChartCard):
    """Draws any panel."""

    def __init__(self, document: Document) -> None:
        self._lines, self._rows, self._map = LineChart(), RowChart(), SimilarityChart()
        self.which_map = QComboBox()
        super().__init__(document, [self._lines, self._rows, self._map], self.which_map)
        self._document, self._maps = document, Maps()
        self._drawn: object = None
        self.which_map.setAccessibleName("Features to map")
        self.which_map.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.which_map.hide()
        self.which_map.currentIndexChanged.connect(self._show_map)

    def show_panel(self, panel: Panel, owner: str = "") -> None:
        self.say(panel.title, panel.caption, owner)
        content = panel.content
        self.which_map.setVisible(isinstance(content, Maps) and bool(content.positions))
        if isinstance(content, Lines):
            self._charts.setCurrentWidget(self._lines)
            self._lines.show_lines(content)
        elif isinstance(content, Rows):
            self._charts.setCurrentWidget(self._rows)
            self._rows.show_rows(content)
        else:
            self._charts.setCurrentWidget(self._map)
            if content != self._maps:
                self._maps = content
                self.which_map.clear()
                self.which_map.addItems(list(content.positions))
            self._show_map()

    def _show_map(self) -> None:
        board, positions = (
            self._document.board,
            self._maps.positions.get(self.which_map.currentText()),
        )
        if (drawn := (board, positions)) != self._drawn:
            self._drawn = drawn
            points = positions and SimilarityMap.of_ids(board.snapshot, self._maps.ids, positions)
            self._map.show_map(points or None, board)
