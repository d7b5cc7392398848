"""The inspector's buttons: a likely class with its chance, and a nearby example."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from gridlens.core.project.snapshot import Class
from gridlens.core.session.board import Board

from ..models.thumbnails import Thumbnails
from ..theme import theme
from .basics import percent, tooltip
from .painting import RIGHT, SMOOTH, draw_box, draw_key, draw_photo, draw_text


class PaintedButton(QAbstractButton):
    def __init__(self, height: int) -> None:
        super().__init__()
        self.setFixedHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def describe(self, text: str) -> None:
        self.setAccessibleName(text)
        self.setToolTip(tooltip(text))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.isEnabled():
            with QPainter(self) as painter:
                painter.setRenderHints(SMOOTH)
                area, colours = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), theme.colours
                pen = QPen(QColor(colours.link), 1) if self.hasFocus() else None
                draw_box(painter, area, 6, colours.hover if self.underMouse() else None, pen)
                self.draw(painter, area)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        raise NotImplementedError


class GuessButton(PaintedButton):
    def __init__(self, key: str) -> None:
        super().__init__(34)
        self._key, self._chance = key, 0.0
        self.shown: Class | None = None

    def show_guess(self, shown: Class, chance: float) -> None:
        self.shown, self._chance = shown, chance
        self.describe(f"Label as “{shown.name}” ({self._key})")

    def draw(self, painter: QPainter, area: QRectF) -> None:
        if self.shown is None:
            return
        colours = theme.colours
        draw_key(painter, QRectF(area.left() + 1, area.top() + 7, 19, 19), self._key)
        words = QRectF(area.left() + 29, area.top() + 2, area.width() - 33, 20)
        used = draw_text(painter, words, percent(min(self._chance, 0.99)), colours.muted, RIGHT)
        draw_text(painter, words.adjusted(0, 0, -used - 6, 0), self.shown.name, colours.text)
        bar = QRectF(words.left(), words.bottom() + 1.5, words.width(), 4)
        draw_box(painter, bar, 2, colours.border)
        bar.setWidth(max(4, bar.width() * self._chance))
        draw_box(painter, bar, 2, self.shown.colour)


class ExampleButton(PaintedButton):
    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__(90)
        self.row = -1
        self._thumbnails = thumbnails
        self._example: tuple[str, Class] | None = None
        thumbnails.loaded.connect(self.update)

    def show_example(self, board: Board, row: int | None) -> None:
        self.setEnabled(row is not None)
        if row is not None:
            snapshot = board.snapshot
            photo, shown = snapshot.items[row], snapshot.classes[snapshot.labels[row]]
            self.row, self._example = row, (photo.hash, shown)
            self.describe(f"{photo.name}\nAn example of “{shown.name}”")

    def draw(self, painter: QPainter, area: QRectF) -> None:
        if self._example is None:
            return
        content_hash, shown = self._example
        picture = area.adjusted(0.5, 0.5, -0.5, -20.5)
        draw_photo(painter, picture, self._thumbnails.get(content_hash), 6, fill=True)
        draw_box(painter, QRectF(area.left() + 2, area.bottom() - 13, 8, 8), 4, shown.colour)
        words = QRectF(area.left() + 14, area.bottom() - 18, area.width() - 14, 18)
        draw_text(painter, words, shown.name, theme.colours.text, small=True)
