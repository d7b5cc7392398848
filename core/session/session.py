"""One open project. No method blocks: results come back through the listener."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from ..assist.guidance import too_alike
from ..chosen import Chosen
from ..engines import DEFAULT_ENGINE, ENGINES
from ..engines.contract import Engine
from ..errors import Cancelled, GridlensError, WeightsError, counted
from ..evaluation.confusion import Confusion
from ..evaluation.similarity_map import SimilarityMap
from ..exchange.tables import predictions_table, save_table
from ..features.pipeline import FeatureStore
from ..features.runtime import Device
from ..importing import Batch, Importer, ImportPlan, keep_example_copies
from ..jobs.worker import Job, Worker
from ..logs import log_unexpected
from ..predictions import Status
from ..project import captures, edits, runs
from ..project.relink import find_moved
from ..project.store import Project
from ..training import running
from . import tasks
from .assessment import Assessment
from .board import Board
from .curating import Curating
from .exports import Exports
from .finding import Finding
from .listener import Listener, Retry
from .live import LiveModel
from .studying import Studying
from .training import Training

Arguments = ParamSpec("Arguments")

_IMPORT, _CHECK = "Add photos", "Analyse photos"


class Session:
    """Edits commit in order on one thread and predictions refresh on another.

    One worker reads photos. Others train and take slower jobs, so new photos never wait for them.
    """

    def __init__(self, project: Project, listener: Listener) -> None:
        self.path, self.read_only = project.path, project.read_only
        self.device: Device | None = None
        self._project, self._listener = project, listener
        self._live = LiveModel(self._active_model())
        self.board = Board(
            project.snapshot(), runs=runs.all_runs(project), active_id=self._live.chosen.run_id
        )
        self._precisions: dict[str, str] = {}
        self._arrivals, self._readers = 0, 0
        self._closing = False
        self._publishing = threading.Lock()
        self._editor = ThreadPoolExecutor(1, "editor")
        self._predictor = ThreadPoolExecutor(1, "predictor")
        self.photo_worker = Worker(listener.on_jobs)
        self.slow_worker = Worker(listener.on_jobs, idle_seconds=20)
        on_editor = partial(self._later, self._editor)
        self.training = Training(project, listener, on_editor, self._runs_changed)
        self.studying = Studying(
            self.path, self.slow_worker, self.training.worker, listener.on_notice
        )
        self.finding, self.exports = Finding(self, listener, self._read), Exports(self, listener)
        self.curating = Curating(self, project, listener)
        self._workers = (
            self.curating.worker,
            self.photo_worker,
            self.finding.worker,
            self.slow_worker,
            self.training.worker,
        )
        on_editor(lambda: self._publish(captures=captures.stored(project)))
        self._start_engine()
        if not self.read_only:
            self.training.resume_interrupted(self.board.runs)

    @property
    def engine(self) -> Engine:
        return self._live.chosen.engine

    @property
    def jobs(self) -> list[Job]:
        return [job for worker in self._workers for job in worker.jobs]

    @property
    def is_importing(self) -> bool:
        return any(job.title == _IMPORT for job in self.jobs)

    @property
    def is_reading(self) -> bool:
        """Whether more features may be on their way."""
        return self._readers > 0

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
            if runs.active_id(self._project) != self._live.chosen.run_id:  # a class pack's
                self._runs_changed()
            elif self.board.snapshot.items is not before:
                self.check_photos()

        self._later(self._editor, apply)

    def after_edits(self, work: Callable[[], object]) -> None:
        self._later(self._editor, work)

    def require_editable(self) -> None:
        self._project.require_editable()

    def import_photos(self, plan: ImportPlan) -> None:
        self._later(self._editor, partial(self._start_import, plan))

    def install_weights(self, source: Path, then: Retry = None) -> None:
        """Take weights from a folder, and go on with whatever was waiting for them."""

        def done(names: str) -> None:
            self._listener.on_notice(f"Installed the weights of {names}.")
            (then or self._start_engine)()

        failed = partial(self._job_failed, retry=then or self.prepare_model)
        self.slow_worker.submit(
            Job("Install weights", partial(tasks.install, source), done, failed)
        )

    def prepare_model(self) -> None:
        """Download the weights unless they are here, and analyse the photos."""

        def failed(error: GridlensError) -> None:
            if isinstance(error, Cancelled):
                error = WeightsError("Photos get no predictions until the model is set up.")
            self._listener.on_failure(error, self.prepare_model)

        task = partial(tasks.prepare, self.engine.backbone)
        self.slow_worker.submit(
            Job("Set up the model", task, lambda _: self.check_photos(), failed, heavy=True)
        )

    def check_photos(self) -> None:
        """Look for missing files, and analyse every photo that has no features yet."""

        def keep(fresh: captures.Captures) -> None:
            self._publish(captures={**self.board.captures, **fresh})
            captures.keep(self._project, fresh)

        def done(result: tuple[frozenset[int], captures.Captures] | None) -> None:
            if result is None:
                return
            self._publish(missing=result[0])
            if result[1]:
                self._later(self._editor, partial(keep, result[1]))
            self._later(self._editor, self._keep_copies)

        def failed(error: GridlensError) -> None:
            if isinstance(error, Cancelled):
                error = GridlensError("Analysis stopped, so some photos have no prediction.")
            self._listener.on_failure(error, self.check_photos)

        task = partial(tasks.check_project, self.path, self.engine.backbone)
        for waiting in self.photo_worker.jobs[1:]:  # this one does their work too
            if waiting.title == _CHECK:
                waiting.task = tasks.nothing
        self._read(Job(_CHECK, task, done, failed, self._features_arrived))

    def relink(self, folder: Path) -> None:
        def done(moved: dict[int, str]) -> None:
            left = max(self.board.missing_count - len(moved), 0)
            self.edit(edits.relink, moved)
            self._listener.on_notice(
                f"Relinked {counted(len(moved), 'photo')}"
                + (f"; {left:,} not found in {folder}." if left else ".")
            )

        task = partial(find_moved, self.board.snapshot.frames, folder)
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

    def borrow_student(self, path: Path) -> None:
        self.slow_worker.submit(self.training.borrowing_job(path))

    def evaluate(
        self,
        board: Board,
        on_confusion: Callable[[Confusion], None],
        on_map: Callable[[SimilarityMap], None],
        on_error: Callable[[GridlensError], None],
    ) -> Job:
        """Score a current board. Raises at once if it has too few labels."""
        task = Assessment.of(board, self.path)
        job = Job("Evaluate", task, on_map, on_error, on_confusion, self._listener.on_notice)
        return self.slow_worker.submit(job)

    def _active_model(self) -> Chosen:
        try:
            return running.chosen_model(self._project)
        except GridlensError as error:  # the project must still open
            self._listener.on_failure(GridlensError(f"{error} Instant is in use now."), None)
            with suppress(GridlensError):
                running.activate(self._project, 0)
            return Chosen(ENGINES[DEFAULT_ENGINE])

    def _start_engine(self) -> None:
        if not tasks.is_prepared(self.engine.backbone):
            self.prepare_model()
        self.check_photos()

    def _runs_changed(self) -> None:
        found = runs.all_runs(self._project)
        if runs.active_id(self._project) == self._live.chosen.run_id:
            self._publish(runs=found)
            return
        self._live = LiveModel(self._active_model())
        self._publish(runs=found, active_id=self._live.chosen.run_id, fit=None)
        self._start_engine()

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

        def arrived(part: tasks.Arrival | Batch) -> None:
            if isinstance(part, tasks.Arrival):
                self._features_arrived(part)
            else:
                self._later(self._editor, partial(commit, part))

        def finish() -> None:
            self.check_photos()
            if not importer.undone and not broken.is_set():
                importer.finish()
                if plan.tables:
                    self._edited()
                self._listener.on_import(importer.report)

        def failed(error: GridlensError) -> None:
            importer.report.stopped = True
            self._later(self._editor, finish)
            self._job_failed(error, partial(self.import_photos, plan))

        task = partial(tasks.import_photos, plan, self.engine.backbone)
        job = Job(_IMPORT, task, lambda _: self._later(self._editor, finish), failed, arrived)
        self._read(job)

    def _read(self, job: Job, worker: Worker | None = None) -> None:
        """Queue a job that adds features. The pool settles when the last such job has ended."""

        def counting(callback: Callable[[Any], None], outcome: object) -> None:
            callback(outcome)
            self._later(self._editor, partial(self._count_readers, -1))

        job.on_done, job.on_error = partial(counting, job.on_done), partial(counting, job.on_error)
        self._later(self._editor, partial(self._count_readers, +1))
        (worker or self.photo_worker).submit(job)

    def _count_readers(self, change: int) -> None:
        self._readers += change
        if not self._readers:
            self._arrivals += 1
            self._later(self._predictor, self._refresh)
            self._later(self._predictor, self._listener.on_jobs)
            self._later(self._predictor, self.board.snapshot.items.prepare_for_search)

    def _features_arrived(self, arrival: tasks.Arrival) -> None:
        self.device, self._precisions[arrival.key] = arrival.device, arrival.device.precision
        self._arrivals += 1
        self._listener.on_jobs()
        self._later(self._predictor, self._refresh)

    def _edited(self) -> None:
        self._publish(snapshot=self._project.snapshot())
        self._later(self._predictor, self._refresh)
        self._later(self._editor, self._keep_copies)
        self._later(self._editor, self._project.back_up)

    def _keep_copies(self, most: int | None = 100) -> None:
        """A few at a time, so that the next edit does not wait behind a bulk label."""
        if not self.read_only and keep_example_copies(self._project, most):
            self._later(self._editor, self._keep_copies)

    def _refresh(self) -> None:
        """Always works on the newest snapshot, so a queue of these costs one refit."""
        live = self._live
        backbone = live.chosen.engine.backbone
        if (precision := self._precisions.get(backbone.key)) and not self._closing:
            store = FeatureStore(backbone, precision)
            fit = live.refit(self.board.snapshot, store, self._arrivals, not self._readers)
            if fit is not self.board.fit and live is self._live:
                self._publish(fit=fit)
                if fit and (alike := too_alike(fit)) != self.board.too_alike:
                    self._publish(too_alike=alike)

    def _publish(self, **changes: Any) -> None:
        with self._publishing:
            self.board = board = replace(self.board, **changes)
        _ = board.review.is_finding, board.confidence  # here, and not on the window's thread
        self._listener.on_board()

    def _job_failed(self, error: GridlensError, retry: Retry = None) -> None:
        if not isinstance(error, Cancelled):
            self._listener.on_failure(error, retry)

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
