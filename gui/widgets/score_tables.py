"""The Evaluate page's tables. Activating a row opens its photos."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from gridlens.core.evaluation.confusion import Confusion

from ..theme import theme
from .basics import percent, tooltip
from .grid import Index
from .painting import SMOOTH, draw_box

_SHARE, _ORDER, _CELL = (Qt.ItemDataRole.UserRole + offset for offset in range(3))


class _Row(QTreeWidgetItem):
    def __lt__(self, other: QTreeWidgetItem) -> bool:
        table = self.treeWidget()
        column = table.sortColumn() if table else 0
        return bool(self.data(column, _ORDER) < other.data(column, _ORDER))


class _ShareBars(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if (share := index.data(_SHARE)) is not None:
            area = QRectF(option.rect)
            bar = QRectF(area.left() + 5, area.bottom() - 4, area.width() - 14, 3)
            painter.save()
            painter.setRenderHints(SMOOTH)
            draw_box(painter, bar, 1.5, theme.colours.border)
            bar.setWidth(bar.width() * share)
            draw_box(painter, bar, 1.5, theme.colours.accent)
            painter.restore()


class _ScoreTable(QTreeWidget):
    items_wanted = Signal(list, str)

    def __init__(self, titles: Sequence[str], names: int) -> None:
        """The first `names` columns hold class names and share the spare width."""
        super().__init__()
        self.setRootIsDecorated(False)
        self._confusion: Confusion | None = None
        self.setHeaderLabels(titles)
        self.setItemDelegate(_ShareBars(self))
        self.header().setStretchLastSection(False)
        self.header().setDefaultSectionSize(104)
        for column in range(names):
            self.header().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._open)
        self.itemActivated.connect(self._open)

    def _add(
        self, cell: list[int], names: Iterable[str], shares: Iterable[tuple[str, float | None]]
    ) -> None:
        item = _Row()
        item.setData(0, _CELL, cell)
        for column, name in enumerate(names):
            item.setText(column, name)
            item.setData(column, _ORDER, name.casefold())
            item.setToolTip(column, tooltip(name))
        for column, (text, share) in enumerate(shares, item.columnCount()):
            item.setText(column, text)
            item.setData(column, _SHARE, share)
            item.setData(column, _ORDER, 2.0 if share is None else share)
        self.addTopLevelItem(item)

    def _open(self, item: QTreeWidgetItem) -> None:
        if self._confusion:
            cell = item.data(0, _CELL)
            self.items_wanted.emit(
                self._confusion.ids_behind(*cell).tolist(), self._confusion.title(*cell)
            )


class ClassScores(_ScoreTable):
    def __init__(self) -> None:
        super().__init__(["Class", "Recall", "Precision"], names=1)
        self.setAccessibleName("Scores per class")
        self.headerItem().setToolTip(1, "Of this class's examples, the share that was found")
        self.headerItem().setToolTip(2, "Of the examples given this class, the share that belongs")
        self.setSortingEnabled(True)
        self.sortByColumn(1, Qt.SortOrder.AscendingOrder)

    def show_confusion(self, confusion: Confusion) -> None:
        self._confusion = confusion
        self.clear()
        for index, score in enumerate(confusion.class_scores):
            figures = (score.recall, score.items), (score.precision, score.predicted)
            shares = [(f"{percent(s)} of {n:,}" if n else "–", s) for s, n in figures]
            self._add([index], [score.name], shares)


class Mixups(_ScoreTable):
    def __init__(self) -> None:
        super().__init__(["Labelled as", "Taken for", "How often"], names=2)
        self.setAccessibleName("Most confused pairs")

    def show_confusion(self, confusion: Confusion) -> None:
        self._confusion = confusion
        self.clear()
        for actual, predicted, mistakes, items in confusion.mixups():
            names = confusion.classes[actual], confusion.classes[predicted]
            share = float(confusion.row_shares[actual, predicted])
            self._add([actual, predicted], names, [(f"{mistakes:,} of {items:,}", share)])
