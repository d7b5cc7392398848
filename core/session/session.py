"""One open project. No method blocks: results come back through the listener."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Concatenate

from ..assist.guidance import too_alike
from ..chosen import Chosen
from ..engines import DEFAULT_ENGINE, ENGINES
from ..engines.contract import Engine
from ..errors import GridlensError, counted
from ..exchange.tables import predictions_table, save_table
from ..features.pipeline import FeatureStore
from ..importing import keep_example_copies
from ..jobs.memory import release_memory
from ..jobs.worker import Job, Worker
from ..logs import log_unexpected
from ..predictions import Status
from ..project import captures, runs
from ..project.store import Project
from ..training import running
from .board import Board
from .curating import Curating
from .exports import Exports
from .finding import Finding
from .intake import Intake
from .listener import Listener
from .live import LiveModel
from .studying import Studying
from .training import Training

_MANY_EXAMPLES = 10_000  # with fewer, the next refit is quicker for reusing the memory


class Session:
    """Edits commit in order on one thread and predictions refresh on another.

    One worker reads photos. Others train and take slower jobs, so new photos never wait for them.
    """

    def __init__(self, project: Project, listener: Listener) -> None:
        self.path, self.read_only = project.path, project.read_only
        self._project, self._listener = project, listener
        self._live = LiveModel(self._active_model())
        self.board = Board(
            project.snapshot(), runs=runs.all_runs(project), active_id=self._live.chosen.run_id
        )
        self._closing = False
        self._publishing = threading.Lock()
        self._editor = ThreadPoolExecutor(1, "editor")
        self._predictor = ThreadPoolExecutor(1, "predictor")
        self.intake = Intake(self, project, listener)
        self.slow_worker = Worker(listener.on_jobs, idle_seconds=20)
        self.training = Training(project, listener, self.after_edits, self._runs_changed)
        self.studying = Studying(self, listener)
        self.finding, self.exports = Finding(self, listener), Exports(self, listener)
        self.curating = Curating(self, project, listener)
        self._workers = (
            self.curating.worker,
            self.intake.worker,
            self.finding.worker,
            self.slow_worker,
            self.training.worker,
        )
        self.after_edits(lambda: self.publish(captures=captures.stored(project)))
        self.intake.start_engine()
        if not self.read_only:
            self.training.resume_interrupted(self.board.runs)

    @property
    def engine(self) -> Engine:
        return self._live.chosen.engine

    @property
    def jobs(self) -> list[Job]:
        return [job for worker in self._workers for job in worker.jobs]

    def close(self) -> None:
        """Returns once every edit asked for is committed, and every table written."""
        for worker in self._workers:
            worker.close()
        self._editor.submit(lambda: None).result()
        self._predictor.submit(lambda: None).result()
        with self._publishing:
            self._closing = True
        self._editor.shutdown()
        self._predictor.shutdown()
        self._guarded(partial(self.keep_copies, None))
        self._project.close()

    def edit[**Arguments](
        self,
        change: Callable[Concatenate[Project, Arguments], object],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> None:
        """Run an edit from the `project` package, or `Project.undo` or `Project.redo`."""

        def apply() -> None:
            before = self.board.snapshot.items
            change(self._project, *args, **kwargs)
            self.edited()
            if runs.active_id(self._project) != self._live.chosen.run_id:  # a class pack's
                self._runs_changed()
            elif self.board.snapshot.items is not before:
                self.intake.check_photos()

        self.after_edits(apply)

    def after_edits(self, work: Callable[[], object]) -> None:
        self._later(self._editor, work)

    def require_editable(self) -> None:
        self._project.require_editable()

    def save_predictions(self, path: Path) -> None:
        def save() -> None:
            self._refresh()
            board = self.board
            pending = int((board.status == Status.PENDING).sum())
            if self.intake.is_importing or (pending and self.intake.is_reading):
                raise GridlensError("Photos are still being analysed. Save once that is done.")
            rows = board.predictions(self.engine.name)
            save_table(predictions_table(rows), path, excel=True)
            without = f" {pending:,} of them have no prediction." if pending else ""
            self._listener.on_notice(f"Saved {counted(len(rows), 'row')} to {path}.{without}")

        self.after_edits(lambda: self.after_refresh(save))

    def after_refresh(self, work: Callable[[], object]) -> None:
        self._later(self._predictor, work)

    def refresh_later(self) -> None:
        self.after_refresh(self._refresh)

    def edited(self) -> None:
        """On the editor thread, after a change to the project."""
        self.publish(snapshot=self._project.snapshot())
        self.refresh_later()
        self.after_edits(self.keep_copies)
        self.after_edits(self._project.back_up)

    def keep_copies(self, most: int | None = 100) -> None:
        """A few at a time, so that the next edit does not wait behind a bulk label."""
        if not self.read_only and keep_example_copies(self._project, most):
            self.after_edits(self.keep_copies)

    def publish(self, **changes: Any) -> None:
        with self._publishing:
            self.board = board = replace(self.board, **changes)
        _ = board.review.is_finding, board.confidence  # here, and not on the window's thread
        self._listener.on_board()

    def _active_model(self) -> Chosen:
        try:
            return running.chosen_model(self._project)
        except GridlensError as error:  # the project must still open
            self._listener.on_failure(GridlensError(f"{error} Instant is in use now."), None)
            with suppress(GridlensError):
                running.activate(self._project, 0)
            return Chosen(ENGINES[DEFAULT_ENGINE])

    def _runs_changed(self) -> None:
        found = runs.all_runs(self._project)
        if runs.active_id(self._project) == self._live.chosen.run_id:
            self.publish(runs=found)
            return
        self._live = LiveModel(self._active_model())
        self.publish(runs=found, active_id=self._live.chosen.run_id, fit=None)
        self.intake.start_engine()

    def _refresh(self) -> None:
        """Always works on the newest snapshot, so a queue of these costs one refit."""
        live = self._live
        backbone = live.chosen.engine.backbone
        if (precision := self.intake.precisions.get(backbone.key)) and not self._closing:
            store = FeatureStore(backbone, precision)
            fit = live.refit(
                self.board.snapshot, store, self.intake.arrivals, not self.intake.is_reading
            )
            if fit is not self.board.fit and live is self._live:
                _ = fit and fit.example_directions  # here, and not on the window's thread
                self.publish(fit=fit)
                if fit and (alike := too_alike(fit)) != self.board.too_alike:
                    self.publish(too_alike=alike)
                if fit and len(fit.examples.rows) > _MANY_EXAMPLES:
                    release_memory()

    def _later(self, thread: ThreadPoolExecutor, work: Callable[[], object]) -> None:
        with self._publishing:
            if not self._closing:
                thread.submit(self._guarded, work)

    def _guarded(self, work: Callable[[], object]) -> None:
        try:
            work()
        except GridlensError as error:
            self._listener.on_failure(error, None)
        except Exception as error:
            self._listener.on_failure(GridlensError(log_unexpected(error)), None)
