"""One open project. No method blocks: results come back through the listener."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol

from ..classifying import active_engine
from ..errors import Cancelled, GridlensError, WeightsError, counted
from ..evaluation.confusion import Confusion
from ..evaluation.similarity_map import SimilarityMap
from ..exchange.tables import predictions_table, save_table
from ..features.pipeline import FeatureStore
from ..features.runtime import Device
from ..importing import Batch, Importer, ImportPlan, ImportReport, keep_example_copies
from ..jobs.worker import Job, Worker
from ..predictions import Status
from ..project import edits
from ..project.relink import find_moved
from ..project.store import Project
from . import tasks
from .board import Board
from .live import LiveModel

Arguments = ParamSpec("Arguments")
Retry = Callable[[], None] | None

_IMPORT = "Add photos"
log = logging.getLogger(__name__)


class Listener(Protocol):
    """Called from background threads."""

    def on_board(self) -> None: ...

    def on_jobs(self) -> None: ...

    def on_import(self, report: ImportReport) -> None: ...

    def on_notice(self, message: str) -> None: ...

    def on_failure(self, error: GridlensError, retry: Retry) -> None: ...


class Session:
    """Edits commit in order on one thread and predictions refresh on another.

    One worker reads photos. The other takes slower jobs, so that new photos never wait for them.
    """

    def __init__(self, project: Project, listener: Listener) -> None:
        self.path, self.read_only = project.path, project.read_only
        self.engine = active_engine(project)
        self.board = Board(project.snapshot())
        self.device: Device | None = None
        self._project, self._listener = project, listener
        self._live = LiveModel(self.engine)
        self._arrivals, self._readers = 0, 0
        self._closing = False
        self._publishing = threading.Lock()
        self._editor = ThreadPoolExecutor(1, "editor")
        self._predictor = ThreadPoolExecutor(1, "predictor")
        self.photo_worker = Worker(listener.on_jobs)
        self.slow_worker = Worker(listener.on_jobs, idle_seconds=20)
        if not tasks.is_prepared(self.engine.backbone):
            self.prepare_model()
        self.check_photos()

    @property
    def jobs(self) -> list[Job]:
        return [*self.photo_worker.jobs, *self.slow_worker.jobs]

    @property
    def is_importing(self) -> bool:
        return any(job.title == _IMPORT for job in self.jobs)

    @property
    def is_reading(self) -> bool:
        """Whether more features may be on their way."""
        return self._readers > 0

    def close(self) -> None:
        """Returns once every edit asked for is committed, and every export written."""
        self.photo_worker.close()
        self.slow_worker.close()
        self._editor.submit(lambda: None).result()
        self._predictor.submit(lambda: None).result()
        with self._publishing:
            self._closing = True
        self._editor.shutdown()
        self._predictor.shutdown()
        self._guarded(partial(self._keep_copies, None))
        self._project.close()

    def edit(
        self,
        change: Callable[Concatenate[Project, Arguments], object],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> None:
        """Run a function from `project.edits`, or `Project.undo` or `Project.redo`."""

        def apply() -> None:
            before = self.board.snapshot.items
            change(self._project, *args, **kwargs)
            self._edited()
            if self.board.snapshot.items is not before:
                self.check_photos()

        self._later(self._editor, apply)

    def import_photos(self, plan: ImportPlan) -> None:
        self._later(self._editor, partial(self._start_import, plan))

    def prepare_model(self, weights: Path | None = None) -> None:
        """Download the weights, or take them from a folder, and analyse the photos."""

        def failed(error: GridlensError) -> None:
            if isinstance(error, Cancelled):
                error = WeightsError("Photos get no predictions until the model is set up.")
            self._listener.on_failure(error, self.prepare_model)

        task = partial(tasks.prepare, self.engine.backbone, weights)
        self.slow_worker.submit(
            Job("Set up the model", task, lambda _: self.check_photos(), failed, heavy=True)
        )

    def check_photos(self) -> None:
        """Look for missing files, and analyse every photo that has no features yet."""

        def done(missing: frozenset[int]) -> None:
            self._publish(missing=missing)
            self._later(self._editor, self._keep_copies)

        def failed(error: GridlensError) -> None:
            if isinstance(error, Cancelled):
                error = GridlensError("Analysis stopped, so some photos have no prediction.")
            self._listener.on_failure(error, self.check_photos)

        task = partial(tasks.check_project, self.path, self.engine.backbone)
        self._read(Job("Analyse photos", task, done, failed, self._features_arrived))

    def relink(self, folder: Path) -> None:
        def done(moved: dict[int, str]) -> None:
            left = max(self.board.missing_count - len(moved), 0)
            self.edit(edits.relink, moved)
            self._listener.on_notice(
                f"Relinked {counted(len(moved), 'photo')}"
                + (f"; {left:,} not found in {folder}." if left else ".")
            )

        task = partial(find_moved, self.board.snapshot.items, folder)
        self.slow_worker.submit(Job("Relink photos", task, done, self._job_failed))

    def save_predictions(self, path: Path) -> None:
        def save() -> None:
            self._refresh()
            board = self.board
            pending = int((board.status == Status.PENDING).sum())
            if self.is_importing or (pending and self._readers):
                raise GridlensError("Photos are still being analysed. Save once that is done.")
            rows = board.predictions(self.engine.name)
            save_table(predictions_table(rows), path, excel=True)
            without = f" {pending:,} of them have no prediction." if pending else ""
            self._listener.on_notice(f"Saved {counted(len(rows), 'row')} to {path}.{without}")

        self._later(self._editor, lambda: self._later(self._predictor, save))

    def evaluate(
        self,
        board: Board,
        on_confusion: Callable[[Confusion], None],
        on_map: Callable[[SimilarityMap], None],
        on_error: Callable[[GridlensError], None],
    ) -> Job:
        """Score a current board. Raises at once if it has too few labels."""
        task = tasks.Assessment.of(board.fit)
        return self.slow_worker.submit(Job("Evaluate", task, on_map, on_error, on_confusion))

    def _start_import(self, plan: ImportPlan) -> None:
        importer, broken = Importer(self._project, plan), threading.Event()
        self._edited()

        def commit(batch: Batch) -> None:
            if importer.undone or broken.is_set():
                job.cancel()
                return
            broken.set()  # stays set if the commit fails
            importer.commit(batch)
            broken.clear()
            self._arrivals += 1
            self._edited()

        def arrived(part: Device | Batch) -> None:
            if isinstance(part, Device):
                self._features_arrived(part)
            else:
                self._later(self._editor, partial(commit, part))

        def finish() -> None:
            if not importer.undone and not broken.is_set():
                self._listener.on_import(importer.report)
            self.check_photos()

        def failed(error: GridlensError) -> None:
            importer.report.stopped = True
            self._later(self._editor, finish)
            self._job_failed(error, partial(self.import_photos, plan))

        task = partial(tasks.import_photos, plan, self.engine.backbone)
        job = Job(_IMPORT, task, lambda _: self._later(self._editor, finish), failed, arrived)
        self._read(job)

    def _read(self, job: Job) -> None:
        """Queue a job that adds features. The pool settles when the last such job has ended."""

        def counting(callback: Callable[[Any], None], outcome: object) -> None:
            callback(outcome)
            self._later(self._editor, partial(self._count_readers, -1))

        job.on_done, job.on_error = partial(counting, job.on_done), partial(counting, job.on_error)
        self._later(self._editor, partial(self._count_readers, +1))
        self.photo_worker.submit(job)

    def _count_readers(self, change: int) -> None:
        self._readers += change
        if not self._readers:
            self._arrivals += 1
            self._later(self._predictor, self._refresh)
            self._later(self._predictor, self._listener.on_jobs)

    def _features_arrived(self, device: Device) -> None:
        self.device = device
        self._arrivals += 1
        self._listener.on_jobs()
        self._later(self._predictor, self._refresh)

    def _edited(self) -> None:
        self._publish(snapshot=self._project.snapshot())
        self._later(self._predictor, self._refresh)
        self._later(self._editor, self._keep_copies)

    def _keep_copies(self, most: int | None = 100) -> None:
        """A few at a time, so that the next edit does not wait behind a bulk label."""
        if not self.read_only and keep_example_copies(self._project, most):
            self._later(self._editor, self._keep_copies)

    def _refresh(self) -> None:
        """Always works on the newest snapshot, so a queue of these costs one refit."""
        if self.device and not self._closing:
            store = FeatureStore(self.engine.backbone, self.device.precision)
            fit = self._live.refit(self.board.snapshot, store, self._arrivals, not self._readers)
            if fit is not self.board.fit:
                self._publish(fit=fit)

    def _publish(self, **changes: Any) -> None:
        with self._publishing:
            self.board = replace(self.board, **changes)
        self._listener.on_board()

    def _job_failed(self, error: GridlensError, retry: Retry = None) -> None:
        if not isinstance(error, Cancelled):
            self._listener.on_failure(error, retry)

    def _later(self, thread: ThreadPoolExecutor, work: Callable[[], None]) -> None:
        with self._publishing:
            if not self._closing:
                thread.submit(self._guarded, work)

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except GridlensError as error:
            self._listener.on_failure(error, None)
        except Exception as error:
            log.exception("Background work failed")
            self._listener.on_failure(GridlensError(f"Something went wrong: {error!r}"), None)
