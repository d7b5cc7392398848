"""How one item looks in the grid. A label is a solid tag; a prediction is an outline."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from gridlens.core.predictions import Status
from gridlens.core.project.snapshot import SEVERITIES
from gridlens.core.session.board import Board

from ..theme import ink_on, theme
from .basics import percent
from .painting import RIGHT, SMOOTH, draw_box, draw_glyph, draw_photo, draw_text

TAG_HEIGHT = 22
STATUS_WORDS = {
    Status.CONFIRMED: "Labelled",
    Status.CONFIDENT: "Confident",
    Status.UNSURE: "Unsure",
    Status.UNKNOWN: "Unknown",
    Status.PENDING: "No prediction",
}


def describe(board: Board, row: int) -> str:
    """The item's state in words, for tooltips and screen readers."""
    status = Status(board.status[row])
    if board.shown_class[row] < 0:
        return STATUS_WORDS[status]
    name = board.snapshot.classes[board.shown_class[row]].name
    chance = "" if status is Status.CONFIRMED else f", {percent(float(board.confidence[row]))}"
    return f"{STATUS_WORDS[status]}: {name}{chance}"


def draw_tile(
    painter: QPainter,
    cell: QRectF,
    board: Board,
    row: int,
    pixmap: QPixmap | None,
    *,
    selected: bool,
    focused: bool,
) -> None:
    colours = theme.colours
    painter.setRenderHints(SMOOTH)
    card = cell.adjusted(4.5, 4.5, -4.5, -4.5)
    outline = colours.accent if selected else colours.muted if focused else colours.border
    pen = QPen(QColor(outline), 3 if selected and focused else 2 if selected else 1)
    draw_box(painter, card, 9, colours.selected if selected else colours.surface, pen)
    inner = card.adjusted(4.5, 4.5, -4.5, -4.5)
    picture = inner.adjusted(0, 0, 0, -TAG_HEIGHT - 4)
    draw_photo(painter, picture, pixmap, 5)
    if int(board.snapshot.items.ids[row]) in board.missing:
        badge = QRectF(picture.left() + 4, picture.top() + 4, 74, 18)
        draw_box(painter, badge, 5, colours.warning)
        draw_glyph(painter, badge.adjusted(4, 0, 0, 0), "link-break", colours.caution, 12)
        draw_text(painter, badge.adjusted(20, 0, 0, 0), "Missing", colours.text, small=True)
    elif board.snapshot.is_proposed[row]:
        badge = QRectF(picture.left() + 4, picture.top() + 4, 20, 18)
        draw_box(painter, badge, 5, "#b310141b")
        draw_glyph(painter, badge.adjusted(3, 0, 0, 0), "selection", "#ffffff")
    if board.review.is_finding[row]:
        _draw_severity(painter, picture, SEVERITIES[board.review.severities[row]])
    if board.snapshot.remarks and board.snapshot.remark(row).note:
        badge = QRectF(picture.right() - 24, picture.bottom() - 22, 20, 18)
        draw_box(painter, badge, 5, "#b310141b")
        draw_glyph(painter, badge.adjusted(3, 0, 0, 0), "note-pencil", "#ffffff")
    _draw_tag(
        painter, QRectF(inner.left(), picture.bottom() + 4, inner.width(), TAG_HEIGHT), board, row
    )


def _draw_severity(painter: QPainter, picture: QRectF, severity: str) -> None:
    colours, width = theme.colours, 32 if severity else 20
    badge = QRectF(picture.right() - 4 - width, picture.top() + 4, width, 18)
    draw_box(painter, badge, 5, colours.warning)
    ink = colours.mistake if severity in SEVERITIES[-2:] else colours.caution
    draw_glyph(painter, badge.adjusted(3, 0, 0, 0), "warning-fill", ink)
    initial = severity[:1].upper()
    draw_text(painter, badge.adjusted(19, 0, 2, 0), initial, colours.text, bold=True, small=True)


def _draw_tag(painter: QPainter, tag: QRectF, board: Board, row: int) -> None:
    colours, status = theme.colours, Status(board.status[row])
    inside, words = tag.adjusted(5, 0, -5, 0), tag.adjusted(22, 0, -5, 0)
    if status is Status.PENDING:
        draw_text(painter, inside, board.snapshot.items[row].name, colours.muted, small=True)
        return
    if status is Status.UNKNOWN:
        draw_box(painter, tag, 5, colours.hover)
        draw_glyph(painter, inside, "circle-dashed", colours.muted)
        draw_text(
            painter,
            words,
            "Too wide" if board.too_wide[row] else "Unknown",
            colours.muted,
            small=True,
        )
        return
    shown = board.snapshot.classes[board.shown_class[row]]
    if status is Status.CONFIRMED:
        ink = ink_on(QColor(shown.colour))
        draw_box(painter, tag, 5, shown.colour)
        draw_glyph(painter, inside, "check-bold", ink.name())
        draw_text(painter, words, shown.name, ink, bold=True, small=True)
        return
    unsure = status is Status.UNSURE
    pen = QPen(QColor(shown.colour), 1, Qt.PenStyle.DashLine if unsure else Qt.PenStyle.SolidLine)
    draw_box(painter, tag.adjusted(0.5, 0.5, -0.5, -0.5), 5, None, pen)
    draw_glyph(painter, inside, "question-bold" if unsure else "sparkle-fill", shown.colour)
    chance = percent(min(float(board.confidence[row]), 0.99))
    used = draw_text(painter, words, chance, colours.muted, RIGHT, small=True)
    draw_text(painter, words.adjusted(0, 0, -used - 3, 0), shown.name, colours.text, small=True)
