"""Small builders. Text always goes in as plain text: a class may be named `<b>R&D`."""

import html
from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..theme import glyph, set_glyph, theme

type Part = QWidget | QLayout | int | None  # a number is a gap, and None is a stretch
type Margins = int | tuple[int, int, int, int]

_CARD_WIDTH = 600


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    made.setWordWrap(wrap)
    made.setText(text)
    return made


class ElidedLabel(QLabel):
    """One line that shortens itself rather than widen the window."""

    def __init__(self, role: str = "", *, keep_end: bool = False) -> None:
        super().__init__()
        self._mode = Qt.TextElideMode.ElideMiddle if keep_end else Qt.TextElideMode.ElideRight
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), self._mode, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def button(
    text: str, action: Callable[[], object] | None, role: str = "", icon: str = ""
) -> QPushButton:
    made = QPushButton(literal(text))
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keyboard with the photos
    made.setAutoDefault(True)  # so that Enter presses it
    if icon:
        set_glyph(made, icon)
    if action:
        made.clicked.connect(lambda: action())
    return made


class ToolButton(QToolButton):
    """Enter presses it, as it does a push button."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def icon_button(icon: str, tip: str, action: Callable[[], object] | None) -> QToolButton:
    made = ToolButton()
    made.setToolTip(tip)
    made.setAccessibleName(tip)
    made.setIconSize(QSize(18, 18))
    set_glyph(made, icon)
    if action:
        made.clicked.connect(lambda: action())
    return made


class Tabs(QWidget):
    changed = Signal()

    def __init__(self, *titles: str) -> None:
        super().__init__()
        self._group = QButtonGroup(self)
        self.buttons = [button(title, None, "tab") for title in titles]
        for number, each in enumerate(self.buttons):
            each.setCheckable(True)
            each.setChecked(not number)
            self._group.addButton(each, number)
        self._group.idToggled.connect(lambda _, on: self.changed.emit() if on else None)
        self.setLayout(row(*self.buttons, spacing=4))

    @property
    def current(self) -> int:
        return self._group.checkedId()


class _UndoSharer(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        keys = QKeySequence.StandardKey
        typing = isinstance(watched, QLineEdit) and watched.isUndoAvailable()
        return not typing and (event.matches(keys.Undo) or event.matches(keys.Redo))


def share_undo(*fields: QWidget) -> None:
    """A text field keeps Undo for itself even with nothing to undo; let it reach the project."""
    for field in fields:
        field.installEventFilter(_UndoSharer(field))


def literal(text: str) -> str:
    """For buttons and menus, where & would mark a mnemonic."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    return f"<p style='white-space:pre'>{html.escape(text)}</p>" if text else ""


def percent(share: float | None) -> str:
    """Never rounds up to a certainty that is not there."""
    if share is None:
        return "–"
    return "99%" if 0.99 < round(share, 9) < 1 else f"{share:.0%}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds + 0.5:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.0f} h"


def row(*parts: Part, spacing: int = 8, margins: Margins = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margins)


def column(*parts: Part, spacing: int = 8, margins: Margins = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margins)


def frame(name: str, layout: QLayout) -> QFrame:
    """`name` picks its look in the style sheet."""
    made = QFrame()
    made.setObjectName(name)
    made.setLayout(layout)
    return made


def card(icon: str, title: str, purpose: str, *parts: Part) -> QFrame:
    top = row(Glyph(icon, 20, "link"), label(title, "heading"), None)
    made = frame("card", column(top, label(purpose, "muted", wrap=True), *parts, margins=16))
    made.setMaximumWidth(_CARD_WIDTH)
    return made


def card_columns(*sides: QLayout) -> QLayout:
    cards = row(None, *sides, None, spacing=12, margins=14)
    for index in range(len(sides)):
        cards.setStretch(index + 1, 1000)
    return row(scrolling(frame("", cards)))


def form(fields: Mapping[str, QWidget]) -> QFormLayout:
    made = QFormLayout(horizontalSpacing=12, verticalSpacing=6)
    for name, field in fields.items():
        field.setAccessibleName(name)
        made.addRow(label(name, "muted"), field)
    return made


def scrolling(content: QWidget) -> QScrollArea:
    """Up and down only, for a window too low to show all of it."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    return area


def restyle(widget: QWidget, name: str, value: object) -> None:
    widget.setProperty(name, value)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(32, 32)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawEllipse(6, 6, 20, 20)
    return QIcon(pixmap)


class Glyph(QWidget):
    """An icon that is only decoration."""

    def __init__(self, name: str, side: int, colour: str = "faint") -> None:
        super().__init__()
        self._name, self._colour = name, colour
        self.setFixedSize(side, side)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            glyph(self._name, getattr(theme.colours, self._colour)).paint(painter, self.rect())


class EmptyState(QWidget):
    """Says what to do next."""

    def __init__(self, icon: str, *buttons: QWidget) -> None:
        super().__init__()
        self.heading, self.advice = label(role="heading"), label(role="muted", wrap=True)
        self.advice.setFixedWidth(400)
        for text in (self.heading, self.advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = (Glyph(icon, 48),), (self.heading,), (self.advice,), buttons
        self.setLayout(column(None, *(row(None, *line, None) for line in middle), None, spacing=10))

    def say(self, heading: str, advice: str) -> None:
        self.heading.setText(heading)
        self.advice.setText(advice)
        self.advice.setMinimumHeight(self.advice.heightForWidth(self.advice.width()))


def _filled(box: QBoxLayout, parts: tuple[Part, ...], spacing: int, margins: Margins) -> QBoxLayout:
    box.setSpacing(spacing)
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box
