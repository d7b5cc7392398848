"""The t-SNE map. Classes differ in shape as well as colour, and are named where they cluster."""

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor

from gridlens.core.evaluation.similarity_map import SimilarityMap
from gridlens.core.exchange.tables import Table
from gridlens.core.session.board import Board

from ..theme import theme
from ..widgets.tiles import describe
from .chart import Chart

_SHAPES = ("o", "s", "t1", "d", "p", "t", "h", "star")
_NAMED_CLASSES = 20
_REACH_PIXELS = 9


class SimilarityChart(Chart):
    def __init__(self) -> None:
        super().__init__("t-SNE 1 (no unit)", "t-SNE 2 (no unit)")
        self._map: SimilarityMap | None = None
        self._board = Board()
        for side in ("left", "bottom"):
            self.plot.getAxis(side).setStyle(showValues=False, tickLength=0)

    def show_map(self, points: SimilarityMap | None, board: Board) -> None:
        if points is None or points is not self._map or board is not self._board:
            self._map, self._board = points, board
            self.refresh()
            self.reset_zoom()

    def reset_zoom(self) -> None:
        self.plot.autoRange(padding=0.14)  # room for the names

    def redraw(self) -> None:
        if self._map is None:
            return
        classes, colours = self._board.snapshot.classes, theme.colours
        for group in self._map.groups(self._board.shown_class, self._board.snapshot.labels):
            known = group.class_index >= 0
            colour = QColor(classes[group.class_index].colour if known else colours.faint)
            self.plot.addItem(
                pg.ScatterPlotItem(
                    pos=group.positions,
                    symbol=_SHAPES[group.class_index % len(_SHAPES)] if known else "x",
                    size=11 if group.labelled else 7,
                    pen=self.pen(colours.surface if group.labelled else colour, width=1),
                    brush=pg.mkBrush(colour if group.labelled else None),
                )
            )
            if group.labelled and len(classes) <= _NAMED_CLASSES:
                shortened = self.fontMetrics().elidedText(
                    classes[group.class_index].name, Qt.TextElideMode.ElideRight, 150
                )
                ground = QColor(colours.surface)
                ground.setAlpha(170)
                name = pg.TextItem(shortened, colours.text, None, (0.5, 1.4), colour, ground)
                name.setPos(*group.middle)
                name.setZValue(1)
                self.plot.addItem(name)

    def hover_text(self, point: QPointF) -> str:
        if (row := self._row_at(point)) is None:
            return ""
        return f"{self._board.snapshot.items[row].name}\n{describe(self._board, row)}"

    def open_at(self, point: QPointF) -> None:
        if (row := self._row_at(point)) is not None:
            items = self._board.snapshot.items
            self.items_wanted.emit([int(items.ids[row])], f"{items[row].name}, from the map")

    def table(self) -> Table:
        return self._map.table(self._board.snapshot) if self._map else []

    def _row_at(self, point: QPointF) -> int | None:
        width, height = self.plot.getViewBox().viewPixelSize()
        reach = _REACH_PIXELS * width, _REACH_PIXELS * height
        return self._map.row_near((point.x(), point.y()), reach) if self._map else None
