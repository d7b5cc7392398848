"""Colours, icons and the style sheet, in light and dark."""

from functools import cache
from string import Template
from typing import NamedTuple

import qtawesome
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication

from gridlens import resources


class Colours(NamedTuple):
    window: str
    surface: str
    tile: str
    hover: str
    selected: str
    border: str
    edge: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_hover: str
    link: str
    good: str
    caution: str
    mistake: str
    other: str
    warning: str


LIGHT = Colours(
    window="#f4f6f9",
    surface="#ffffff",
    tile="#e8ecf2",
    hover="#edf0f5",
    selected="#e3ecfe",
    border="#e0e4eb",
    edge="#cbd2dd",
    text="#172033",
    muted="#5a6579",
    faint="#a0a9b8",
    accent="#2563eb",
    accent_hover="#1d4fd0",
    link="#1d56d8",
    good="#15803d",
    caution="#b45309",
    mistake="#ea580c",
    other="#9333ea",
    warning="#fef3d7",
)
DARK = Colours(
    window="#10141b",
    surface="#191f29",
    tile="#0b0e13",
    hover="#242c39",
    selected="#1e3054",
    border="#283140",
    edge="#394456",
    text="#e7ebf2",
    muted="#9ba6b8",
    faint="#5d687b",
    accent="#2f6fed",
    accent_hover="#4680f2",
    link="#82adff",
    good="#4ade80",
    caution="#fbbf24",
    mistake="#f97316",
    other="#c084fc",
    warning="#3d3012",
)
SCHEMES = {
    "System": Qt.ColorScheme.Unknown,
    "Light": Qt.ColorScheme.Light,
    "Dark": Qt.ColorScheme.Dark,
}


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colours, self.choice = LIGHT, ""

    def choose(self, choice: str) -> None:
        """One of `SCHEMES`."""
        hints = QApplication.styleHints()
        if not self.choice:
            QApplication.setStyle("Fusion")
            font = QApplication.font()
            font.setPointSizeF(max(font.pointSizeF(), 9.5))
            QApplication.setFont(font)
            hints.colorSchemeChanged.connect(self._apply)
        self.choice = choice
        hints.setColorScheme(SCHEMES[choice])  # so that title bars and native dialogs match
        self._apply()

    def _apply(self) -> None:
        system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = system_is_dark if self.choice == "System" else self.choice == "Dark"
        self.colours = DARK if dark else LIGHT
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.setPalette(_palette(self.colours))
        sheet = Template((resources.FOLDER / "theme.qss").read_text(encoding="utf-8"))
        app.setStyleSheet(
            sheet.substitute(self.colours._asdict(), folder=resources.FOLDER.as_posix())
        )
        for widget in app.allWidgets():
            if isinstance(widget, QAbstractButton) and (name := widget.property("glyph")):
                set_glyph(widget, name)
        self.changed.emit()


theme = Theme()


@cache
def glyph(name: str, colour: str, checked: str | None = None) -> QIcon:
    """An icon from the Phosphor set."""
    icon: QIcon = qtawesome.icon(
        f"ph.{name}", color=colour, color_on=checked or colour, color_disabled="#8892a2"
    )
    return icon


def set_glyph(button: QAbstractButton, name: str) -> None:
    """Give a button an icon that follows the theme."""
    button.setProperty("glyph", name)
    colours = theme.colours
    primary = button.property("role") == "primary"
    button.setIcon(glyph(name, "#ffffff") if primary else glyph(name, colours.muted, colours.link))


def app_icon() -> QIcon:
    return QIcon(str(resources.FOLDER / "icon.svg"))


def ink_on(background: QColor) -> QColor:
    """Near-black or white, whichever reads better."""
    light = 0.299 * background.red() + 0.587 * background.green() + 0.114 * background.blue() > 150
    return QColor(LIGHT.text if light else "#ffffff")


def _palette(colours: Colours) -> QPalette:
    palette, role = QPalette(QColor(colours.surface), QColor(colours.window)), QPalette.ColorRole
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), colours.text),
        ((role.Base, role.ToolTipBase), colours.surface),
        ((role.AlternateBase,), colours.hover),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight, role.Accent), colours.accent),
        ((role.HighlightedText,), "#ffffff"),
        ((role.Link,), colours.link),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.faint))
    return palette
