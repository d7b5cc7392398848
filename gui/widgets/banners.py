"""Messages across the top of the window. They never take the keyboard or stop the work."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from .basics import Glyph, button, column, icon_button, label, row

_BRIEF_MILLISECONDS = 7000


class Banner(QFrame):
    def __init__(
        self,
        text: str,
        warning: bool,
        actions: Mapping[str, Callable[[], object]],
        close: Callable[[], None],
    ) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("kind", "warning" if warning else "info")
        self.timer = QTimer(self)
        self.text = label(text, wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.buttons = {title: button(title, action) for title, action in actions.items()}
        icon = Glyph("warning-fill", 18, "caution") if warning else Glyph("info-fill", 18, "link")
        dismiss = icon_button("x", "Dismiss", close)
        layout = row(icon, self.text, *self.buttons.values(), dismiss, margins=(14, 5, 8, 5))
        layout.setStretch(1, 1)
        self.setLayout(layout)


class Banners(QWidget):
    """One banner per topic: a new message replaces the last on its topic."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: dict[str, Banner] = {}
        self._stack = column(spacing=0)
        self.setLayout(self._stack)

    def say(
        self,
        topic: str,
        text: str,
        actions: Mapping[str, Callable[[], object]] | None = None,
        *,
        warning: bool = False,
    ) -> None:
        """Good news with nothing to act on goes away by itself."""
        self.dismiss(topic)
        banner = self.shown[topic] = Banner(
            text, warning, actions or {}, lambda: self.dismiss(topic)
        )
        self._stack.addWidget(banner)
        if not warning and not actions:
            banner.timer.timeout.connect(lambda: self.dismiss(topic))
            banner.timer.start(_BRIEF_MILLISECONDS)

    def dismiss(self, topic: str) -> None:
        if banner := self.shown.pop(topic, None):
            banner.timer.stop()
            banner.hide()
            banner.deleteLater()

    def clear(self) -> None:
        for topic in list(self.shown):
            self.dismiss(topic)
