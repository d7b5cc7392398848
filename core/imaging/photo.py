"""What is known about a photo without decoding it."""

import os
from pathlib import Path
from typing import NamedTuple


class Photo(NamedTuple):
    """A file, known by its content hash. Width and height are upright."""

    path: str
    hash: str
    bytes: int
    width: int
    height: int

    @property
    def name(self) -> str:
        return os.path.basename(self.path)  # noqa: PTH119

    @property
    def folder_name(self) -> str:
        return Path(self.path).parent.name

    def is_missing(self) -> bool:
        """A file of another size is another photo: memory cards reuse their paths."""
        return file_size(self.path) != self.bytes


def file_size(path: str | Path) -> int | None:
    try:
        return os.stat(path).st_size  # noqa: PTH116
    except OSError:
        return None
