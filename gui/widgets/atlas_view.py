"""The map of the set. Dragging draws a lasso; the wheel zooms, and the right button pans."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QCursor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QPolygonF,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from gridlens.core.arrays import Floats, Ints
from gridlens.core.curating.atlas import Atlas, Plotted
from gridlens.core.project.snapshot import Snapshot

from ..models.thumbnails import Thumbnails
from ..theme import theme
from .basics import tooltip
from .painting import CENTRE, SMOOTH, draw_box, draw_photo, draw_text

_MARGIN, _REACH, _TILE = 34, 8, 46
_ROUND_UP_TO = 6000  # points. More are drawn as plain squares, which is far quicker
_MOST_ZOOM = 200
_CROWDED = 30  # classes


class AtlasView(QWidget):
    lassoed = Signal(object, bool)  # ids, and whether they add to the last

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.plotted = Atlas().on(Snapshot())
        self._thumbnails, self._pictures = thumbnails, False
        self._marked = self.plotted
        self._zoom = QTransform()
        self._lasso: list[QPointF] = []
        self._grip: QPointF | None = None
        self._drawn: QPixmap | None = None
        self._tiles: dict[int, QRectF] = {}  # by row, where photos are drawn
        self.setMouseTracking(True)
        self.setMinimumHeight(160)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName("Similarity map. The strip below lists the same items in order.")
        theme.changed.connect(self._redraw)
        thumbnails.loaded.connect(lambda: self._redraw() if self._pictures else None)

    def show_plotted(self, plotted: Plotted) -> None:
        self.plotted = plotted
        self.mark(self._marked.atlas.ids)
        self._redraw()

    def show_pictures(self, pictures: bool) -> None:
        self._pictures = pictures
        self._redraw()

    def mark(self, ids: Ints) -> None:
        self._marked = self.plotted.atlas.only(ids).on(self.plotted.snapshot)
        self.update()

    def reset_zoom(self) -> None:
        self._zoom = QTransform()
        self._redraw()

    def zoom_by(self, factor: float, at: QPointF | None = None) -> None:
        """About a place on the map, or else about the selection."""
        if at is None:
            marked = self._marked.atlas.positions
            at = QPointF(*marked[0]) if len(marked) else self._place(QRectF(self.rect()).center())
        factor = min(factor, _MOST_ZOOM / self._zoom.m11())
        self._zoom.translate(at.x(), at.y()).scale(factor, factor).translate(-at.x(), -at.y())
        self._zoom = self._zoom if self._zoom.m11() > 1 else QTransform()
        self._redraw()

    @property
    def to_screen(self) -> QTransform:
        room = self.width() - 2 * _MARGIN, self.height() - 2 * _MARGIN
        return self._zoom * QTransform().translate(_MARGIN, _MARGIN).scale(*room)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._lasso = [event.position()]
        else:
            self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._lasso:
            self._lasso.append(event.position())
            self.update()
        elif self._grip is not None:
            shift = self._place(event.position()) - self._place(self._grip)
            self._zoom.translate(shift.x(), shift.y())
            self._grip = event.position()
            self._redraw()
        else:
            QToolTip.showText(QCursor.pos(), tooltip(self._describe(event.position())), self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        lasso, self._lasso, self._grip = self._lasso, [], None
        if lasso:
            extent, near = QPolygonF(lasso).boundingRect(), self._id_at(event.position())
            if max(extent.width(), extent.height()) > _REACH:
                ids = self.plotted.atlas.within([(p.x(), p.y()) for p in map(self._place, lasso)])
            else:
                ids = np.array([] if near is None else [near], np.int64)
            self.lassoed.emit(ids, event.modifiers() != Qt.KeyboardModifier.NoModifier)
            self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.002 ** event.angleDelta().y(), self._place(event.position()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._drawn = None

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours
        if self._drawn is None:
            self._drawn = QPixmap(self.size() * self.devicePixelRatioF())
            self._drawn.setDevicePixelRatio(self.devicePixelRatioF())
            self._drawn.fill(QColor(colours.surface))
            with QPainter(self._drawn) as painter:
                painter.setFont(self.font())
                self._draw_map(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn)
            self._draw_marked(painter)
            painter.setRenderHints(SMOOTH)
            wash = QColor(colours.accent)
            wash.setAlpha(36)
            painter.setPen(QPen(QColor(colours.link), 1.5, Qt.PenStyle.DashLine))
            painter.setBrush(wash)
            painter.drawPolygon(self._lasso)

    def _draw_map(self, painter: QPainter) -> None:
        count = len(self.plotted.rows)
        for each in self.plotted.clusters:
            colour = self._colour(each.class_index)
            self._draw_points(painter, each.positions, colour, self._point_side(count), count)
        painter.setRenderHints(SMOOTH)
        if self._pictures:
            self._draw_pictures(painter)
        else:
            self._draw_names(painter)

    def _draw_marked(self, painter: QPainter) -> None:
        colours, count = theme.colours, len(self._marked.rows)
        side = self._point_side(len(self.plotted.rows)) + 4 * (count == 1)
        veil = QColor(f"#99{colours.surface[1:]}")
        if count > 1 and self._pictures:  # dots would cover the photos
            for row in self._tiles.keys() - self._marked.rows.tolist():
                painter.fillRect(self._tiles[row], veil)
            return
        if count > 1:
            painter.fillRect(self.rect(), veil)
        for ring, colour in ((5, colours.text), (2, colours.surface)):
            self._draw_points(painter, self._marked.atlas.positions, colour, side + ring, count)
        for each in self._marked.clusters:
            self._draw_points(painter, each.positions, self._colour(each.class_index), side, count)

    def _point_side(self, count: int) -> int:
        crowd = count / self._zoom.m11() ** 2
        return 8 if crowd < 500 else 6 if crowd < 2000 else 4 if crowd < _ROUND_UP_TO else 2

    def _draw_points(
        self, painter: QPainter, places: Floats, colour: str, side: int, of: int
    ) -> None:
        scale, caps = self.to_screen, Qt.PenCapStyle
        xs, ys = (places * (scale.m11(), scale.m22()) + (scale.dx(), scale.dy())).T
        seen = (xs > 0) & (xs < self.width()) & (ys > 0) & (ys < self.height())
        is_round = of <= _ROUND_UP_TO
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_round)
        painter.setPen(QPen(QColor(colour), side, c=caps.RoundCap if is_round else caps.SquareCap))
        if seen.any():
            painter.drawPointsNp(xs[seen], ys[seen])

    def _draw_names(self, painter: QPainter) -> None:
        """As many as have room, the larger classes first."""
        taken: list[QRectF] = []
        colours, classes = theme.colours, self.plotted.snapshot.classes
        named = [each for each in self.plotted.clusters if each.class_index >= 0]
        for each in sorted(named, key=lambda each: -len(each.positions)):
            shown = classes[each.class_index]
            area = QRectF(0, 0, min(self.fontMetrics().horizontalAdvance(shown.name), 150) + 10, 17)
            middle = self.to_screen.map(QPointF(*each.middle))
            area.moveCenter(middle - QPointF(0, 26 if len(named) < _CROWDED else 12))
            area.moveLeft(min(max(area.left(), 2), self.width() - area.width() - 2))
            area.moveTop(max(area.top(), 1))
            if self.rect().contains(middle.toPoint()) and not any(map(area.intersects, taken)):
                taken.append(area.adjusted(-14, -10, 14, 10))
                pen = QPen(QColor(shown.colour), 1)
                draw_box(painter, area, 5, f"#d9{colours.surface[1:]}", pen)
                draw_text(painter, area, shown.name, colours.text, CENTRE, small=True)

    def _draw_pictures(self, painter: QPainter) -> None:
        snapshot, atlas, rows, _ = self.plotted
        corner, scale = self._place(QPointF()), self.to_screen
        cells = self.width() // _TILE, self.height() // _TILE
        cell = _TILE / scale.m11(), _TILE / scale.m22()
        chosen, places = atlas.one_a_cell((corner.x(), corner.y()), cell, cells)
        self._tiles = {}
        for row, (x, y) in zip(rows[chosen].tolist(), places.tolist(), strict=True):
            area = self._tiles[row] = QRectF(x * _TILE, y * _TILE, _TILE, _TILE)
            draw_box(painter, area, 5, self._colour(snapshot.labels[row]))
            pixmap = self._thumbnails.get(snapshot.items[row].hash)
            draw_photo(painter, area.adjusted(2, 2, -2, -2), pixmap, 3, fill=True)

    def _colour(self, label: int) -> str:
        return self.plotted.snapshot.classes[label].colour if label >= 0 else theme.colours.faint

    def _describe(self, point: QPointF) -> str:
        if (item_id := self._id_at(point)) is None:
            return ""
        snapshot = self.plotted.snapshot
        label, item = snapshot.label_of(item_id), snapshot.items[snapshot.items.row_of(item_id)]
        return f"{item.name}\n{snapshot.classes[label].name if label >= 0 else 'No label'}"

    def _id_at(self, point: QPointF) -> int | None:
        place, scale, reach = (
            self._place(point),
            self.to_screen,
            _TILE / 2 if self._pictures else _REACH,
        )
        return self.plotted.atlas.id_near(
            (place.x(), place.y()), (reach / scale.m11(), reach / scale.m22())
        )

    def _place(self, point: QPointF) -> QPointF:
        return self.to_screen.inverted()[0].map(point)

    def _redraw(self) -> None:
        self._drawn = None
        self.update()
