"""One photo, down to its full resolution: the wheel zooms, and dragging pans."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QShowEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from gridlens.core.imaging.item import Box, Item
from gridlens.core.imaging.photo import Photo

from ..models.document import Document
from ..theme import theme
from .painting import SMOOTH

_MOST_PIXELS, _USUAL_MOST_PIXELS = 10.0, 4.0  # of the screen, for one of the photo
_CONTEXT = 1.35  # a region is shown with some of its surroundings
_SHARPEN_AFTER_MILLISECONDS = 120


def rect_of(box: Box) -> QRectF:
    return QRectF(*box.corner_and_size)


class Viewer(QWidget):
    """`zoom` is 1 where the item just fits. A region can be zoomed out to its whole frame."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._thumbnails, self._pictures = document.thumbnails, document.pictures
        self.item: Item | None = None
        self.zoom, self._centre = 1.0, QPointF()
        self._overlay: QImage | None = None
        self._next: Sequence[Photo] = ()
        self._held: QPointF | None = None
        self._sharpen = QTimer(self, singleShot=True, interval=_SHARPEN_AFTER_MILLISECONDS)
        self._sharpen.timeout.connect(self._ask_for_full)
        self.setAccessibleName("Selected photo")
        self.setMinimumHeight(80)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self._thumbnails.loaded.connect(self.update)
        self._pictures.loaded.connect(self._moved)

    @property
    def is_loaded(self) -> bool:
        return bool(self.item and self._pictures.levels(self.item.photo))

    def show_item(self, item: Item | None, upcoming: Sequence[Photo] = ()) -> None:
        """`upcoming` are loaded ahead."""
        if item != self.item or upcoming != self._next:
            changed, self.item, self._next = item != self.item, item, upcoming
            if changed and item:
                self.zoom, self._centre, self._overlay = 1, rect_of(item.extent).center(), None
            self._ask()
            self._moved()

    def show_overlay(self, overlay: QImage | None) -> None:
        self._overlay = overlay
        self.update()

    def set_zoom(self, zoom: float, anchor: QPointF | None = None) -> None:
        """The photo stays put under `anchor`, a point of this widget."""
        if self.item:
            anchor = anchor or QRectF(self.rect()).center()
            under, fitting = self.to_photo(anchor), self._home_scale
            least = self._fitting(rect_of(Item.of(self.item.photo).extent)) / fitting
            self.zoom = max(min(least, 1), min(zoom, max(_MOST_PIXELS / fitting, 3)))
            self._centre += under - self.to_photo(anchor)
            self._moved()

    def toggle_zoom(self, anchor: QPointF | None = None) -> None:
        """Between the item and a closer look or, for a region, its whole frame."""
        if self.item and self.zoom != 1:
            self.zoom, self._centre = 1, rect_of(self.item.extent).center()
            self._moved()
        elif self.item:
            self.set_zoom(0 if self.item.box else max(3, 1 / self._home_scale), anchor)

    def pan(self, right: int, down: int) -> None:
        self._centre += QPointF(right * self.width(), down * self.height()) / 4 / self.view.m11()
        self._moved()

    def look_at(self, box: Box, room: float) -> None:
        """Show a box with `room` times its size around it."""
        scale = min(self._fitting(rect_of(box)) / room, _USUAL_MOST_PIXELS)
        self.set_zoom(scale / self._home_scale)
        self._centre = rect_of(box).center()
        self._moved()

    @property
    def view(self) -> QTransform:
        """From the photo's pixels to this widget's."""
        scale = self.zoom * self._home_scale
        shift = QRectF(self.rect()).center() - self._centre * scale
        return QTransform(scale, 0, 0, scale, shift.x(), shift.y())

    def to_photo(self, point: QPointF) -> QPointF:
        return self.view.inverted()[0].map(point)

    def draw_marks(self, painter: QPainter, item: Item) -> None:
        place = self.view.mapRect(rect_of(item.extent))
        if self._overlay:
            painter.drawImage(place, self._overlay)
        if item.box:
            for colour, width in (("#99000000", 4), ("#ffd60a", 2)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawRoundedRect(place.adjusted(-2, -2, 2, 2), 2, 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours.tile))
            if not (item := self.item):
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            whole = Item.of(item.photo)
            place = self.view.mapRect(rect_of(whole.extent))
            levels = self._pictures.levels(item.photo)
            if levels:
                wide = place.width() * self.devicePixelRatioF()
                enough = [each for each in levels if each.width() >= wide] or levels[:1]
                painter.drawImage(place, enough[-1])
            for each in dict.fromkeys((whole, item)):  # previews, where they are the sharper
                pixmap = None if levels and not each.box else self._thumbnails.get(each.hash)
                finest = levels[0].width() / item.photo.width if levels else 0
                if pixmap and pixmap.width() / each.extent.width > finest:
                    target = self.view.mapRect(rect_of(each.extent))
                    painter.drawPixmap(target, pixmap, QRectF(pixmap.rect()))
            painter.setRenderHints(SMOOTH)
            self.draw_marks(painter, item)

    def event(self, event: QEvent) -> bool:
        pinch = Qt.NativeGestureType.ZoomNativeGesture
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == pinch:
            self.set_zoom(self.zoom * (1 + event.value()), event.position())
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.set_zoom(self.zoom * 1.002 ** event.angleDelta().y(), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = self.to_photo(event.position()) if self.item else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is not None and event.buttons():
            self._centre += self._held - self.to_photo(event.position())
            self._moved()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.toggle_zoom(event.position())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._moved()

    def showEvent(self, event: QShowEvent) -> None:
        self._ask()
        self._moved()

    @property
    def _home_scale(self) -> float:
        if not (item := self.item):
            return 1
        whole = self._fitting(rect_of(Item.of(item.photo).extent))
        close = min(self._fitting(rect_of(item.extent)) / _CONTEXT, _USUAL_MOST_PIXELS)
        return max(close, whole)

    def _fitting(self, area: QRectF) -> float:
        return max(min(self.width() / area.width(), self.height() / area.height()), 1e-6)

    def _moved(self) -> None:
        """Keep the photo in sight."""
        if self.item:
            scale, photo = self.zoom * self._home_scale, self.item.photo
            x, y = (
                max(min(middle, side - reach), reach) if 2 * reach < side else side / 2
                for middle, side, reach in (
                    (self._centre.x(), photo.width, self.width() / scale / 2),
                    (self._centre.y(), photo.height, self.height() / scale / 2),
                )
            )
            self._centre = QPointF(x, y)
            self._sharpen.start()
        self.update()

    def _ask(self, full: bool = False) -> None:
        if self.item and self.isVisible():
            self._pictures.want([self.item.photo, *self._next], full=full)

    def _ask_for_full(self) -> None:
        if self.item and (levels := self._pictures.levels(self.item.photo)):
            wanted = min(self.view.m11() * self.devicePixelRatioF() / 1.2, 1)
            photo = self.item.photo
            if levels[0].width() < wanted * photo.width and photo not in self._pictures.problems:
                self._ask(full=True)
