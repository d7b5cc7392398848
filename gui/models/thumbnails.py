"""Thumbnails, loaded off the window's thread and held in a bounded cache."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap, QPixmapCache

from gridlens.core.session.pictures import previews

from .background import Background

_CACHE_KILOBYTES = 160_000
_PER_LOAD = 24
_MOST_WANTED = 200


class Thumbnails(QObject):
    loaded = Signal()

    def __init__(self, parent: QObject, project: Path) -> None:
        super().__init__(parent)
        QPixmapCache.setCacheLimit(_CACHE_KILOBYTES)
        self._project = project
        self._background = Background(self)
        self._wanted: dict[str, None] = {}
        self._asked: set[str] = set()  # being loaded, or not to be had
        self._busy = False

    def get(self, content_hash: str) -> QPixmap | None:
        """None for now means that `loaded` follows."""
        pixmap = QPixmap()
        if QPixmapCache.find(content_hash, pixmap):
            return pixmap
        if content_hash not in self._asked:
            self._wanted.pop(content_hash, None)
            self._wanted[content_hash] = None
            if not self._busy:
                self._busy = True
                QTimer.singleShot(0, self, self._load)
        return None

    def try_again(self) -> None:
        """Previews that were not there may have been made since."""
        if self._asked and not self._busy:
            self._asked.clear()
            self.loaded.emit()

    def close(self) -> None:
        self._background.close()

    def _load(self) -> None:
        # Newest first: what was asked for long ago has scrolled out of sight.
        recent = list(self._wanted)[-_MOST_WANTED:]
        batch, self._wanted = recent[-_PER_LOAD:], dict.fromkeys(recent[:-_PER_LOAD])
        self._busy = bool(batch)
        if batch:
            self._asked.update(batch)
            self._background.run(lambda: self._decode(batch), self._keep, lambda _: self._keep([]))

    def _decode(self, hashes: list[str]) -> list[tuple[str, QImage]]:
        return [(h, QImage.fromData(jpeg)) for h, jpeg in previews(self._project, hashes).items()]

    def _keep(self, images: Iterable[tuple[str, QImage]]) -> None:
        for content_hash, image in images:
            if not image.isNull():
                QPixmapCache.insert(content_hash, QPixmap.fromImage(image))
                self._asked.discard(content_hash)
        self.loaded.emit()
        self._load()
