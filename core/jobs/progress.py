"""How long work reports on itself and learns that it should stop."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

_ROWS_AT_ONCE = 2048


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


class Relay(Progress):
    """Passes notices on, and keeps inner steps from crowding out the progress around them."""

    def __init__(self, whole: Progress) -> None:
        self._whole = whole

    def notice(self, message: str) -> None:
        self._whole.notice(message)


class Share(Relay):
    """Shows a piece of work as one of `count` parts of `step`. Stop reaches it if `stoppable`."""

    def __init__(
        self, whole: Progress, step: str, number: int, count: int, stoppable: bool = False
    ) -> None:
        super().__init__(whole)
        self._step, self._stoppable = step, stoppable
        self._number, self._count = number, count

    def update(self, step: str, done: int = 0, total: int = 0) -> None:
        within = 1000 * done // max(total, 1)
        self._whole.update(self._step, 1000 * self._number + within, 1000 * self._count)
        self.stopping = self._stoppable and self._whole.stopping


def usable_cores() -> int:
    return os.process_cpu_count() or 1


class _Mapping:
    """Holds BLAS to one thread while any thread maps, since the cores are then all taken."""

    _lock, _count = threading.RLock(), 0
    _limit: Any = None
    _controller: tuple[int, Any] = 0, None

    def __enter__(self) -> None:
        from threadpoolctl import ThreadpoolController

        with self._lock:
            if not self._count:
                if self._controller[0] != len(sys.modules):  # an import may bring another BLAS
                    self._controller = len(sys.modules), ThreadpoolController()
                self._limit = self._controller[1].limit(limits=1, user_api="blas")
            self._count += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._count -= 1
            if not self._count:
                self._limit.restore_original_limits()


_mapping = _Mapping()


def map_ahead[In, Out](work: Callable[[In], Out], inputs: Iterable[In]) -> Iterator[Out]:
    """Map on every core, in order, running only a little ahead so that memory stays flat."""
    threads = min(usable_cores(), 16)
    pending: deque[Future[Out]] = deque()
    pool = ThreadPoolExecutor(threads)
    with _mapping:
        try:
            for value in inputs:
                pending.append(pool.submit(work, value))
                if len(pending) > 4 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def map_rows[Out](work: Callable[[slice], Out], count: int) -> Iterator[Out]:
    """Over `count` rows in parts that fit a core's cache. A few are not worth any threads."""
    parts = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, count, _ROWS_AT_ONCE)]
    return map_ahead(work, parts) if len(parts) > 2 else map(work, parts)
