"""The Regions page's strip of photos, each with how many boxes and proposals it has."""

import numpy as np
from PySide6.QtCore import QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from gridlens.core.arrays import Ints
from gridlens.core.errors import counted
from gridlens.core.imaging.photo import Photo
from gridlens.core.project.snapshot import Snapshot
from gridlens.core.session.frames import Frames

from ..models.thumbnails import Thumbnails
from ..theme import theme
from .grid import NEARBY, Index
from .painting import SMOOTH, draw_box, draw_photo, draw_text


class _FrameDelegate(QStyledItemDelegate):
    def __init__(self, view: FrameList, thumbnails: Thumbnails) -> None:
        super().__init__(view)
        self._view, self._thumbnails = view, thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 60)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        frames, row, colours = self._view.frames, self._view.rows[index.row()], theme.colours
        photo, area = frames.snapshot.frames.photos[row], QRectF(option.rect).adjusted(6, 1, -4, -1)
        boxes, proposals = int(frames.boxes[row]), int(frames.proposals[row])
        painter.save()
        painter.setRenderHints(SMOOTH)
        if option.state & QStyle.StateFlag.State_Selected:
            draw_box(painter, area, 8, colours.selected)
        picture = QRectF(area.left() + 4, area.top() + 4, 72, 50)
        draw_photo(painter, picture, self._thumbnails.get(photo.hash), 5, fill=True)
        words = QRectF(picture.right() + 8, area.top() + 9, area.width() - 88, 20)
        middle = Qt.TextElideMode.ElideMiddle  # a drone's names differ only at the end
        name = painter.fontMetrics().elidedText(photo.name, middle, int(words.width()) - 2)
        draw_text(painter, words, name, colours.text)
        parts = [counted(boxes, "box")] * bool(boxes) + [f"{proposals} proposed"] * bool(proposals)
        colour = colours.caution if proposals else colours.good if boxes else colours.muted
        held = ", ".join(parts) or "No regions"
        draw_text(painter, words.translated(0, 19), held, colour, small=True)
        painter.restore()


class FrameList(QListView):
    picked = Signal(int)

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.frames, self.rows = Frames(Snapshot()), np.empty(0, np.int64)
        self._positions = QStringListModel(self)
        self.setModel(self._positions)
        self.setItemDelegate(_FrameDelegate(self, thumbnails))
        self.setAccessibleName("Frames")
        self.setUniformItemSizes(True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the editor's keys turn the pages
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pressed.connect(lambda index: self.picked.emit(self._id_at(index.row())))
        thumbnails.loaded.connect(self.viewport().update)

    def show_rows(self, frames: Frames, rows: Ints, current_id: int) -> None:
        before, self.frames, self.rows = len(self.rows), frames, rows
        if len(rows) > before:
            self._positions.insertRows(before, len(rows) - before)
        else:
            self._positions.removeRows(len(rows), before - len(rows))
        position = np.searchsorted(frames.snapshot.frames.ids[rows], current_id)
        self.setCurrentIndex(self._positions.index(int(position)))
        self.viewport().update()

    def step(self, by: int) -> None:
        position = min(max(self.currentIndex().row() + by, 0), len(self.rows) - 1)
        if position not in (-1, self.currentIndex().row()):
            self.picked.emit(self._id_at(position))

    def photos_nearby(self) -> list[Photo]:
        positions = (self.currentIndex().row() + by for by in NEARBY)
        photos = self.frames.snapshot.frames.photos
        return [photos[self.rows[each]] for each in positions if 0 <= each < len(self.rows)]

    def _id_at(self, position: int) -> int:
        return int(self.frames.snapshot.frames.ids[self.rows[position]])
