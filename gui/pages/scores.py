"""The scores of the model in use, made afresh whenever they are shown with changed labels."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget

from gridlens.core.errors import Cancelled, GridlensError
from gridlens.core.evaluation.confusion import Confusion
from gridlens.core.evaluation.similarity_map import SimilarityMap
from gridlens.core.jobs.worker import Job
from gridlens.core.session.board import Board

from ..models.document import Document
from ..widgets.basics import EmptyState, button

if TYPE_CHECKING:
    from .results import Results


class ScoresView(QStackedWidget):
    items_wanted = Signal(list, str)
    labelling_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._scored: Board | None = None
        self._job: Job | None = None
        self.results: Results | None = None
        self._back = button("Go to Label", self.labelling_wanted.emit, "primary")
        self._again = button("Try again", self._restart)
        self.empty = EmptyState("chart-bar", self._back, self._again)
        self.addWidget(self.empty)
        document.board_changed.connect(self._update)
        document.jobs_changed.connect(self._update)

    @property
    def confusion(self) -> Confusion | None:
        return self.results.confusion if self.results else None

    def showEvent(self, event: QShowEvent) -> None:
        self._update()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._job and self.currentWidget() is self.empty:  # it could hold up an export
            self._job.cancel()
            self._scored = None

    def _restart(self) -> None:
        self._scored = None
        self._update()

    def _update(self) -> None:
        board, session = self._document.board, self._document.session
        scored = self._scored
        is_same = scored is board or (scored and scored.fit is board.fit and board.is_current)
        if is_same or not self.isVisible():
            return
        self._scored = None
        if self._job:
            self._job.cancel()
        if board.classes_with_examples >= 2 and (session.intake.is_reading or not board.is_current):
            self._say("Waiting for the photos", "Scores appear once the photos are analysed.")
            return

        def if_wanted(show: Callable[[Any], None]) -> Callable[[Any], None]:
            return self._document.background.relay(
                lambda value: show(value) if self._scored is board else None
            )

        self._job = session.studying.evaluate(
            board,
            if_wanted(self._show_confusion),
            if_wanted(self._show_map),
            if_wanted(self._show_error),
            if_wanted(self._show_refusal),
        )
        self._scored = board
        self._say("Scoring…", "Each example is predicted by a model that has not seen its label.")
        # Importing and making the charts passes unnoticed while the worker starts.
        self._document.background.run(
            lambda: import_module(".results", __package__),
            lambda _: self._results(),
            self._show_error,
        )

    def _say(self, heading: str, advice: str, *, back: bool = False, again: bool = False) -> None:
        self.empty.say(heading, advice)
        self._back.setVisible(back)
        self._again.setVisible(again)
        self.setCurrentWidget(self.empty)

    def _results(self) -> Results:
        if self.results is None:
            from .results import Results

            self.results = Results(self._document)
            self.results.items_wanted.connect(self.items_wanted)
            self.addWidget(self.results)
        return self.results

    def _show_confusion(self, confusion: Confusion) -> None:
        self._results().show_confusion(confusion)
        self.setCurrentWidget(self._results())

    def _show_map(self, points: SimilarityMap) -> None:
        if self.results and self._scored:
            self.results.show_map(points, self._scored)

    def _show_refusal(self, error: GridlensError) -> None:
        self._say("Nothing to score yet", str(error), back=True)

    def _show_error(self, error: GridlensError) -> None:
        self._say("Scoring stopped", "" if isinstance(error, Cancelled) else str(error), again=True)
