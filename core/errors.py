"""Failures that a user can act on. Each message says what happened, to what, and what to do."""

import errno
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


class GridlensError(Exception):
    """A failure whose message is written for the user."""


class PhotoError(GridlensError):
    """A file cannot be used as a photo."""


class WeightsError(GridlensError):
    """A backbone's weights are missing or unusable."""


class DamagedProject(GridlensError):
    """A project cannot be read, and has a backup. Made with the message, its path and the date."""

    def __str__(self) -> str:
        return str(self.args[0])

    @property
    def path(self) -> Path:
        return Path(self.args[1])

    @property
    def backed_up(self) -> str:
        return str(self.args[2])


class GpuUnusable(GridlensError):
    """A GPU is present but cannot do the work; the CPU takes over."""


class TooFewExamples(GridlensError):
    """Episodes of that many shots cannot be drawn."""


class Diverged(GridlensError):
    """Training went wrong in a way that resuming would only repeat."""


class WorkerEnded(GridlensError):
    """The background process died under a job."""


class Cancelled(GridlensError):
    """The user stopped a job."""


def disk_full(path: Path) -> GridlensError:
    return GridlensError(
        f"The disk is full, so {path} could not be written. Free some space and try again."
    )


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Explain whatever stops `path` from being written."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise disk_full(path) from error
        raise GridlensError(
            f"{path} could not be written: {error.strerror or error}. "
            "Close any program that has it open, or choose another place."
        ) from error


def counted(number: int, noun: str) -> str:
    """'1 photo', '1,200 photos', '3 classes'."""
    plural = noun + "es" if noun.endswith(("s", "x")) else re.sub("y$", "ie", noun) + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """'“a”, “b”, “c” and 4 more'."""
    rest = f" and {len(names) - most:,} more" * (len(names) > most)
    return ", ".join(f"“{each}”" for each in names[:most]) + rest


def tallies(*counts: tuple[int, str]) -> str:
    """', 2 skipped, 1 relinked', without those that are 0."""
    return "".join(f", {count:,} {what}" for count, what in counts if count)
