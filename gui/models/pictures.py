"""Photos for the viewers: decoded off the window's thread, and a few kept ready."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from gridlens.core.errors import GridlensError
from gridlens.core.imaging.photo import Photo
from gridlens.core.session.pictures import viewing_levels

from .background import Background

_THREADS = 2
_KEPT = {False: 10, True: 1}  # at the screen's size, and in full

type Wish = tuple[Photo, bool]


class Pictures(QObject):
    loaded = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._background = Background(self, _THREADS)
        self._ready: dict[bool, OrderedDict[Photo, list[QImage]]] = {
            full: OrderedDict() for full in _KEPT
        }
        self._wanted: list[Wish] = []
        self._loading: set[Wish] = set()
        self.problems: dict[Photo, str] = {}

    def levels(self, photo: Photo) -> list[QImage]:
        """Each half the size of the one before."""
        return self._ready[True].get(photo) or self._ready[False].get(photo) or []

    def want(self, photos: Sequence[Photo], *, full: bool = False) -> None:
        """The first is on screen, and the others may be next. Earlier wishes lapse."""
        self.problems.pop(photos[0], None)
        self._wanted = [(photos[0], True)] * full + [(each, False) for each in photos]
        for each in reversed(photos):
            if each in self._ready[False]:
                self._ready[False].move_to_end(each)
        self._load()

    def close(self) -> None:
        self._background.close()

    def _load(self) -> None:
        while self._wanted and len(self._loading) < _THREADS:
            photo, full = wish = self._wanted.pop(0)
            if wish not in self._loading and photo not in self._ready[full]:
                self._loading.add(wish)
                finish = partial(self._finish, wish)
                self._background.run(partial(_decode, photo, full), finish, finish)

    def _finish(self, wish: Wish, outcome: list[QImage] | GridlensError) -> None:
        photo, full = wish
        self._loading.discard(wish)
        if isinstance(outcome, GridlensError):
            self.problems[photo] = str(outcome)
        else:
            self._ready[full][photo] = outcome
            if len(self._ready[full]) > _KEPT[full]:
                self._ready[full].popitem(last=False)
        self.loaded.emit()
        self._load()


def _decode(photo: Photo, full: bool) -> list[QImage]:
    return [
        QImage(data, width, height, QImage.Format.Format_RGB32)  # which holds on to `data`
        for data, width, height in viewing_levels(photo, full)
    ]
