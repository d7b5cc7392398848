"""The log of unexpected errors, and of crashes that Python cannot catch."""

import faulthandler
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from logging.handlers import RotatingFileHandler
from pathlib import Path

from .errors import GridlensError
from .folders import log_folder

_KILLED_SECONDS = 30 * 24 * 3600


@cache
def start_log(folder: Path) -> None:
    handler = RotatingFileHandler(
        folder / "gridlens.log", "a", 10**6, 2, "utf-8", delay=True, errors="backslashreplace"
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)


def log_unexpected(error: BaseException) -> str:
    """Returns what to tell the user."""
    where = ""
    with suppress(GridlensError):
        start_log(log_folder())
        where = f" The details are in {log_folder() / 'gridlens.log'}."
    logging.getLogger(__name__).error("Unexpected error", exc_info=error)
    return f"Something went wrong: {error!r}. What was saved is kept.{where}"


@contextmanager
def recording_crashes() -> Iterator[bool]:
    """Yields whether an earlier process has crashed since this was last asked."""
    crashed = False
    for earlier in log_folder().glob("running-*.txt"):
        with suppress(OSError):
            if earlier.stat().st_size:
                earlier.replace(earlier.with_name(earlier.name.replace("running", "crash")))
                crashed = True
            elif time.time() - earlier.stat().st_mtime > _KILLED_SECONDS:
                earlier.unlink()
    path = log_folder() / f"running-{os.getpid()}.txt"
    with path.open("w") as record:
        faulthandler.enable(record)
        try:
            yield crashed
        finally:
            faulthandler.disable()
    with suppress(OSError):
        path.unlink()
