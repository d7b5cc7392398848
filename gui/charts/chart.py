"""What every chart has: themed axes, hover values, clicks, and saving."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QCursor, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QToolTip, QWidget

from gridlens.core.exchange.tables import Table

from ..theme import theme
from ..widgets.basics import column, tooltip

pg.setConfigOption("antialias", True)


class Chart(QWidget):
    """Subclasses fill `plot` in `redraw`, and answer `hover_text` and `open_at`."""

    items_wanted = Signal(list, str)

    def __init__(self, across: str, up: str, axes: dict[str, pg.AxisItem] | None = None) -> None:
        super().__init__()
        self._titles = {"bottom": across, "left": up}
        self.view = pg.PlotWidget(axisItems=axes, enableMenu=False)
        self.view.setAntialiasing(True)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot = self.view.getPlotItem()
        self.plot.hideButtons()
        self.view.scene().sigMouseMoved.connect(self._hover)
        self.view.scene().sigMouseClicked.connect(self._click)
        self.setLayout(column(self.view))
        theme.changed.connect(self.refresh)

    def sizeHint(self) -> QSize:
        return QSize(300, 210)  # pyqtgraph's own would push what is below out of a scrolling page

    def refresh(self) -> None:
        colours = theme.colours
        self.view.setBackground(colours.surface)
        for side, title in self._titles.items():
            axis = self.plot.getAxis(side)
            axis.setPen(self.pen(colours.border))
            axis.setTextPen(colours.text)
            axis.setLabel(title, color=colours.muted)
        self.plot.clear()
        self.redraw()

    def pen(self, colour: QColor | str, width: float = 1, **style: Any) -> Any:
        """pyqtgraph's widths are in the screen's own pixels, which are tiny on a dense one."""
        return pg.mkPen(colour, width=width * self.devicePixelRatioF(), **style)

    def redraw(self) -> None:
        raise NotImplementedError

    def hover_text(self, point: QPointF) -> str:
        raise NotImplementedError

    @property
    def opens(self) -> bool:
        """Whether a click does anything."""
        return type(self).open_at is not Chart.open_at

    def open_at(self, point: QPointF) -> None:
        """Only where a point stands for photos."""

    def table(self) -> Table:
        raise NotImplementedError

    def reset_zoom(self) -> None:
        self.plot.autoRange(padding=0.03)

    def picture(self, suffix: str) -> bytes:
        """The chart as it is on screen, as '.png' at twice the size or as '.svg'."""
        area, out = QRectF(self.view.viewport().rect()), QBuffer()
        out.open(QBuffer.OpenModeFlag.WriteOnly)
        if suffix == ".svg":
            drawing = QSvgGenerator()
            drawing.setOutputDevice(out)
            drawing.setViewBox(area)
            drawing.setResolution(self.logicalDpiX())
            self._paint(QPainter(drawing), area)
        else:
            image = QImage((area.size() * 2).toSize(), QImage.Format.Format_RGB32)
            image.setDevicePixelRatio(2)
            self._paint(QPainter(image), area)
            image.save(out, "PNG")  # type: ignore[call-overload]
        return bytes(out.data().data())

    def _paint(self, painter: QPainter, area: QRectF) -> None:
        with painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(area, QColor(theme.colours.surface))
            self.view.scene().render(
                painter, area, self.view.mapToScene(area.toRect()).boundingRect()
            )

    def _data_point(self, position: QPointF) -> QPointF | None:
        box = self.plot.getViewBox()
        return box.mapSceneToView(position) if box.sceneBoundingRect().contains(position) else None

    def _hover(self, position: QPointF) -> None:
        point = self._data_point(position)
        text = "" if point is None else self.hover_text(point)
        self.view.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if text and self.opens else Qt.CursorShape.ArrowCursor
        )
        QToolTip.showText(QCursor.pos(), tooltip(text), self)

    def _click(self, event: Any) -> None:
        point = self._data_point(event.scenePos())
        if point is not None and event.button() == Qt.MouseButton.LeftButton:
            self.open_at(point)
