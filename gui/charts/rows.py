"""Named rows with a dot and its range in each column. Marked rows are ticked and shaded."""

import math

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent

from gridlens.core.exchange.tables import Table
from gridlens.core.training.display import Column, Rows

from ..theme import theme
from .chart import Chart

_GUTTER = 0.1
_LEAST_ROW_PIXELS = 15


class RowChart(Chart):
    """The columns share one plot, a unit of x each, so that a row is a single band."""

    picked = Signal(int)

    def __init__(self, pickable: bool = False) -> None:
        super().__init__("", "")
        self.rows, self.current, self.pickable = Rows(), -1, pickable
        self.plot.invertY(True)
        self.plot.setMouseEnabled(False, False)
        self.plot.getAxis("left").setStyle(tickLength=0, hideOverlappingLabels=False)
        self.plot.getAxis("bottom").setStyle(tickLength=4)
        if pickable:
            self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def opens(self) -> bool:
        return self.pickable

    def show_rows(self, rows: Rows) -> None:
        if rows != self.rows:
            self.rows = rows
            self.setAccessibleName(f"{', '.join(c.title for c in rows.columns)} by {rows.heading}")
            self.setMinimumHeight(max(210, _LEAST_ROW_PIXELS * len(rows.names) + 60))
            self.refresh()

    def pick(self, row: int) -> None:
        if 0 <= row < len(self.rows.names):
            self.current = row
            self.refresh()
            self.picked.emit(row)

    def redraw(self) -> None:
        rows, colours = self.rows, theme.colours
        for row in rows.marked:
            self._band(row, colours.selected, None)
        if self.current >= 0:
            self._band(self.current, None, colours.link)
        ticks = []
        for number, column in enumerate(rows.columns):
            last = number == len(rows.columns) - 1 > 0
            ticks += self._draw_column(number, column, colours.good if last else colours.link)
        names = [(n, f"{'✓ ' * (n in rows.marked)}{name} ") for n, name in enumerate(rows.names)]
        self.plot.getAxis("left").setTicks([names])
        widths = (self.fontMetrics().horizontalAdvance(text) for _, text in names)
        self.plot.getAxis("left").setWidth(max(widths, default=0) + 10)
        self.plot.getAxis("bottom").setTicks([ticks])
        self.plot.getAxis("bottom").setHeight(24)
        self.plot.setXRange(0, max(len(rows.columns), 1), padding=0)
        self.plot.setYRange(-0.6 - max(len(names) / 11, 0.4), len(names) - 0.4, padding=0)

    def hover_text(self, point: QPointF) -> str:
        if not 0 <= (row := round(point.y())) < len(self.rows.names):
            return ""
        values = (f"{each.title}: {each.text(row)}" for each in self.rows.columns)
        return "\n".join([self.rows.names[row], *values])

    def open_at(self, point: QPointF) -> None:
        if self.pickable:
            self.pick(round(point.y()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key())):
            self.pick(max(self.current + step, 0))
        else:
            super().keyPressEvent(event)

    def table(self) -> Table:
        return self.rows.table()

    def _band(self, row: int, fill: str | None, edge: str | None) -> None:
        band = pg.BarGraphItem(
            x0=[0.005],
            x1=[len(self.rows.columns) - 0.005],
            y=[row],
            height=0.92,
            brush=pg.mkBrush(fill),
            pen=self.pen(edge) if edge else pg.mkPen(None),
        )
        self.plot.addItem(band)

    def _draw_column(self, number: int, column: Column, colour: str) -> list[tuple[float, str]]:
        """Returns its ticks."""
        colours = theme.colours
        title = pg.TextItem(column.title, colours.muted, anchor=(0.5, 1))
        title.setPos(number + 0.5, -0.45)
        self.plot.addItem(title)
        if number:
            self.plot.addItem(pg.InfiniteLine(number, 90, self.pen(colours.border)))
        spans = {row: span for row, span in enumerate(column.spans) if span}
        if not spans:
            return []
        low, high = min(s.low for s in spans.values()), max(s.high for s in spans.values())
        low, high = (low, high) if high > low else (low - 1, high + 1)

        def across(value: float) -> float:
            return number + _GUTTER + (1 - 2 * _GUTTER) * (value - low) / (high - low)

        faint = QColor(colour)
        faint.setAlpha(110)
        ends = [across(end) for span in spans.values() for end in (span.low, span.high)]
        twice = [row for row in spans for _ in range(2)]
        self.plot.plot(ends, twice, pen=self.pen(faint, width=3), connect="pairs")
        dots = [across(span.value) for span in spans.values()]
        style = {"size": 8, "brush": colour, "pen": colours.surface}
        self.plot.addItem(pg.ScatterPlotItem(dots, list(spans), **style))
        marks = _round_values(low, high, 4 if len(self.rows.columns) > 1 else 6)
        return [(across(each), f"{each:,g}".replace("-", "−")) for each in marks]


def _round_values(low: float, high: float, most: int) -> list[float]:
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * n for n in (1, 2, 5, 10) if (high - low) / (power * n) <= most)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
