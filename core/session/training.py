"""A session's runs: queued in a worker of their own, and recorded on the editor thread."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..errors import Cancelled, GridlensError, WorkerEnded
from ..jobs.worker import Job, Worker
from ..project import runs
from ..project.runs import Kind, Run, State
from ..project.store import Project
from ..training import TRAINERS, running
from ..training.contract import Outcome, Settings
from ..training.distil.borrowing import read_student
from .listener import Listener, tell_failure

_CRASH_RETRIES = 2


class Training:
    """`jobs` and `reports` are by run id, for the runs that are queued or under way."""

    def __init__(
        self,
        project: Project,
        listener: Listener,
        on_editor: Callable[[Callable[[], None]], None],
        on_change: Callable[[], None],
    ) -> None:
        """`on_change` is called on the editor thread, after the runs or the model have changed."""
        self._project, self._listener = project, listener
        self._on_editor, self._on_change = on_editor, on_change
        self.worker = Worker(listener.on_jobs, politeness=10)
        self.jobs: dict[int, Job] = {}
        self.reports: dict[int, Settings] = {}
        self._use_when_done = 0

    def resume_interrupted(self, found: tuple[Run, ...]) -> None:
        for run in found:
            if run.state == State.UNFINISHED and run.engine in TRAINERS:
                self._listener.on_notice(f"Resuming {run.title.lower()}, which was interrupted.")
                self._queue(run)

    def start(self, engine: str, kind: Kind, given: Settings) -> None:
        self._record(lambda project: self._queue(running.begin(project, engine, kind, given)))

    def put_to_work(self, engine: str) -> None:
        """Make an engine predict with its default settings, training it first if need be."""

        def choose(project: Project) -> None:
            self._use_when_done = 0
            if engine not in TRAINERS:
                running.activate(project, 0)
            elif (run := running.default_run(project, engine)) and run.has_model:
                running.activate(project, run.id)
            else:
                run = run or running.begin(project, engine, "train", {})
                self._use_when_done = run.id
                self._listener.on_notice(f"{run.title} trains it, and then makes the predictions.")
                if run.id not in self.jobs:
                    self._queue(run)

        self._record(choose)

    def resume(self, run: Run) -> None:
        def again(project: Project) -> None:
            if run.id not in self.jobs and running.can_resume(runs.run_numbered(project, run.id)):
                self._queue(runs.conclude(project, run, State.UNFINISHED, {}))

        self._record(again)

    def stop(self, run: Run) -> None:
        if job := self.jobs.get(run.id):
            job.stopping = True

    def discard(self, run: Run) -> None:
        """Cancel it if it is under way, and forget it."""
        if job := self.jobs.get(run.id):
            job.cancel()
        self._record(partial(running.discard, run=run))

    def activate(self, run_id: int) -> None:
        self._use_when_done = 0
        self._record(partial(running.activate, run_id=run_id))

    def adopt(self, sweep: Run) -> None:
        self._record(partial(running.adopt, sweep=sweep))

    def borrow(self, path: Path, worker: Worker) -> None:
        """On another `worker`, so that it waits for no run."""

        def done(student: Outcome) -> None:
            self._record(lambda p: running.activate(p, running.borrow(p, path, student).id))

        failed = partial(tell_failure, self._listener)
        worker.submit(
            Job("Import a student", partial(read_student, path), done, failed, heavy=True)
        )

    def _queue(self, run: Run, crashes: int = 0) -> None:
        def grown(report: Settings) -> None:
            self.reports[run.id] = report
            self._listener.on_jobs()

        def ended(result: Outcome | GridlensError) -> None:
            self._record(partial(self._settle, run, crashes, result))

        task = partial(running.work, self._project.path, run, crashes)
        job = Job(run.title, task, ended, ended, grown, self._listener.on_notice, heavy=True)
        job.precious = True
        self.jobs[run.id] = job
        self.worker.submit(job)

    def _settle(
        self, run: Run, crashes: int, result: Outcome | GridlensError, project: Project
    ) -> None:
        job, report = self.jobs.pop(run.id), self.reports.pop(run.id, {})
        if job.cancelled_at or isinstance(result, Cancelled):
            running.discard(project, run)
        elif isinstance(result, Outcome):
            run = running.conclude(project, run, result)
            if run.id == self._use_when_done:
                running.activate(project, run.id)
            self._listener.on_trained(run)
        elif isinstance(result, WorkerEnded) and crashes < _CRASH_RETRIES:
            # Most often the system killed it for its memory, so it goes on with half the batch.
            self._listener.on_notice(f"{run.title} was cut off, and resumes from its checkpoint.")
            self._queue(run, crashes + 1)
        else:
            run = running.fail(project, run, result, report)
            retry = partial(self.resume, run) if running.can_resume(run) else None
            self._listener.on_failure(result, retry)

    def _record(self, change: Callable[[Project], object]) -> None:
        def apply() -> None:
            try:
                change(self._project)
            finally:
                self._on_change()

        self._on_editor(apply)
