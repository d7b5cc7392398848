"""A form made from a trainer's options. What the user leaves alone shows its automatic value."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from gridlens.core.training.contract import Settings
from gridlens.core.training.options import Option

from ..theme import set_glyph
from .basics import button, column, label, tooltip
from .choices import Choice


class SettingsForm(QWidget):
    changed = Signal()

    def __init__(self, options: Sequence[Option], *actions: QWidget) -> None:
        """`actions` go above the expert settings, which would push them out of sight."""
        super().__init__()
        self._options = [each for each in options if each.title]
        self._picked: set[str] = set()
        self.fields: dict[str, QComboBox | QLineEdit] = {}
        plain, self._expert = QWidget(), QWidget()
        forms = QFormLayout(plain), QFormLayout(self._expert)
        for form in forms:
            form.setContentsMargins(0, 0, 0, 0)
            form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for option in self._options:
            field = self.fields[option.name] = self._field(option)
            field.setAccessibleName(option.title)
            field.setToolTip(tooltip(option.help[0].upper() + option.help[1:]))
            forms[option.expert].addRow(label(option.title, "muted"), field)
        self.fold = button("Expert settings", None, "row", "caret-right")
        self.fold.setCheckable(True)
        self.fold.toggled.connect(self._unfold)
        self._expert.hide()
        self.setLayout(
            column(plain, *actions, self.fold, self._expert, spacing=6, margins=(0, 4, 0, 0))
        )

    def given(self, kind: str) -> dict[str, Any]:
        """As typed; the core checks them."""
        given = {}
        for option in self._options:
            field = self.fields[option.name]
            if option.only_for not in (None, kind):
                continue
            if isinstance(field, QComboBox):
                given[option.name] = field.currentData() if option.name in self._picked else None
            else:
                given[option.name] = field.text().strip() or None
        return given

    def show_automatic(self, settings: Settings) -> None:
        for name, field in self.fields.items():
            if (value := settings.get(name, ())) == ():
                continue
            if isinstance(field, QLineEdit):
                field.setPlaceholderText(_as_text(value))
            elif name not in self._picked:
                field.setCurrentIndex(field.findData(value))

    def clear(self, *names: str) -> None:
        for name in names:
            if isinstance(field := self.fields.get(name), QLineEdit):
                field.clear()

    def pick(self, settings: Settings) -> None:
        """Make the choices that a run was made with."""
        for name, field in self.fields.items():
            if isinstance(field, QComboBox):
                field.setCurrentIndex(field.findData(settings[name]))
                self._note(name)

    def _field(self, option: Option) -> QComboBox | QLineEdit:
        if not option.choices:
            line = QLineEdit()
            line.textChanged.connect(self.changed)
            return line
        box = Choice(option.title)
        for value, text in option.choices.items():
            box.addItem(text, value)
        box.activated.connect(partial(self._note, option.name))
        return box

    def _note(self, name: str, *_: object) -> None:
        self._picked.add(name)
        self.changed.emit()

    def _unfold(self, shown: bool) -> None:
        self._expert.setVisible(shown)
        set_glyph(self.fold, "caret-down" if shown else "caret-right")


def _as_text(value: object) -> str:
    if value is None or value == []:
        return "automatic"
    if isinstance(value, list):
        return "  ".join(map(_as_text, value))
    return value if isinstance(value, str) else f"{value:g}"
