"""Getting an open project's photos and their features in: importing, checking and relinking."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import Cancelled, GridlensError, WeightsError, counted
from ..features.runtime import Device
from ..importing import Batch, Importer, ImportPlan
from ..jobs.memory import release_memory
from ..jobs.worker import Job, Worker
from ..project import captures, photo_edits
from ..project.relink import find_moved
from ..project.store import Project
from . import tasks
from .listener import Listener, Retry, tell_failure

if TYPE_CHECKING:
    from .session import Session

_IMPORT, _CHECK = "Add photos", "Analyse photos"


class Intake:
    """`arrivals` rises whenever the cache may have gained features. `precisions` is by backbone."""

    def __init__(self, session: Session, project: Project, listener: Listener) -> None:
        self._session, self._project, self._listener = session, project, listener
        self._failed = partial(tell_failure, listener)
        self.worker = Worker(listener.on_jobs)
        self.device: Device | None = None
        self.precisions: dict[str, str] = {}
        self.arrivals, self._readers = 0, 0

    @property
    def is_importing(self) -> bool:
        return any(job.title == _IMPORT for job in self.worker.jobs)

    @property
    def is_reading(self) -> bool:
        """Whether more features may be on their way."""
        return self._readers > 0

    def start_engine(self) -> None:
        if not tasks.is_prepared(self._session.engine.backbone):
            self.prepare_model()
        self.check_photos()

    def import_photos(self, plan: ImportPlan) -> None:
        self._session.after_edits(partial(self._start_import, plan))

    def install_weights(self, source: Path, then: Retry = None) -> None:
        """Take weights from a folder, and go on with whatever was waiting for them."""

        def done(names: str) -> None:
            self._listener.on_notice(f"Installed the weights of {names}.")
            (then or self.start_engine)()

        failed = partial(self._failed, retry=then or self.prepare_model)
        self._session.slow_worker.submit(
            Job("Install weights", partial(tasks.install, source), done, failed)
        )

    def prepare_model(self) -> None:
        """Download the weights unless they are here, and analyse the photos."""

        def failed(error: GridlensError) -> None:
            if isinstance(error, Cancelled):
                error = WeightsError("Photos get no predictions until the model is set up.")
            self._listener.on_failure(error, self.prepare_model)

        task = partial(tasks.prepare, self._session.engine.backbone)
        self._session.slow_worker.submit(
            Job("Set up the model", task, lambda _: self.check_photos(), failed, heavy=True)
        )

    def check_photos(self) -> None:
        """Look for missing files, and analyse every photo that has no features yet."""

        def keep(fresh: captures.Captures) -> None:
            self._session.publish(captures={**self._session.board.captures, **fresh})
            captures.keep(self._project, fresh)

        def done(result: tuple[frozenset[int], captures.Captures] | None) -> None:
            if result is None:
                return
            self._session.publish(missing=result[0])
            if result[1]:
                self._session.after_edits(partial(keep, result[1]))
            self._session.after_edits(self._session.keep_copies)

        def failed(error: GridlensError) -> None:
            if isinstance(error, Cancelled):
                error = GridlensError("Analysis stopped, so some photos have no prediction.")
            self._listener.on_failure(error, self.check_photos)

        task = partial(tasks.check_project, self._session.path, self._session.engine.backbone)
        for waiting in self.worker.jobs[1:]:  # this one does their work too
            if waiting.title == _CHECK:
                waiting.task = tasks.nothing
        self.read(Job(_CHECK, task, done, failed, self._features_arrived))

    def relink(self, folder: Path) -> None:
        def done(moved: dict[int, str]) -> None:
            left = max(self._session.board.missing_count - len(moved), 0)
            self._session.edit(photo_edits.relink, moved)
            self._listener.on_notice(
                f"Relinked {counted(len(moved), 'photo')}"
                + (f"; {left:,} not found in {folder}." if left else ".")
            )

        task = partial(find_moved, self._session.board.snapshot.frames, folder)
        self._session.slow_worker.submit(Job("Relink photos", task, done, self._failed))

    def _start_import(self, plan: ImportPlan) -> None:
        importer, broken = Importer(self._project, plan), threading.Event()
        self._session.edited()

        def commit(batch: Batch) -> None:
            if importer.undone or broken.is_set():
                job.cancel()
                return
            broken.set()  # stays set if the commit fails
            importer.commit(batch)
            broken.clear()
            self.arrivals += 1
            self._session.edited()

        def arrived(part: tasks.Arrival | Batch) -> None:
            if isinstance(part, tasks.Arrival):
                self._features_arrived(part)
            else:
                self._session.after_edits(partial(commit, part))

        def finish() -> None:
            self.check_photos()
            if not importer.undone and not broken.is_set():
                importer.finish()
                if plan.tables:
                    self._session.edited()
                self._listener.on_import(importer.report)

        def failed(error: GridlensError) -> None:
            importer.report.stopped = True
            self._session.after_edits(finish)
            self._failed(error, partial(self.import_photos, plan))

        task = partial(tasks.import_photos, plan, self._session.engine.backbone)
        job = Job(_IMPORT, task, lambda _: self._session.after_edits(finish), failed, arrived)
        self.read(job)

    def read(self, job: Job, worker: Worker | None = None) -> None:
        """Queue a job that adds features. The pool settles when the last such job has ended."""

        def counting(callback: Callable[[Any], None], outcome: object) -> None:
            callback(outcome)
            self._session.after_edits(partial(self._count_readers, -1))

        job.on_done, job.on_error = partial(counting, job.on_done), partial(counting, job.on_error)
        self._session.after_edits(partial(self._count_readers, +1))
        (worker or self.worker).submit(job)

    def _count_readers(self, change: int) -> None:
        self._readers += change
        if not self._readers:
            self.arrivals += 1
            self._session.refresh_later()
            self._session.after_refresh(self._listener.on_jobs)
            self._session.after_refresh(self._session.board.snapshot.items.prepare_for_search)
            self._session.after_refresh(release_memory)

    def _features_arrived(self, arrival: tasks.Arrival) -> None:
        self.device, self.precisions[arrival.key] = arrival.device, arrival.device.precision
        self.arrivals += 1
        self._listener.on_jobs()
        self._session.refresh_later()
