"""A finding's evidence: duplicates in a row, or an item beside the classes in question."""

from PySide6.QtCore import QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from gridlens.core.curating.findings import SHOWN, Finding, Findings, Kind, Side
from gridlens.core.errors import counted

from ..models.document import Document
from ..theme import ink_on, theme
from .painting import CENTRE, SMOOTH, draw_box, draw_photo, draw_text

_GAP, _PAD, _CAPTION, _MOST_PANELS = 12, 10, 66, 3


class SideBySide(QWidget):
    """`choice` is the duplicate to keep, or the side to take; -1 where there is none to make."""

    chosen = Signal(int)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._findings = document, Findings()
        self._finding: Finding | None = None
        self._choice, self._areas = -1, dict[int, QRectF]()
        document.thumbnails.loaded.connect(self.update)
        document.pictures.loaded.connect(self.update)

    def show_finding(self, findings: Findings, finding: Finding, choice: int) -> None:
        self._findings, self._finding, self._choice = findings, finding, choice
        shown = self._page(len(finding.ids)) if finding.kind == Kind.DUPLICATE else [0]
        self._document.pictures.want([findings.item(finding.ids[each]).photo for each in shown])
        self.setAccessibleName(findings.summary(finding))
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for number, area in self._areas.items():
            if area.contains(event.position()):
                self.chosen.emit(number)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (finding := self._finding) is None:
            return
        room = QRectF(self.rect()).adjusted(14.5, 2.5, -14.5, -12.5)
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            if finding.kind == Kind.DUPLICATE:
                self._areas = _shared(room, self._page(len(finding.ids)), across=True)
                for number, area in self._areas.items():
                    badge = "Keep" if number == self._choice else "Remove"
                    self._draw_item(painter, area, finding.ids[number], badge)
                return
            own = QRectF(room.topLeft(), QSizeF(room.width() * 0.42, room.height()))
            self._draw_item(painter, own, finding.ids[0], "")
            rest = room.adjusted(own.width() + _GAP, 0, 0, 0)
            self._areas = _shared(rest, self._page(len(finding.sides)), across=False)
            for number, area in self._areas.items():
                self._draw_side(painter, area, finding, number)

    def _page(self, count: int) -> range:
        first = max(min(self._choice - 1, count - _MOST_PANELS), 0)
        return range(first, min(first + _MOST_PANELS, count))

    def _draw_item(self, painter: QPainter, area: QRectF, item_id: int, badge: str) -> None:
        findings, colours = self._findings, theme.colours
        item, inner = findings.item(item_id), _card(painter, area, badge == "Keep")
        self._draw_large(painter, inner.adjusted(0, 0, 0, -_CAPTION), item_id)
        line = QRectF(inner.left(), inner.bottom() - _CAPTION + 8, inner.width(), 20)
        used = _draw_badge(painter, line, badge, badge == "Keep") if badge else 0
        draw_text(painter, line.adjusted(0, 0, -used, 0), item.name, colours.text, bold=True)
        label, regions = findings.name_of(item_id), findings.region_counts.get(item_id)
        facts = [
            f"“{label}”" if label else "No label",
            f"{item.extent.width} × {item.extent.height}",
        ]
        facts += [counted(regions, "region")] if regions else []
        facts += ["file missing"] if item_id in self._document.board.missing else []
        draw_text(painter, line.translated(0, 20), "  ·  ".join(facts), colours.text, small=True)
        place = self.fontMetrics().elidedText(
            findings.short_path(item_id), Qt.TextElideMode.ElideLeft, int(line.width())
        )
        draw_text(painter, line.translated(0, 38), place, colours.muted, small=True)

    def _draw_large(self, painter: QPainter, area: QRectF, item_id: int) -> None:
        item = self._findings.item(item_id)
        if not (levels := self._document.pictures.levels(item.photo)) or item.box:
            draw_photo(painter, area, self._document.thumbnails.get(item.hash), 6)
            return
        size = QSizeF(levels[0].size()).scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
        wanted, place = size.width() * self.devicePixelRatioF(), QRectF(area.topLeft(), size)
        place.moveCenter(area.center())
        draw_box(painter, area, 6, theme.colours.tile)
        painter.drawImage(place, next((e for e in levels[::-1] if e.width() >= wanted), levels[0]))

    def _draw_side(self, painter: QPainter, area: QRectF, finding: Finding, number: int) -> None:
        findings, colours, side = self._findings, theme.colours, finding.sides[number]
        inner = _card(painter, area, number == self._choice)
        shown = findings.snapshot.class_by_id.get(side.class_id or 0)
        line = QRectF(inner.left(), inner.top(), inner.width(), 22)
        used = _draw_badge(painter, line, _role(finding, side, number), number == self._choice)
        if shown:
            draw_box(painter, QRectF(line.left(), line.top() + 6, 10, 10), 5, shown.colour)
        name = shown.name if shown else "No label"
        draw_text(
            painter, line.adjusted(16 * bool(shown), 0, -used, 0), name, colours.text, bold=True
        )
        about = "  ·  ".join(filter(None, (side.source, shown and shown.description)))
        examples = "Its most similar examples" if finding.kind == Kind.LABEL else "Typical examples"
        about = about or examples * bool(side.ids)
        draw_text(painter, line.translated(0, 20), about, colours.muted, small=True)
        room = inner.adjusted(0, 46, 0, 0)
        columns = SHOWN // 2 if room.height() > room.width() / 2 else SHOWN
        width = (room.width() + 6) / columns
        height = min((room.height() + 6) * columns / SHOWN, 1.25 * width)
        for n, item_id in enumerate(findings.existing(side.ids)):
            tile = QRectF(n % columns * width, n // columns * height, width - 6, max(height - 6, 1))
            pixmap = self._document.thumbnails.get(findings.item(item_id).hash)
            draw_photo(painter, tile.translated(room.topLeft()), pixmap, 5)


def _role(finding: Finding, side: Side, number: int) -> str:
    if not number:
        return "Its label" if side.class_id else "As it is"
    return "Suggested" if finding.kind == Kind.LABEL else "Claimed"


def _shared(room: QRectF, numbers: range, across: bool) -> dict[int, QRectF]:
    step = ((room.width() if across else room.height()) + _GAP) / len(numbers)
    size = QSizeF(step - _GAP, room.height()) if across else QSizeF(room.width(), step - _GAP)
    first = QRectF(room.topLeft(), size)
    return {
        e: first.translated(n * step * across, n * step * (not across))
        for n, e in enumerate(numbers)
    }


def _card(painter: QPainter, area: QRectF, chosen: bool) -> QRectF:
    colours = theme.colours
    pen = QPen(QColor(colours.accent if chosen else colours.border), 2.5 if chosen else 1)
    draw_box(painter, area, 10, colours.surface, pen)
    return area.adjusted(_PAD, _PAD, -_PAD, -_PAD)


def _draw_badge(painter: QPainter, line: QRectF, text: str, strong: bool) -> float:
    """At the right of `line`. Returns the width used."""
    colours, width = theme.colours, painter.fontMetrics().horizontalAdvance(text) + 18
    badge = QRectF(line.right() - width, line.center().y() - 10, width, 20)
    draw_box(painter, badge, 10, colours.accent if strong else colours.hover)
    ink = ink_on(QColor(colours.accent)) if strong else colours.muted
    draw_text(painter, badge, text, ink, CENTRE, bold=True, small=True)
    return width + 6
