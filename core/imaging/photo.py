"""What is known about a photo without decoding it."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..errors import PhotoError
from .decode import content_hash, read_file

MISSING, REPLACED = "file missing", "file replaced by another photo"
CHANGED = "the file has changed since it was added"

Data = bytes  # which a field of `Photo` hides


class Photo(NamedTuple):
    """A file, known by its content hash. Width and height are upright."""

    path: str
    hash: str
    bytes: int
    width: int
    height: int
    modified: int = 0  # the file's time in nanoseconds, when it was last known to be this photo

    @property
    def name(self) -> str:
        return os.path.basename(self.path)  # noqa: PTH119

    @property
    def folder_name(self) -> str:
        return Path(self.path).parent.name

    def read(self) -> Data:
        """Raises `PhotoError` rather than give some other photo."""
        data = read_file(Path(self.path))
        if content_hash(data) != self.hash:
            raise PhotoError(CHANGED)
        return data

    def problem(self) -> str:
        """Empty while the file is still this photo. Memory cards reuse their paths."""
        size, modified = file_stamp(self.path)
        if size < 0:
            return MISSING
        with suppress(PhotoError):
            if size == self.bytes and (
                modified == self.modified or _hash_as_of(self.path, modified) == self.hash
            ):
                return ""
        return REPLACED


@lru_cache(200_000)
def _hash_as_of(path: str, modified: int) -> str:
    """A copied flight has new file times, and would be read whole at every check."""
    return content_hash(read_file(Path(path)))


def file_stamp(path: str | Path) -> tuple[int, int]:
    """Size and time of change; the size is -1 where there is no such file."""
    try:
        facts = os.stat(path)  # noqa: PTH116
    except OSError:
        return -1, 0
    return facts.st_size, facts.st_mtime_ns


def file_hash(path: str | Path) -> str:
    """Empty where the file cannot be read."""
    try:
        return content_hash(read_file(Path(path)))
    except PhotoError:
        return ""
