"""The thumbnail grid. Its selection follows items, not positions, as predictions reorder them."""

from typing import Any

import numpy as np
from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QMimeData,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QDrag, QPainter, QRegion, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from gridlens.core.arrays import Ints
from gridlens.core.imaging.photo import Photo
from gridlens.core.project.snapshot import SEVERITIES
from gridlens.core.session.board import Board

from ..models.thumbnails import Thumbnails
from .basics import tooltip
from .tiles import TAG_HEIGHT, describe, draw_tile

SELECTION_MIME = "application/x-gridlens-selection"
TILE_WIDTHS = (120, 160, 220, 300)
NEARBY = (1, 2, 3, -1)  # the steps to the photos that are loaded ahead
_ROWS_AT_ONCE = 400  # Qt takes quadratic time to insert a run of rows

type Index = QModelIndex | QPersistentModelIndex
Select = QItemSelectionModel.SelectionFlag


class _Positions(QStringListModel):
    """Holds only the count. Qt asks for it twice per row, and here that never reaches Python."""

    def __init__(self, grid: PhotoGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        board, rows = self._grid.board, self._grid.rows
        if not 0 <= index.row() < len(rows):
            return None
        row = int(rows[index.row()])
        text = f"{board.snapshot.items[row].name}\n{describe(board, row)}"
        if severity := SEVERITIES[board.review.severities[row]]:
            text += f"\n{severity.capitalize()} severity"
        return tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class _TileDelegate(QStyledItemDelegate):
    def __init__(self, grid: PhotoGrid, thumbnails: Thumbnails) -> None:
        super().__init__(grid)
        self._grid, self._thumbnails = grid, thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        board, row = self._grid.board, int(self._grid.rows[index.row()])
        painter.save()
        draw_tile(
            painter,
            QRectF(option.rect),
            board,
            row,
            self._thumbnails.get(board.snapshot.items[row].hash),
            selected=bool(option.state & QStyle.StateFlag.State_Selected),
            focused=bool(option.state & QStyle.StateFlag.State_HasFocus),
        )
        painter.restore()


class PhotoGrid(QListView):
    """`rows` are the board's rows in the order shown; an index into it is a position."""

    selection_changed = Signal()

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.board, self.rows = Board(), np.empty(0, np.int64)
        self._thumbnails, self._size = thumbnails, 1
        self._positions = _Positions(self)
        self.setModel(self._positions)
        self.setItemDelegate(_TileDelegate(self, thumbnails))
        self.setAccessibleName("Photos")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setSelectionRectVisible(True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setDragDropMode(QListView.DragDropMode.DragOnly)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setViewportMargins(8, 0, 0, 0)
        self.selectionModel().selectionChanged.connect(self.selection_changed)
        self.selectionModel().currentChanged.connect(self.selection_changed)
        thumbnails.loaded.connect(self.viewport().update)

    def show_rows(self, board: Board, rows: Ints) -> None:
        before, after = self.board.snapshot.items.ids[self.rows], board.snapshot.items.ids[rows]
        if np.array_equal(before, after):
            self.board, self.rows = board, rows
            self.viewport().update()
            return
        chosen, current = before[self._selected_positions()], self.currentIndex().row()
        was_in_sight = self.viewport().rect().intersects(self.visualRect(self.currentIndex()))
        appended = np.array_equal(before, after[: len(before)])
        selection = self.selectionModel()
        selection.blockSignals(True)
        if not appended:
            selection.clear()
        self.board, self.rows = board, rows
        for start in range(len(before), len(after), _ROWS_AT_ONCE):
            self._positions.insertRows(start, min(_ROWS_AT_ONCE, len(after) - start))
        if len(after) < len(before):
            self._positions.removeRows(len(after), len(before) - len(after))
        if not appended:
            self._select(np.flatnonzero(np.isin(after, chosen)))
            if current >= 0 and len(kept := np.flatnonzero(after == before[current])):
                selection.setCurrentIndex(self._positions.index(int(kept[0])), Select.NoUpdate)
                if was_in_sight:
                    self.scrollTo(self.currentIndex())
        selection.blockSignals(False)
        if len(chosen) and not selection.hasSelection():  # they left the view; the next one is up
            following = before[current:][np.isin(before[current:], after)]
            self.go_to(int(np.argmax(after == following[0])) if len(following) else len(after))
        self.viewport().update()
        self.selection_changed.emit()

    def selected_rows(self) -> Ints:
        return self.rows[self._selected_positions()]

    def selected_ids(self) -> list[int]:
        ids: list[int] = self.board.snapshot.items.ids[self.selected_rows()].tolist()
        return ids

    def current_row(self) -> int | None:
        """The item to show in detail: the one under the cursor if selected, else the first."""
        if self.selectionModel().isSelected(self.currentIndex()):
            return int(self.rows[self.currentIndex().row()])
        rows = self.selected_rows()
        return int(rows[0]) if len(rows) else None

    def ids_so_far(self) -> tuple[int, ...]:
        """Those up to the cursor."""
        rows = self.rows[: self.currentIndex().row() + 1]
        return tuple(self.board.snapshot.items.ids[rows].tolist())

    def photos_nearby(self) -> list[Photo]:
        positions = (self.currentIndex().row() + by for by in NEARBY)
        rows = (int(self.rows[each]) for each in positions if 0 <= each < len(self.rows))
        return [self.board.snapshot.items[row].photo for row in rows]

    def go_to(self, position: int) -> None:
        if len(self.rows):
            index = self._positions.index(max(0, min(position, len(self.rows) - 1)))
            self.selectionModel().setCurrentIndex(index, Select.ClearAndSelect)
            self.scrollTo(index)

    def select_rows(self, rows: Ints) -> None:
        """Those of `rows` that are shown, if any."""
        positions = np.flatnonzero(np.isin(self.rows, rows))
        if len(positions):
            self.go_to(int(positions[0]))
            self._select(positions)

    def advance(self) -> None:
        """Move past the selection, so that a run of keys labels a run of photos."""
        positions = self._selected_positions()
        if len(positions) and positions[-1] + 1 < len(self.rows):
            self.go_to(int(positions[-1]) + 1)

    def zoom(self, steps: int) -> None:
        self._size = max(0, min(self._size + steps, len(TILE_WIDTHS) - 1))
        self._fit_tiles()

    def indexAt(self, point: QPoint) -> QModelIndex:
        """The gaps between tiles are empty space, where a rubber band can start."""
        index = super().indexAt(point)
        on_tile = self.visualRect(index).adjusted(4, 4, -4, -4).contains(point)
        return index if on_tile or not QApplication.mouseButtons() else QModelIndex()

    def setSelection(self, rect: QRect, command: Select) -> None:
        """A rubber band takes the tiles that it touches, not those whose gap it starts in."""
        if self.state() == QListView.State.DragSelectingState:
            inner = rect.normalized().adjusted(5, 5, -5, -5)
            rect = inner if inner.isValid() else rect
        super().setSelection(rect, command)

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        """Qt's own visits every selected row."""
        return QRegion(self.viewport().rect())

    def keyboardSearch(self, search: str) -> None:
        """Letters and digits are hotkeys here."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_tiles()
        super().resizeEvent(event)

    def startDrag(self, supportedActions: Qt.DropAction) -> None:
        drag, content = QDrag(self), QMimeData()
        content.setData(SELECTION_MIME, b"")
        drag.setMimeData(content)
        row = self.current_row()
        if row is not None and (
            pixmap := self._thumbnails.get(self.board.snapshot.items.hashes[row])
        ):
            drag.setPixmap(pixmap.scaled(72, 72, Qt.AspectRatioMode.KeepAspectRatio))
        drag.exec(Qt.DropAction.CopyAction)

    def _fit_tiles(self) -> None:
        room = self.viewport().width() - 2
        width = max(60, room // max(1, round(room / TILE_WIDTHS[self._size])))
        self.setGridSize(QSize(width, (width - 18) * 3 // 4 + TAG_HEIGHT + 22))
        self.verticalScrollBar().setSingleStep(width // 4)

    def _selected_positions(self) -> Ints:
        selected = np.zeros(len(self.rows), bool)
        for each in self.selectionModel().selection().toList():
            selected[each.top() : each.bottom() + 1] = True
        return np.flatnonzero(selected)

    def _select(self, positions: Ints) -> None:
        ranges = QItemSelection()
        for run in np.split(positions, np.flatnonzero(np.diff(positions) > 1) + 1):
            if len(run):
                ranges.select(
                    self._positions.index(int(run[0])), self._positions.index(int(run[-1]))
                )
        self.selectionModel().select(ranges, Select.ClearAndSelect)
