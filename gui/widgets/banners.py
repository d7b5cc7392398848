"""Messages that never take the keyboard or stop the work."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from .basics import Glyph, button, column, icon_button, label, row

type Actions = Mapping[str, Callable[[], object]]

_TOAST_MILLISECONDS = 5000


class Toast(QLabel):
    """Good news. It floats and then goes, so that nothing moves under the pointer."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setObjectName("toast")
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._lines: list[str] = []
        self._timer = QTimer(self, singleShot=True, interval=_TOAST_MILLISECONDS)
        self._timer.timeout.connect(self.hide)
        window.installEventFilter(self)
        self.hide()

    def say(self, text: str) -> None:
        earlier = [] if self.isHidden() else [line for line in self._lines[-1:] if line != text]
        self._lines = [*earlier, text]
        self._place()
        self.show()
        self.raise_()
        self._timer.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        window, middle = self.window(), Qt.TextElideMode.ElideMiddle
        room = window.width() - 120
        self.setText("\n".join(self.fontMetrics().elidedText(t, middle, room) for t in self._lines))
        self.adjustSize()
        self.move((window.width() - self.width()) // 2, window.height() - self.height() - 118)


class Banner(QFrame):
    def __init__(
        self, text: str, warning: bool, actions: Actions, close: Callable[[], None]
    ) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("kind", "warning" if warning else "info")
        self.text = label(text, wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.buttons = {title: button(title, action) for title, action in actions.items()}
        icon = Glyph("warning-fill", 18, "caution") if warning else Glyph("info-fill", 18, "link")
        dismiss = icon_button("x", "Dismiss", close)
        self.setFocusProxy(next(iter(self.buttons.values()), dismiss))
        layout = row(icon, self.text, *self.buttons.values(), dismiss, margins=(14, 5, 8, 5))
        layout.setStretch(1, 1)
        self.setLayout(layout)


class Banners(QWidget):
    """Messages that stay until dealt with. A new one replaces the last on its topic."""

    def __init__(self, window: QWidget) -> None:
        super().__init__()
        self.toast = Toast(window)
        self.shown: dict[str, Banner] = {}
        self._stack = column(spacing=0)
        self.setLayout(self._stack)

    def say(
        self, topic: str, text: str, actions: Actions | None = None, *, warning: bool = True
    ) -> None:
        self.dismiss(topic)
        self.shown[topic] = Banner(text, warning, actions or {}, lambda: self.dismiss(topic))
        self._stack.addWidget(self.shown[topic])

    def dismiss(self, topic: str) -> None:
        if banner := self.shown.pop(topic, None):
            banner.hide()
            banner.deleteLater()

    def take_keyboard(self) -> None:
        if self.shown:
            [*self.shown.values()][-1].setFocus(Qt.FocusReason.TabFocusReason)

    def clear(self) -> None:
        for topic in list(self.shown):
            self.dismiss(topic)
