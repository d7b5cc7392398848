"""The list of classes: each a filter to click and a target to drop on."""

from pathlib import Path
from textwrap import fill

from PySide6.QtCore import QMimeData, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
)
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from gridlens.core.errors import counted
from gridlens.core.project.snapshot import SEVERITIES, Class
from gridlens.core.session.board import Board

from ..models.thumbnails import Thumbnails
from ..theme import theme
from .basics import tooltip
from .grid import SELECTION_MIME, Index
from .painting import SMOOTH, draw_box, draw_glyph, draw_key, draw_photo, draw_tally, draw_text

_ROOMY_UP_TO = 12  # with more classes, only the chosen one shows its examples
_LINE, _SLOT, _MENU_WIDTH = 36, 34, 30


def dropped_paths(content: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in content.urls() if url.isLocalFile()]


class _ClassDelegate(QStyledItemDelegate):
    def __init__(self, view: ClassList, thumbnails: Thumbnails) -> None:
        super().__init__(view)
        self._view, self._thumbnails = view, thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, _LINE + _SLOT + 10 if self._view.shows_examples(index.row()) else _LINE)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, colours, number = self._view, theme.colours, index.row()
        snapshot = view.board.snapshot
        shown, count = snapshot.classes[number], int(snapshot.counts[number])
        hovered = bool(option.state & QStyle.StateFlag.State_MouseOver)
        outlined = number == view.drop_row or option.state & QStyle.StateFlag.State_HasFocus
        chosen = shown.id == view.chosen_id or number == view.drop_row
        area = QRectF(option.rect).adjusted(6.5, 1.5, -6.5, -1.5)
        painter.save()
        painter.setRenderHints(SMOOTH)
        fill = colours.selected if chosen else colours.hover if hovered else None
        draw_box(painter, area, 8, fill, QPen(QColor(colours.link), 1) if outlined else None)

        line = QRectF(area.left() + 6.5, area.top(), area.width() - 13, _LINE - 3)
        draw_key(painter, QRectF(line.left(), line.top() + 6.5, 20, 20), shown.hotkey, shown.colour)
        if hovered:
            draw_glyph(
                painter,
                line.adjusted(line.width() - 16, 0, 0, 0),
                "dots-three-bold",
                colours.text,
                16,
            )
            line.adjust(0, 0, -22, 0)
        met = count >= snapshot.targets[number]
        tally = f"{count:,} / {snapshot.targets[number]:,}"
        used = draw_tally(painter, line, tally, met)
        words = line.adjusted(28, 0, -used - 6 - 18 * bool(shown.severity), 0)
        words.translate(draw_text(painter, words, shown.name, colours.text, bold=True) + 5, 0)
        if shown.severity:
            draw_glyph(painter, words, "warning-fill", colours.caution, 13)
        if view.shows_examples(number):
            self._draw_examples(painter, area.adjusted(6.5, _LINE - 2.5, -6, 0), number)
        painter.restore()

    def _draw_examples(self, painter: QPainter, area: QRectF, number: int) -> None:
        """Empty slots stand for the examples still wanted."""
        board, room = self._view.board, int((area.width() + 3) // (_SLOT + 3))
        rows = board.examples_of(number, room)
        for slot in range(min(room, max(len(rows), board.snapshot.targets[number]))):
            place = QRectF(area.left() + slot * (_SLOT + 3), area.top(), _SLOT, _SLOT)
            if slot < len(rows):
                pixmap = self._thumbnails.get(board.snapshot.items[rows[slot]].hash)
                draw_photo(painter, place, pixmap, 5, fill=True)
            else:
                pen = QPen(QColor(theme.colours.edge), 1, Qt.PenStyle.DashLine)
                draw_box(painter, place.adjusted(0.5, 0.5, -0.5, -0.5), 5, None, pen)


class ClassList(QListWidget):
    picked = Signal(object)
    menu_wanted = Signal(object, QPoint)
    selection_dropped = Signal(object)
    files_dropped = Signal(list, object)

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.board = Board()
        self.chosen_id: int | None = None
        self.drop_row = -1
        self.setItemDelegate(_ClassDelegate(self, thumbnails))
        self.setAccessibleName("Classes")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # after a click, Delete still means a photo
        self.setMouseTracking(True)
        self.setAcceptDrops(True)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._ask_for_menu)
        thumbnails.loaded.connect(self.viewport().update)

    def show_board(self, board: Board, chosen_id: int | None) -> None:
        before, snapshot = self.board.snapshot, board.snapshot
        relayout = chosen_id != self.chosen_id or len(before.classes) != len(snapshot.classes)
        self.board, self.chosen_id = board, chosen_id
        if before is not snapshot:
            while self.count() > len(snapshot.classes):
                self.takeItem(self.count() - 1)
            self.addItems([""] * (len(snapshot.classes) - self.count()))
            for number, (each, count) in enumerate(
                zip(snapshot.classes, snapshot.counts, strict=True)
            ):
                self.item(number).setText(each.name)  # for type-to-find and screen readers
                defect = f"\nA defect of {SEVERITIES[each.severity]} severity" * bool(each.severity)
                tip = f"{each.name}\n{counted(count, 'example')}{defect}"
                self.item(number).setToolTip(tooltip(f"{tip}\n{fill(each.description)}".strip()))
            if len(snapshot.classes) == len(before.classes) + 1:
                self.scrollToBottom()
        if relayout:
            self.scheduleDelayedItemsLayout()
        self.viewport().update()

    def shows_examples(self, number: int) -> bool:
        classes = self.board.snapshot.classes
        return len(classes) <= _ROOMY_UP_TO or classes[number].id == self.chosen_id

    def current_class(self) -> Class | None:
        return self._class_at(self.currentRow())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position().toPoint()
        index = self.indexAt(point)
        if event.button() == Qt.MouseButton.LeftButton and (clicked := self._class_at(index.row())):
            corner = self.visualRect(index).topRight()
            if point.x() > corner.x() - _MENU_WIDTH and point.y() < corner.y() + _LINE:
                self._ask_for_menu(point)
            else:
                self.picked.emit(clicked)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        current = self.current_class()
        if current and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.picked.emit(current)
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasFormat(SELECTION_MIME) or dropped_paths(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # never a move: the source would delete
            event.accept()

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        point = event.position().toPoint()
        self._mark(self.indexAt(point).row())
        if not self.autoScrollMargin() < point.y() < self.height() - self.autoScrollMargin():
            self.startAutoScroll()
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(self.drop_row >= 0 or event.mimeData().hasUrls())

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._mark(-1)

    def dropEvent(self, event: QDropEvent) -> None:
        target = self._class_at(self.indexAt(event.position().toPoint()).row())
        self._mark(-1)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if paths := dropped_paths(event.mimeData()):
            self.files_dropped.emit(paths, target.name if target else None)
        elif target:
            self.selection_dropped.emit(target)

    def _mark(self, row: int) -> None:
        self.drop_row = row
        if row < 0:
            self.stopAutoScroll()
        self.viewport().update()

    def _class_at(self, number: int) -> Class | None:
        classes = self.board.snapshot.classes
        return classes[number] if 0 <= number < len(classes) else None

    def _ask_for_menu(self, point: QPoint) -> None:
        if target := self._class_at(self.indexAt(point).row()):
            self.menu_wanted.emit(target, self.viewport().mapToGlobal(point))
