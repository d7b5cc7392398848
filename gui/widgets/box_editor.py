"""A viewer in which boxes are drawn, moved and resized. It only reports; the project decides."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QApplication

from gridlens.core.imaging.item import Box, Item

from ..models.document import Document
from ..theme import ink_on
from .painting import draw_box, draw_text, edges_of
from .viewer import Viewer, rect_of

NEW = -1
_GRIP, _TAG_HEIGHT = 7, 18
_NUDGE_PIXELS, _MOST_NUDGE_PIXELS, _NUDGES_END_MILLISECONDS = 4, 24, 500
_ALL_EDGES = (True,) * 4
Shape = Qt.CursorShape

type Edges = tuple[bool, ...]  # which of left, top, right and bottom follow the pointer


class Mark(NamedTuple):
    """A `solid` tag is a label. A proposal's outline is dashed."""

    id: int
    box: Box
    text: str
    colour: str
    solid: bool
    proposed: bool


class _Drag(NamedTuple):
    id: int
    start: QPointF
    box: Box
    edges: Edges


class BoxEditor(Viewer):
    drawn = Signal(object)
    changed = Signal(int, object)
    picked = Signal(int)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.marks: list[Mark] = []
        self.selected_id = NEW
        self._drag: _Drag | None = None
        self._draft: tuple[int, Box] | None = None
        self._last_nudge = (0, 0, False), 0.0
        self._nudging = QTimer(self, singleShot=True, interval=_NUDGES_END_MILLISECONDS)
        self._nudging.timeout.connect(self.finish)
        self.setAccessibleName("Frame with its boxes")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMouseTracking(True)

    @property
    def selected(self) -> Mark | None:
        return next((each for each in self.marks if each.id == self.selected_id), None)

    def show_marks(self, marks: list[Mark], selected_id: int) -> None:
        self.marks, self.selected_id = marks, selected_id
        self.update()

    def reveal(self) -> None:
        """Bring the selected box into sight, large enough to judge."""
        if mark := self.selected:
            place = self.view.mapRect(rect_of(mark.box))
            if not QRectF(self.rect()).adjusted(-1, -1, 1, 1).contains(place) or (
                max(place.width(), place.height()) < 60
            ):
                self.look_at(mark.box, 4)

    def draw_in_middle(self) -> None:
        if self.item and self.is_loaded:
            middle, reach = QRectF(self.rect()).center(), QPointF(50, 50)
            corners = self.to_photo(middle - reach), self.to_photo(middle + reach)
            self._draft = NEW, Box.within(self.item.photo, *edges_of(QRectF(*corners)))
            self.finish()

    def nudge(self, right: int, down: int, resize: bool) -> None:
        """A run of keys is one edit. Its steps grow for as long as they go the same way."""
        if (mark := self.selected) and self.is_loaded:
            way, pixels = self._last_nudge
            goes_on = self._nudging.isActive() and way == (right, down, resize)
            pixels = min(pixels * 1.25, _MOST_NUDGE_PIXELS) if goes_on else _NUDGE_PIXELS
            self._last_nudge, step = (
                ((right, down, resize), pixels),
                max(pixels / self.view.m11(), 1),
            )
            edges = (False, False, True, True) if resize else _ALL_EDGES
            box = self._shifted(self._box_of(mark), edges, QPointF(right, down) * step)
            self._draft = (mark.id, box) if box.is_usable else self._draft
            self._nudging.start()
            self.update()

    def finish(self) -> None:
        """Report what is being drawn or changed."""
        draft, self._draft, self._drag = self._draft, None, None
        if draft and draft[1].is_usable:
            if draft[0] == NEW:
                self.drawn.emit(draft[1])
            else:
                self.marks = [
                    m._replace(box=draft[1]) if m.id == draft[0] else m for m in self.marks
                ]
                self.changed.emit(*draft)
        self.update()

    def abandon(self) -> bool:
        busy, self._draft, self._drag = bool(self._draft or self._drag), None, None
        self.update()
        return busy

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.finish()
        plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        if not (plain and self.item and self.is_loaded):
            super().mousePressEvent(event)
            return
        point, edges = self.to_photo(event.position()), self._edges_at(event.position())
        if (mark := self.selected) and any(edges):
            self._drag = _Drag(mark.id, point, mark.box, edges)
        else:
            corner = Box.within(self.item.photo, *point.toTuple() * 2)
            self._drag = _Drag(NEW, point, corner, (False, False, True, True))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if drag := self._drag:
            moved = (event.position() - self.view.map(drag.start)).manhattanLength()
            if self._draft or moved >= QApplication.startDragDistance() / 2:
                by = self.to_photo(event.position()) - drag.start
                self._draft = drag.id, self._shifted(drag.box, drag.edges, by)
                self.update()
        elif event.buttons():
            self.setCursor(Shape.ClosedHandCursor)
            super().mouseMoveEvent(event)
        else:
            self.setCursor(_cursor(self._edges_at(event.position())))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._draft and self._draft[0] == NEW:
            place = self.view.mapRect(rect_of(self._draft[1]))
            self._draft = self._draft if min(place.width(), place.height()) > 3 else None  # a slip
        if self._drag and not self._draft:
            under = [m for m in self.marks if rect_of(m.box).contains(self._drag.start)]
            self.picked.emit(min(under, key=lambda each: each.box.area).id if under else NEW)
        self.finish()

    def draw_marks(self, painter: QPainter, item: Item) -> None:
        for mark in sorted(self.marks, key=lambda each: each.id == self.selected_id):
            place, chosen = self._place(self._box_of(mark)), mark.id == self.selected_id
            if place.intersects(QRectF(self.rect())):
                _outline(painter, place, mark.colour, 3 if chosen else 2, mark.proposed)
                if chosen or len(self.marks) <= 12 or place.width() > 60:
                    self._draw_tag(painter, place, mark)
                if chosen:
                    _draw_grips(painter, place)
        if self._draft and self._draft[0] == NEW:
            _outline(painter, self._place(self._draft[1]), "#ffffff", 2, False)

    def _draw_tag(self, painter: QPainter, place: QRectF, mark: Mark) -> None:
        width = min(QFontMetricsF(painter.font()).horizontalAdvance(mark.text) + 14, 240)
        left = max(min(place.left() - 1, self.width() - width), 0)
        tag = QRectF(left, max(place.top() - _TAG_HEIGHT - 4, 2), width, _TAG_HEIGHT)
        ground = mark.colour if mark.solid else "#cc10141b"
        draw_box(painter, tag, 4, ground, QPen(QColor(mark.colour), 1))
        ink = ink_on(QColor(ground))
        draw_text(painter, tag.adjusted(6, 0, 0, 0), mark.text, ink, bold=mark.solid, small=True)

    def _place(self, box: Box) -> QRectF:
        return self.view.mapRect(rect_of(box))

    def _box_of(self, mark: Mark) -> Box:
        return self._draft[1] if self._draft and self._draft[0] == mark.id else mark.box

    def _edges_at(self, point: QPointF) -> Edges:
        """Only the selected box can be gripped, so that a new one can start inside another."""
        place = self._place(mark.box) if (mark := self.selected) else None
        if not place or not place.adjusted(-_GRIP, -_GRIP, _GRIP, _GRIP).contains(point):
            return (False,) * 4
        reach = min(_GRIP, place.width() / 4, place.height() / 4)
        left, top, right, bottom = edges_of(place.adjusted(reach, reach, -reach, -reach))
        edges = point.x() < left, point.y() < top, point.x() > right, point.y() > bottom
        return edges if any(edges) else _ALL_EDGES

    def _shifted(self, box: Box, edges: Edges, by: QPointF) -> Box:
        assert self.item
        photo, x, y = self.item.photo, round(by.x()), round(by.y())
        if edges == _ALL_EDGES:  # it keeps its size at the photo's edge
            x = max(-box.left, min(x, photo.width - box.right))
            y = max(-box.top, min(y, photo.height - box.bottom))
        parts = zip(box, edges, (x, y, x, y), strict=True)
        return Box.within(photo, *(edge + step * moves for edge, moves, step in parts))


def _cursor(edges: Edges) -> Qt.CursorShape:
    left, top, right, bottom = edges
    if edges == _ALL_EDGES:
        return Shape.SizeAllCursor
    if (left or right) and (top or bottom):
        return Shape.SizeFDiagCursor if left == top else Shape.SizeBDiagCursor
    if any(edges):
        return Shape.SizeHorCursor if left or right else Shape.SizeVerCursor
    return Shape.CrossCursor


def _outline(painter: QPainter, place: QRectF, colour: str, width: int, dashed: bool) -> None:
    draw_box(painter, place, 1, None, QPen(QColor("#c0000000"), width + 3))
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    draw_box(painter, place, 1, None, QPen(QColor(colour), width, style))


def _draw_grips(painter: QPainter, place: QRectF) -> None:
    for corner in (place.topLeft(), place.topRight(), place.bottomLeft(), place.bottomRight()):
        grip = QRectF(corner.x() - 4, corner.y() - 4, 8, 8)
        draw_box(painter, grip, 2, "#ffffff", QPen(QColor("#172033"), 1))
