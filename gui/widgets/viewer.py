"""One photo, large: the wheel zooms, dragging pans, a double click toggles a close look."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView

from ..theme import theme
from .painting import SMOOTH

_MAX_ZOOM = 16.0


class Viewer(QGraphicsView):
    def __init__(self) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self._picture = self.scene().addPixmap(QPixmap())
        self._picture.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self.zoom = 1.0
        self.setAccessibleName("Selected photo")
        self.setRenderHints(SMOOTH)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(80)

    def show_pixmap(self, pixmap: QPixmap | None, *, keep_view: bool = False) -> None:
        """Every picture has the same width in the scene, so a sharper one can take its place."""
        self._picture.setPixmap(pixmap or QPixmap())
        if pixmap:
            self._picture.setScale(1000 / pixmap.width())
            self.setSceneRect(self._picture.sceneBoundingRect())
        self.set_zoom(self.zoom if keep_view else 1)

    def set_zoom(self, zoom: float) -> None:
        self.zoom, whole = max(1.0, min(zoom, _MAX_ZOOM)), self.sceneRect()
        if not whole.isEmpty():
            room = self.viewport().size()
            fitting = min(room.width() / whole.width(), room.height() / whole.height())
            factor = fitting * self.zoom / self.transform().m11()
            self.scale(factor, factor)

    def toggle_zoom(self) -> None:
        self.set_zoom(1 if self.zoom > 1 else 3)

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:  # type: ignore[override]
        painter.fillRect(rect, QColor(theme.colours.tile))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.set_zoom(self.zoom * 1.002 ** event.angleDelta().y())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.toggle_zoom()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.set_zoom(self.zoom)
