"""How a session tells its window what has happened."""

from collections.abc import Callable
from typing import Protocol

from ..errors import Cancelled, GridlensError
from ..importing import ImportReport
from ..project.runs import Run

type Retry = Callable[[], None] | None


class Listener(Protocol):
    """Called from background threads."""

    def on_board(self) -> None: ...

    def on_jobs(self) -> None: ...

    def on_import(self, report: ImportReport) -> None: ...

    def on_trained(self, run: Run) -> None: ...

    def on_notice(self, message: str) -> None: ...

    def on_failure(self, error: GridlensError, retry: Retry) -> None: ...


def tell_failure(listener: Listener, error: GridlensError, retry: Retry = None) -> None:
    """A job that the user cancelled has not failed."""
    if not isinstance(error, Cancelled):
        listener.on_failure(error, retry)
