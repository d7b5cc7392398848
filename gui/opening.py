"""macOS hands over a double-clicked file as an event, and not as an argument."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QFileOpenEvent


class OpenRequests(QObject):
    def __init__(self, app: QObject, take: Callable[[Sequence[Path]], None]) -> None:
        super().__init__(app)
        self._take = take
        if sys.platform == "darwin":  # elsewhere, every event would pass through Python for nothing
            app.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._take([Path(event.file())])
        return False
