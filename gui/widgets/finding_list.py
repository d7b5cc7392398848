"""The findings of one kind, each with its thumbnail."""

from typing import Any

from PySide6.QtCore import QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from gridlens.core.curating.findings import Finding, Findings, Kind

from ..models.thumbnails import Thumbnails
from ..theme import theme
from .grid import Index
from .painting import SMOOTH, draw_box, draw_photo, draw_text


class _Positions(QStringListModel):
    def __init__(self, view: FindingList) -> None:
        super().__init__(view)
        self._view = view

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.AccessibleTextRole and index.row() < len(self._view.listed):
            return self._view.findings.summary(self._view.listed[index.row()])
        return None


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: FindingList, thumbnails: Thumbnails) -> None:
        super().__init__(view)
        self._view, self._thumbnails = view, thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 54)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        findings, colours = self._view.findings, theme.colours
        finding = self._view.listed[index.row()]
        item, area = (
            findings.item(finding.ids[0]),
            QRectF(option.rect).adjusted(6.5, 1.5, -6.5, -1.5),
        )
        chosen = option.state & QStyle.StateFlag.State_Selected
        focused = option.state & QStyle.StateFlag.State_HasFocus
        painter.save()
        painter.setRenderHints(SMOOTH)
        pen = QPen(QColor(colours.link), 1) if focused else None
        draw_box(painter, area, 8, colours.selected if chosen else None, pen)
        picture = QRectF(area.left() + 5, area.top() + 4.5, 42, 42)
        draw_photo(painter, picture, self._thumbnails.get(item.hash), 5, fill=True)
        words = QRectF(picture.right() + 9, area.top() + 6, area.width() - 62, 20)
        draw_text(painter, words, item.name, colours.text, bold=True)
        draw_text(
            painter, words.translated(0, 19), findings.summary(finding), colours.muted, small=True
        )
        painter.restore()


class FindingList(QListView):
    moved = Signal()

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.findings, self.listed, self._kind = Findings(), list[Finding](), Kind.CONFLICT
        self._positions = _Positions(self)
        self.setModel(self._positions)
        self.setItemDelegate(_Delegate(self, thumbnails))
        self.setAccessibleName("Findings")
        self.setUniformItemSizes(True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.selectionModel().currentChanged.connect(self.moved)
        thumbnails.loaded.connect(self.viewport().update)

    @property
    def current(self) -> Finding | None:
        position = self.currentIndex().row()
        return self.listed[position] if 0 <= position < len(self.listed) else None

    def show_findings(self, findings: Findings, kind: Kind) -> None:
        """The cursor stays on its finding, or goes to one that Undo has brought back."""
        before = [min(each.ids) for each in self.listed] if kind == self._kind else []
        undid = findings.snapshot.just_undid and findings.snapshot is not self.findings.snapshot
        after = {min(each.ids): n for n, each in enumerate(findings.by_kind[kind])}
        wanted = [*sorted(after.keys() - before, key=after.__getitem__)] * undid
        wanted += before[max(self.currentIndex().row(), 0) :] + before[::-1]
        self.selectionModel().blockSignals(True)
        self.findings, self.listed, self._kind = findings, findings.by_kind[kind], kind
        if (more := len(self.listed) - self._positions.rowCount()) > 0:
            self._positions.insertRows(0, more)
        else:
            self._positions.removeRows(0, -more)
        self.go_to(next((after[each] for each in wanted if each in after), 0))
        self.selectionModel().blockSignals(False)
        self.viewport().update()
        self.moved.emit()

    def go_to(self, position: int) -> None:
        if position < len(self.listed):
            self.setCurrentIndex(self._positions.index(position))
            self.scrollTo(self.currentIndex())

    def advance(self) -> None:
        self.go_to(self.currentIndex().row() + 1)

    def keyboardSearch(self, search: str) -> None:
        """Letters are hotkeys here."""
