"""Drop-down lists."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QComboBox, QSizePolicy, QStyle, QStyleOptionComboBox, QStylePainter

from gridlens.core.project.snapshot import Class

from .basics import swatch


class Choice(QComboBox):
    """It shortens a long entry rather than widen the window."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def paintEvent(self, event: QPaintEvent) -> None:
        self.initStyleOption(option := QStyleOptionComboBox())
        whole, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(whole, option, field, self).width()
        room -= 0 if option.currentIcon.isNull() else option.iconSize.width() + 4
        elide = self.fontMetrics().elidedText
        option.currentText = elide(option.currentText, Qt.TextElideMode.ElideRight, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(whole, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


def choices(name: str, entries: Iterable[str]) -> QComboBox:
    return _set_up(Choice(name), entries)


def _set_up(box: Choice, entries: Iterable[str]) -> QComboBox:
    box.addItems(list(entries))
    box.setMaxVisibleItems(20)
    box.setToolTip(box.accessibleName())
    box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return box


def with_width(box: QComboBox, width: int) -> None:
    box.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    box.setFixedWidth(width)


class ClassChoice(Choice):
    """Its data is a class's id, or None for the first entry."""

    def __init__(self, name: str, none: str) -> None:
        super().__init__(name)
        self._classes: tuple[Class, ...] = ()
        self._none = none
        _set_up(self, [none])

    def show_classes(self, classes: tuple[Class, ...]) -> None:
        if classes != self._classes:
            self._classes, chosen = classes, self.currentData()
            self.blockSignals(True)
            self.clear()
            self.addItem(self._none)
            for each in classes:
                self.addItem(swatch(each.colour), each.name, each.id)
            self.setCurrentIndex(max(0, self.findData(chosen)))
            self.blockSignals(False)
