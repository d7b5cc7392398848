"""How long work reports on itself and learns that it should stop."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

In = TypeVar("In")
Out = TypeVar("Out")


class Progress:
    """Reports nothing; subclasses show progress, and may raise `Cancelled` from `update`."""

    stopping = False  # training then ends early, and keeps its best so far

    def update(self, step: str, done: int = 0, total: int = 0) -> None:
        """`done` of `total` units of `step` are finished. A total of 0 means not known."""

    def notice(self, message: str) -> None:
        """Something the user should know that does not stop the work."""

    def deliver(self, part: object) -> None:
        """A partial result, such as the curves so far."""


SILENT = Progress()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_ahead(work: Callable[[In], Out], inputs: Iterable[In]) -> Iterator[Out]:
    """Map on every core, in order, running only a little ahead so that memory stays flat."""
    threads = min(usable_cores(), 16)
    pending: deque[Future[Out]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for value in inputs:
            pending.append(pool.submit(work, value))
            if len(pending) > 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
