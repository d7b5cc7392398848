"""A plan of where the photos were taken. Dragging over it selects them."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QWidget

from gridlens.core.arrays import Bools, Floats
from gridlens.core.assist.places import Places

from ..theme import theme
from ..widgets.painting import RIGHT, SMOOTH, draw_box, draw_glyph, draw_text, edges_of

_MARGIN, _CLICK_REACH, _MOST_POINTS = 22, 6, 3000


class PlacesPlot(QWidget):
    """Findings are triangles, and the selected item has a ring."""

    picked = Signal(object)  # photo ids, or None for all

    def __init__(self) -> None:
        super().__init__()
        self._places: Places | None = None
        self._layers: tuple[Bools, Bools, Bools] | None = None
        self._band: tuple[QPointF, QPointF] | None = None
        self.setFixedHeight(150)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName("Positions of the photos")
        self.setToolTip("Drag over photos to review only those. Click on nothing to see all.")

    def show_places(self, places: Places, chosen: Bools, findings: Bools, current: Bools) -> None:
        self._places, self._layers = places, (chosen, findings, current)
        self.setVisible(bool(len(places.photo_ids)))
        self.update()

    @property
    def view(self) -> QTransform:
        """From metres to this widget's pixels, with north up."""
        assert self._places and self._layers
        low, high = self._places.bounds(self._layers[0])
        room = QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        scale = min(room.width() / (high[0] - low[0]), room.height() / (high[1] - low[1]))
        x, y = (low[0] + high[0]) / 2 * scale, (low[1] + high[1]) / 2 * scale
        return QTransform(scale, 0, 0, -scale, room.center().x() - x, room.center().y() + y)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (self._places and self._layers and len(self._places.photo_ids)):
            return
        colours, metres, (chosen, findings, current) = (
            theme.colours,
            self._places.metres,
            self._layers,
        )
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            painter.fillRect(self.rect(), QColor(colours.tile))
            for wanted, colour in ((~chosen, colours.edge), (chosen, colours.link)):
                painter.setPen(QPen(QColor(colour), 5, c=Qt.PenCapStyle.RoundCap))
                painter.drawPoints(self._points(metres[wanted]))
            painter.setPen(QPen(QColor(colours.tile), 1))
            painter.setBrush(QColor(colours.mistake))
            for at in self._points(metres[findings & chosen]):
                painter.drawPolygon([at + QPointF(*way) for way in ((0, -6), (6, 4), (-6, 4))])
            for at in self._points(metres[current]):
                ring = QRectF(at.x() - 8, at.y() - 8, 16, 16)
                draw_box(painter, ring, 8, None, QPen(QColor(colours.text), 2))
            self._draw_scale(painter)
            if self._band:
                band = QRectF(*self._band).normalized()
                draw_box(painter, band, 0, None, QPen(QColor(colours.link), 1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._band = event.position(), event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._band = self._band and (self._band[0], event.position())
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._band and self._places:
            band, self._band = QRectF(self._band[0], event.position()).normalized(), None
            if max(band.width(), band.height()) < _CLICK_REACH:
                band.adjust(-_CLICK_REACH, -_CLICK_REACH, _CLICK_REACH, _CLICK_REACH)
            found = self._places.within(*edges_of(self.view.inverted()[0].mapRect(band)))
            self.picked.emit(found if len(found) else None)
            self.update()

    def _points(self, metres: Floats) -> list[QPointF]:
        view, some = self.view, metres[:: len(metres) // _MOST_POINTS + 1]
        return [view.map(QPointF(x, y)) for x, y in some.tolist()]

    def _draw_scale(self, painter: QPainter) -> None:
        muted, scale, bottom = theme.colours.muted, self.view.m11(), self.height() - 10
        power = 10 ** math.floor(math.log10(70 / scale))
        metres = max(each * power for each in (1, 2, 5) if each * power * scale <= 70)
        painter.setPen(QPen(QColor(muted), 2))
        painter.drawLine(QPointF(8, bottom), QPointF(8 + metres * scale, bottom))
        text = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
        draw_text(painter, QRectF(14 + metres * scale, bottom - 9, 80, 18), text, muted, small=True)
        draw_text(painter, QRectF(8, 3, 200, 18), "● photo   ▲ finding", muted, small=True)
        draw_text(painter, QRectF(0, 3, self.width() - 20, 18), "N", muted, RIGHT, small=True)
        draw_glyph(painter, QRectF(self.width() - 19, 3, 14, 18), "arrow-up", muted, 12)
