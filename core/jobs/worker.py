"""A spawned process that runs jobs one at a time, so that a crash costs only the running job."""

import logging
import multiprocessing
import os
import pickle
import queue
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from ..errors import Cancelled, GridlensError, WorkerEnded
from .memory import release_memory
from .progress import Progress

_CANCEL_GRACE_SECONDS = 2.0
_REPORT_EVERY_SECONDS = 0.1
log = logging.getLogger(__name__)


class JobProgress(Progress):
    """The worker's side of a job: it reports, hands over partial results, and obeys Cancel."""

    def __init__(self, pipe: Connection) -> None:
        self.cancelled = False
        self._pipe = pipe
        self._sending = threading.Lock()
        self._step, self._reported = "", 0.0

    def update(self, step: str, done: int = 0, total: int = 0) -> None:
        if self.cancelled:
            raise Cancelled("Cancelled.")
        now = time.monotonic()
        if step != self._step or now - self._reported > _REPORT_EVERY_SECONDS:
            self._step, self._reported = step, now
            self.send("progress", (step, done, total))

    def notice(self, message: str) -> None:
        self.send("notice", message)

    def deliver(self, part: object) -> None:
        self.send("part", part)

    def send(self, kind: str, value: object) -> None:
        with self._sending:
            self._pipe.send((kind, value))


def _ignore(_: object) -> None:
    pass


@dataclass(eq=False)
class Job:
    """`task(progress)` runs in the worker and must pickle; the callbacks run in this process."""

    title: str
    task: Callable[[JobProgress], object]
    on_done: Callable[[Any], None] = _ignore
    on_error: Callable[[GridlensError], None] = _ignore
    on_part: Callable[[Any], None] = _ignore
    on_notice: Callable[[str], None] = _ignore
    heavy: bool = False  # ends its process afterwards, since imported libraries never unload
    precious: bool = False  # Cancel would throw away long work
    step: str = ""  # until the job first reports
    done: int = 0
    total: int = 0
    cancelled_at: float | None = None
    has_result: bool = False  # it stays listed until its callback has run and its process ended
    stopping: bool = False  # asks the task to finish early; unlike Cancel, it still gives a result
    _step_began: tuple[float, int] = field(default_factory=lambda: (time.monotonic(), 0))

    def cancel(self) -> None:
        self.cancelled_at = self.cancelled_at or time.monotonic()

    def advance(self, step: str, done: int, total: int) -> None:
        if step != self.step:
            self._step_began = time.monotonic(), done
        self.step, self.done, self.total = step, done, total

    @property
    def seconds_left(self) -> float | None:
        began, done_then = self._step_began
        elapsed = time.monotonic() - began
        if self.done <= done_then or elapsed < 1:
            return None
        return elapsed / (self.done - done_then) * (self.total - self.done)


class Worker:
    """A queue of jobs. The process starts on demand, and again after it dies."""

    def __init__(
        self, on_change: Callable[[], None], idle_seconds: float | None = None, politeness: int = 5
    ) -> None:
        """With `idle_seconds`, an unused process ends and gives its memory back.

        The higher its `politeness`, the sooner it gives way to the window and to other workers.
        """
        self._politeness = politeness
        self.jobs: list[Job] = []
        self._on_change = on_change
        self._idle_seconds = idle_seconds
        self._queue: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._child: tuple[BaseProcess, Connection] | None = None
        self._closing = False
        self._thread = threading.Thread(target=self._supervise, name="worker", daemon=True)
        self._thread.start()

    @property
    def pid(self) -> int | None:
        child = self._child
        return child[0].pid if child else None

    def submit(self, job: Job) -> Job:
        if not self._closing:
            self.jobs.append(job)
            self._queue.put(job)
            self._on_change()
        return job

    def close(self) -> None:
        self._closing = True
        self._queue.put(None)
        self._thread.join()

    def _supervise(self) -> None:
        while True:
            try:
                job = self._queue.get(timeout=self._idle_seconds)
            except queue.Empty:
                self._end_child()
                continue
            if job is None or self._closing:
                self._end_child()
                return
            try:
                result = self._run(job)
            except GridlensError as error:
                if not self._closing:
                    self._call(job.on_error, error)
            else:
                job.has_result = True
                self._call(job.on_done, result)
            if job.heavy:
                self._end_child()
            self.jobs.remove(job)
            self._on_change()

    @staticmethod
    def _call(callback: Callable[[Any], None], value: object) -> None:
        try:
            callback(value)
        except Exception:  # the queue must outlive a faulty listener
            log.exception("A job's callback failed")

    def _run(self, job: Job) -> object:
        if job.cancelled_at:
            raise Cancelled("Cancelled.")
        try:
            pipe = self._living_pipe()
            _send_task(pipe, job.task)
            told = ""
            while True:
                overdue = time.monotonic() - _CANCEL_GRACE_SECONDS
                if self._closing or (job.cancelled_at and job.cancelled_at < overdue):
                    self._end_child()
                    raise Cancelled("Cancelled.")
                order = "cancelled" if job.cancelled_at else "stopping" if job.stopping else ""
                if order != told:
                    pipe.send(told := order)
                if not pipe.poll(0.05):
                    continue
                match pipe.recv():
                    case "progress", (step, done, total):
                        job.advance(step, done, total)
                        self._on_change()
                    case "part", part:
                        self._call(job.on_part, part)
                    case "notice", message:
                        self._call(job.on_notice, message)
                    case "done", result:
                        return result
                    case "failed", error:
                        raise error
                    case "crashed", trace:
                        log.error("%s failed:\n%s", job.title, trace)
                        cause = trace.strip().splitlines()[-1]
                        raise GridlensError(f"“{job.title}” failed unexpectedly: {cause}")
        except (EOFError, OSError) as error:
            self._end_child()
            raise WorkerEnded(
                f"“{job.title}” stopped because the background process ended, perhaps for lack "
                "of memory. Your labels are safe. Close other programs and try again."
            ) from error

    def _living_pipe(self) -> Connection:
        if self._child is None or not self._child[0].is_alive():
            self._end_child()
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, self._politeness), daemon=True)
            process.start()
            theirs.close()
            self._child = process, ours
        return self._child[1]

    def _end_child(self) -> None:
        if self._child is not None:
            process, pipe = self._child
            self._child = None
            process.kill()  # safe at any moment: a worker never writes to a project
            process.join()
            pipe.close()


def _send_task(pipe: Connection, task: object) -> None:
    """Arrays go beside the pickle. Copying them into it would hold up every other thread."""
    arrays: list[pickle.PickleBuffer] = []
    pipe.send((pickle.dumps(task, 5, buffer_callback=arrays.append), len(arrays)))
    for each in arrays:
        pipe.send_bytes(each.raw())


def _receive_task(pipe: Connection, pickled: bytes, array_count: int) -> Any:
    return pickle.loads(pickled, buffers=[bytearray(pipe.recv_bytes()) for _ in range(array_count)])


def _serve(pipe: Connection, politeness: int) -> None:
    from tqdm import tqdm

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(AttributeError, OSError):
        os.nice(politeness)  # Windows has no nice()
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker would leak
    tasks: queue.SimpleQueue[tuple[Callable[[JobProgress], object], JobProgress]]
    tasks = queue.SimpleQueue()

    def listen() -> None:
        progress = JobProgress(pipe)
        try:
            while True:
                if isinstance(message := pipe.recv(), str):
                    setattr(progress, message, True)
                else:
                    progress = JobProgress(pipe)
                    tasks.put((_receive_task(pipe, *message), progress))
        finally:
            os._exit(0)  # the window is gone, and nothing may outlive it

    threading.Thread(target=listen, daemon=True).start()
    while True:
        task, progress = tasks.get()
        try:
            progress.send("done", task(progress))
        except GridlensError as error:
            progress.send("failed", error)
        except Exception:
            progress.send("crashed", traceback.format_exc())
        del task  # it may hold a project's worth of arrays
        release_memory()
