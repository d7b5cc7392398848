"""The confusion matrix. Names and counts appear as zooming makes room for them."""

import math
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFocusEvent, QPainter, QTransform
from PySide6.QtWidgets import QGraphicsRectItem, QToolTip

from gridlens.core.arrays import Floats, Ints
from gridlens.core.errors import counted
from gridlens.core.evaluation.confusion import Confusion
from gridlens.core.exchange.tables import Table

from ..theme import ink_on, theme
from ..widgets.basics import percent, tooltip
from ..widgets.keys import Key, arrow_keys, install
from ..widgets.painting import CENTRE, RIGHT, draw_box, draw_text
from .chart import Chart

_NAME_WIDTH, _LINE = 130, 13


class _NameAxis(pg.AxisItem):  # type: ignore[misc]
    """Class names, slanted where they would collide and thinned where even that is not enough."""

    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.names: list[str] = []
        self.slanted = False

    def set_names(self, names: list[str], widest: int, slanted: bool) -> None:
        self.names, self.slanted, self.picture = names, slanted, None
        room = min(widest, _NAME_WIDTH)
        if self.orientation == "left":
            self.setWidth(room + 36)
        else:
            self.setHeight(room * 0.72 + 40 if slanted else 46)
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        low, high = sorted(self.range)
        area, upright = self.mapRectFromParent(self.geometry()), self.orientation == "left"
        cell = (area.height() if upright else area.width()) / max(high - low, 1e-9)
        step = max(1, math.ceil(_LINE * (1 if upright else 1.3) / cell))
        colour = theme.colours.text
        for index in range(0, len(self.names), step):
            if not low <= index + 0.5 <= high:
                continue
            middle, name = (index + 0.5 - low) * cell, self.names[index]
            if upright:
                place = QRectF(area.right() - _NAME_WIDTH - 8, middle - 10, _NAME_WIDTH + 2, 20)
                draw_text(painter, place, name, colour, RIGHT, small=True)
            elif self.slanted:
                painter.save()
                painter.translate(middle, 8)
                painter.rotate(-45)
                draw_text(
                    painter,
                    QRectF(-_NAME_WIDTH, -10, _NAME_WIDTH, 20),
                    name,
                    colour,
                    RIGHT,
                    small=True,
                )
                painter.restore()
            else:
                draw_text(
                    painter,
                    QRectF(middle - cell / 2, 2, cell, 20),
                    name,
                    colour,
                    CENTRE,
                    small=True,
                )

    def boundingRect(self) -> QRectF:
        area: QRectF = self.mapRectFromParent(self.geometry())
        return area.adjusted(-100, -10, 10, 10)


class _Cells(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self, counts: Ints, shares: Floats) -> None:
        super().__init__()
        self._counts, self._shares = counts, shares

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, len(self._counts), len(self._counts))

    def paint(self, painter: QPainter, *_: Any) -> None:
        colours, to_pixels = theme.colours, painter.worldTransform()
        cell = to_pixels.mapRect(QRectF(0, 0, 1, 1))
        roomy = min(cell.width(), cell.height()) >= 15
        visible, gap = self.viewRect(), 1.0 if roomy else 0.0
        painter.setWorldTransform(QTransform())
        draw_box(painter, to_pixels.mapRect(self.boundingRect()), 3, colours.window)
        if roomy:
            painter.setPen(QColor(colours.surface))
            size = len(self._counts)
            for edge in range(1, size):
                painter.drawLine(to_pixels.map(QLineF(edge, 0, edge, size)))
                painter.drawLine(to_pixels.map(QLineF(0, edge, size, edge)))
        for row, column in np.argwhere(self._counts).tolist():
            if not visible.intersects(QRectF(column, row, 1, 1)):
                continue
            # Even a single mistake must stay visible when a cell is a few pixels wide.
            strength = (0.22 if roomy else 0.5) + (0.78 if roomy else 0.5) * self._shares[
                row, column
            ]
            fill = _blend(
                colours.window, colours.accent if row == column else colours.mistake, strength
            )
            area = to_pixels.mapRect(QRectF(column, row, 1, 1)).adjusted(gap, gap, -gap, -gap)
            draw_box(painter, area, 3 * gap, fill.name())
            if roomy:
                text = f"{self._counts[row, column]:,}"
                draw_text(
                    painter, area, text, ink_on(fill), CENTRE, bold=True, small=cell.width() < 40
                )


class ConfusionChart(Chart):
    def __init__(self) -> None:
        self._axes = {side: _NameAxis(side) for side in ("left", "bottom")}
        super().__init__("Predicted as", "Labelled as", self._axes)
        self._confusion: Confusion | None = None
        self.shown: list[int] = []
        self.plot.invertY(True)
        self._cursor = QGraphicsRectItem(0, 0, 1, 1)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Confusion matrix")
        arrows = arrow_keys("", self._step, "")
        zooms = Key("+|=", partial(self._zoom, 1 / 1.5)), Key("-", partial(self._zoom, 1.5))
        install(self, [*arrows, *zooms, Key("Return|Enter", lambda: self.open_at(self._at))])

    def show_confusion(self, confusion: Confusion, classes: list[int]) -> None:
        self._confusion, self.shown = confusion, classes
        self._cursor.setPos(0, 0)
        self.refresh()
        size = len(classes)
        self.plot.setLimits(
            xMin=0, yMin=0, xMax=size, yMax=size, minXRange=min(2, size), minYRange=min(2, size)
        )
        self.reset_zoom()

    def reset_zoom(self) -> None:
        self.plot.setRange(QRectF(0, 0, len(self.shown), len(self.shown)), padding=0)

    def redraw(self) -> None:
        if confusion := self._confusion:
            part = np.ix_(self.shown, self.shown)
            self.plot.addItem(_Cells(confusion.matrix[part], confusion.row_shares[part]))
            self._cursor.setPen(self.pen(theme.colours.text, 2))
            self.plot.addItem(self._cursor)
            self._cursor.setZValue(1)
            self._cursor.setVisible(self.hasFocus())
            names = [confusion.classes[each] for each in self.shown]
            widest = max(map(self.fontMetrics().horizontalAdvance, names))
            slanted = len(names) * widest > 1.1 * (self.width() - min(widest, _NAME_WIDTH) - 40)
            for axis in self._axes.values():
                axis.set_names(names, widest, slanted)

    def resizeEvent(self, event: Any) -> None:
        self.refresh()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._cursor.show()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._cursor.hide()

    def hover_text(self, point: QPointF) -> str:
        if not self._confusion or not (cell := self._cell_at(point)):
            return ""
        confusion = self._confusion
        return (
            f"Labelled as {confusion.classes[cell[0]]}\nPredicted as {confusion.classes[cell[1]]}\n"
            f"{confusion.matrix[cell]:,} of "
            f"{counted(confusion.class_scores[cell[0]].items, 'example')} "
            f"({percent(float(confusion.row_shares[cell]))})"
        )

    def open_at(self, point: QPointF) -> None:
        if self._confusion and (cell := self._cell_at(point)) and self._confusion.matrix[cell]:
            self.items_wanted.emit(
                self._confusion.ids_behind(*cell).tolist(), self._confusion.title(*cell)
            )

    def table(self) -> Table:
        return self._confusion.table() if self._confusion else []

    @property
    def _at(self) -> QPointF:
        return self._cursor.pos() + QPointF(0.5, 0.5)

    def _step(self, right: int, down: int) -> None:
        box = self.plot.getViewBox()
        if self._cell_at(self._at + QPointF(right, down)):
            self._cursor.moveBy(right, down)
            if not box.viewRect().contains(self._at):
                box.translateBy((right, down))
        self.setAccessibleDescription(text := self.hover_text(self._at))
        place = self.view.mapToGlobal(self.view.mapFromScene(box.mapViewToScene(self._at)))
        QToolTip.showText(place, tooltip(text), self)

    def _zoom(self, factor: float) -> None:
        self.plot.getViewBox().scaleBy((factor, factor), center=self._at)

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        row, column = math.floor(point.y()), math.floor(point.x())
        inside = 0 <= row < len(self.shown) and 0 <= column < len(self.shown)
        return (self.shown[row], self.shown[column]) if inside else None


def _blend(ground: str, ink: str, strength: float) -> QColor:
    low, high = QColor(ground), QColor(ink)
    pairs = (low.red(), high.red()), (low.green(), high.green()), (low.blue(), high.blue())
    red, green, blue = (round(a + (b - a) * float(strength)) for a, b in pairs)
    return QColor(red, green, blue)
