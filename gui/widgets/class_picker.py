"""Type-ahead among the classes."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QListWidgetItem, QWidget

from gridlens.core.project.names import MAX_NAME_LENGTH
from gridlens.core.project.snapshot import Class
from gridlens.core.session.board import matching_classes

from ..theme import glyph, theme
from .basics import ElidedLabel, column, swatch

_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -8, Qt.Key.Key_PageDown: 8}


class ClassPicker(QDialog):
    chosen = Signal(str)

    def __init__(
        self, parent: QWidget, title: str, classes: Sequence[Class], *, may_create: bool
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Choose a class")
        self._classes, self._may_create = classes, may_create
        hint = "Type part of a name" if classes else "Name the first class"
        self.text = QLineEdit(placeholderText=hint, maxLength=MAX_NAME_LENGTH)
        self.text.textChanged.connect(self._filter)
        self.text.returnPressed.connect(self._choose)
        self.matches = QListWidget()
        self.matches.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.matches.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.matches.itemClicked.connect(self._choose)
        heading = ElidedLabel("heading")
        heading.setText(title)
        self.setLayout(column(heading, self.text, self.matches, margins=14))
        self.resize(380, min(170 + 28 * len(classes), 380))
        self._filter("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _STEPS.get(Qt.Key(event.key())):
            row = self.matches.currentRow() + step
            self.matches.setCurrentRow(max(0, min(row, self.matches.count() - 1)))
        else:
            super().keyPressEvent(event)

    def _filter(self, text: str) -> None:
        self.matches.clear()
        found, typed = matching_classes(self._classes, text), text.strip()
        entries = [(swatch(each.colour), each.name, each.name) for each in found]
        if self._may_create and typed and all(c.name.casefold() != typed.casefold() for c in found):
            entries.append((glyph("plus", theme.colours.muted), f"Create “{typed}”", typed))
        for icon, shown, name in entries:
            QListWidgetItem(icon, shown, self.matches).setData(Qt.ItemDataRole.UserRole, name)
        self.matches.setCurrentRow(0)

    def _choose(self) -> None:
        if self.matches.currentRow() >= 0:
            self.chosen.emit(self.matches.currentItem().data(Qt.ItemDataRole.UserRole))
            self.accept()
