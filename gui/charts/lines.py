"""Curves, with bands where they have intervals. Each differs in dash and mark, not just colour."""

import html
import math

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor

from gridlens.core.exchange.tables import Table
from gridlens.core.training.display import Lines

from ..theme import theme
from .chart import Chart

_DASHES = (
    Qt.PenStyle.SolidLine,
    Qt.PenStyle.DashLine,
    Qt.PenStyle.DotLine,
    Qt.PenStyle.DashDotLine,
)
_MARKS = ("o", "s", "t1")
_REACH_PIXELS = 24
_SMALLEST_LOGGED = 1e-4


class _LossAxis(pg.AxisItem):  # type: ignore[misc]
    """Ticks at 1, 2 and 5 times a power of ten, written out."""

    logarithmic = False

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        if not self.logarithmic:
            return list(super().tickValues(low, high, size))
        factors = (1, 2, 5) if high - low < size / 70 else (1,)
        powers = range(math.floor(low), math.ceil(high) + 1)
        return [(1, [power + math.log10(factor) for power in powers for factor in factors])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [f"{10**value if self.logarithmic else value:g}" for value in values]


class LineChart(Chart):
    def __init__(self) -> None:
        self._up = _LossAxis("left", maxTickLength=-4)
        super().__init__("", "", {"left": self._up})
        self.lines = Lines()
        self.setMinimumHeight(210)
        self.plot.setMouseEnabled(False, False)
        for side in ("left", "bottom"):
            self.plot.getAxis(side).enableAutoSIPrefix(False)
            self.plot.getAxis(side).setStyle(maxTickLevel=0)
        self._legend = pg.LegendItem(colCount=3, horSpacing=2, verSpacing=0, frame=False)
        self._legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.plot.layout.removeItem(self.plot.titleLabel)
        self.plot.layout.addItem(self._legend, 0, 1)

    def show_lines(self, lines: Lines) -> None:
        if lines != self.lines:
            self.lines = lines
            self._titles = {"bottom": lines.across, "left": lines.up}
            self.setAccessibleName(f"{lines.up} against {lines.across}")
            self.refresh()

    def redraw(self) -> None:
        lines, colours = self.lines, theme.colours
        self._up.logarithmic = not lines.shares
        self._legend.clear()
        self._legend.setLabelTextColor(colours.text)
        heights = []
        inks = (
            colours.link,
            colours.mistake,
            colours.good,
            colours.other,
            colours.caution,
            colours.muted,
        )
        abreast = 2 if lines.roc and self.width() < 600 else 3
        self._legend.setColumnCount(abreast)
        self.plot.layout.setRowFixedHeight(
            0, 8 + 20 * max(math.ceil(len(lines.curves) / abreast), 1)
        )
        if lines.roc:
            self.plot.plot([0, lines.end], [0, 100], pen=self.pen(colours.edge))
        for number, (name, readings) in enumerate(lines.curves.items()):
            colour = QColor(
                lines.colours.get(name, colours.text) if lines.colours else inks[number % len(inks)]
            )
            xs = [self._across(each.x) for each in readings]
            lows, ys, highs = (
                [self._height(each.y + side * each.interval) for each in readings]
                for side in (-1, 0, 1)
            )
            heights += lows + highs
            if lows != highs:
                self._draw_band(xs, lows, highs, colour)
            curve = self.plot.plot(
                xs,
                ys,
                pen=self.pen(colour, width=2, style=_DASHES[number % len(_DASHES)]),
                symbol=_MARKS[number % 3] if lines.shares and not lines.roc else None,
                symbolSize=7,
                symbolBrush=colour,
                symbolPen=colours.surface,
            )
            short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 170)
            self._legend.addItem(curve, html.escape(short))
        if lines.flag:
            pen = self.pen(colours.faint, style=Qt.PenStyle.DashLine)
            sides = [(0, 1), (1, 1)]
            style = {"color": colours.muted, "position": 0.0, "anchors": sides}
            self.plot.addItem(
                pg.InfiniteLine(
                    self._across(lines.flag[0]), 90, pen, label=lines.flag[1], labelOpts=style
                )
            )
        ticks = [[(n, f"{step:g}") for n, step in enumerate(lines.steps)]] if lines.steps else None
        self.plot.getAxis("bottom").setTicks(ticks)
        self.plot.setXRange(0, len(lines.steps) - 1 if lines.steps else lines.end, padding=0.04)
        low, high = min(heights, default=0), max(heights, default=100 if lines.shares else 1)
        margin = 3 if lines.roc else max((high - low) * 0.1, 3 if lines.shares else 0.1)
        self.plot.setYRange(low - margin, min(high + margin, 100 + margin / 4), padding=0)

    def hover_text(self, point: QPointF) -> str:
        reach = _REACH_PIXELS * self.plot.getViewBox().viewPixelSize()[0]
        found: list[str] = []
        where = 0.0
        for name, readings in self.lines.curves.items():
            near = min(readings, key=lambda r: abs(self._across(r.x) - point.x()), default=None)
            if near and abs(self._across(near.x) - point.x()) <= reach:
                value = f"{near.y:.1%}" if self.lines.shares else f"{near.y:.3g}"
                band = f" ± {100 * near.interval:.1f}" if near.interval else ""
                found, where = [*found, f"{name}: {value}{band}"], near.x
        return "\n".join([f"{self.lines.across}: {where:.3g}", *found]) if found else ""

    def table(self) -> Table:
        yield "curve", self.lines.across, "value", "interval"
        for name, readings in self.lines.curves.items():
            yield from ((name, *each) for each in readings)

    def _draw_band(
        self, xs: list[float], lows: list[float], highs: list[float], colour: QColor
    ) -> None:
        faint = QColor(colour)
        faint.setAlpha(34)
        edges = pg.PlotCurveItem(xs, lows), pg.PlotCurveItem(xs, highs)
        self.plot.addItem(pg.FillBetweenItem(*edges, brush=faint))

    def _across(self, x: float) -> float:
        return self.lines.steps.index(x) if self.lines.steps else x

    def _height(self, y: float) -> float:
        if self.lines.shares:
            return 100 * min(max(y, 0), 1)
        return math.log10(max(y, _SMALLEST_LOGGED))
