"""Each class as a bar against its target, under a line for the whole set."""

from textwrap import fill

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from gridlens.core.curating.targets import Standing

from ..theme import theme
from .basics import percent, tooltip
from .grid import Index
from .painting import SMOOTH, draw_box, draw_key, draw_tally, draw_text


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: TargetList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 38)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        shown, colours, state = self._view.standings[index.row()], theme.colours, QStyle.StateFlag
        chosen, hovered = (
            index.row() == self._view.currentRow(),
            option.state & state.State_MouseOver,
        )
        pen = QPen(QColor(colours.link), 1) if option.state & state.State_HasFocus else None
        area = QRectF(option.rect).adjusted(6.5, 1.5, -6.5, -1.5)
        painter.save()
        painter.setRenderHints(SMOOTH)
        draw_box(
            painter,
            area,
            8,
            colours.selected if chosen else colours.hover if hovered else None,
            pen,
        )
        line, met = QRectF(area.left() + 8, area.top() + 2, area.width() - 16, 22), shown.share >= 1
        if shown.colour:
            draw_key(
                painter, QRectF(line.left(), area.top() + 7.5, 20, 20), shown.hotkey, shown.colour
            )
            line.adjust(28, 0, 0, 0)
        tally = f"{shown.examples:,} / {shown.target:,}" if shown.class_id else percent(shown.share)
        used = draw_tally(painter, line, tally, met)
        draw_text(painter, line.adjusted(0, 0, -used - 6, 0), shown.name, colours.text, bold=chosen)
        bar = QRectF(line.left(), line.bottom() + 1, line.width(), 4)
        draw_box(painter, bar, 2, colours.edge if chosen else colours.border)
        if shown.share:
            bar.setWidth(max(4, bar.width() * shown.share))
            draw_box(painter, bar, 2, shown.colour or colours.accent)
        painter.restore()


class TargetList(QListWidget):
    chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.standings: list[Standing] = []
        self.setItemDelegate(_Delegate(self))
        self.setAccessibleName("Classes and their targets")
        self.setMouseTracking(True)
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.currentRowChanged.connect(self.chosen)

    @property
    def class_id(self) -> int | None:
        return self.standings[self.currentRow()].class_id if self.currentRow() >= 0 else None

    def show_standings(self, standings: list[Standing]) -> None:
        if standings == self.standings:
            return
        wanted, self.standings = self.class_id, standings
        self.blockSignals(True)
        while self.count() > len(standings):
            self.takeItem(self.count() - 1)
        self.addItems([""] * (len(standings) - self.count()))
        for number, each in enumerate(standings):
            self.item(number).setText(f"{each.name}, {each.examples} of {each.target}")
            self.item(number).setToolTip(tooltip(f"{each.name}\n{fill(each.description)}".strip()))
        self.setCurrentRow(next((n for n, e in enumerate(standings) if e.class_id == wanted), 0))
        self.blockSignals(False)
        self.viewport().update()
        if self.class_id != wanted:
            self.chosen.emit()
