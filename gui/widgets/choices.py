"""Drop-down lists."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSizePolicy

from gridlens.core.project.snapshot import Class

from .basics import swatch


def choices(name: str, entries: Iterable[str]) -> QComboBox:
    return _set_up(QComboBox(), name, entries)


def _set_up(box: QComboBox, name: str, entries: Iterable[str]) -> QComboBox:
    box.addItems(list(entries))
    box.setMaxVisibleItems(20)
    box.setAccessibleName(name)
    box.setToolTip(name)
    box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return box


def with_width(box: QComboBox, width: int) -> None:
    box.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    box.setFixedWidth(width)


class ClassChoice(QComboBox):
    """Its data is a class's id, or None for the first entry."""

    def __init__(self, name: str, none: str) -> None:
        super().__init__()
        self._classes: tuple[Class, ...] = ()
        self._none = none
        _set_up(self, name, [none])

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
