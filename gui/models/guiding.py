"""Keeps a guide's list up to date as labels come in."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from gridlens.core.fitting import Fit
from gridlens.core.session.guides import Guide

from .document import Document


class Guiding(QObject):
    """What was `seen` keeps its place, and only the rest is ranked again."""

    ranked = Signal(object)

    def __init__(self, document: Document, seen: Callable[[], tuple[int, ...]]) -> None:
        super().__init__(document)
        self._document, self._seen = document, seen
        self.guide: Guide | None = None
        self._ranked_for: Fit | None = None
        self._busy = False
        document.board_changed.connect(self._rank)

    def follow(self, guide: Guide | None) -> None:
        self.guide, self._ranked_for = guide, None
        self._rank()

    def _rank(self) -> None:
        guide, fit = self.guide, self._document.board.fit
        if guide is None or fit is None or fit is self._ranked_for or self._busy:
            return

        def done(ids: tuple[int, ...]) -> None:
            self._busy = False
            if guide is self.guide:
                self.ranked.emit(tuple(dict.fromkeys((*self._seen(), *ids))))
            self._rank()

        self._busy, self._ranked_for, seen = True, fit, self._seen()
        self._document.background.run(lambda: guide.ids(fit, seen), done, lambda _: done(()))
