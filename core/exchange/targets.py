"""The check that an export will not overwrite what a user cannot get back."""

import os
from pathlib import Path

from ..errors import GridlensError, writing
from ..imaging.scan import PHOTO_SUFFIXES
from ..project.store import SUFFIX


def check_target(path: Path, suffix: str) -> None:
    """`suffix` is what the message suggests."""
    with writing(path):
        if path.is_dir():
            raise GridlensError(f"{path} is a folder. Name a {suffix} file.")
        start = b""
        if path.is_file():
            with path.open("rb") as existing:
                start = existing.read(6)
    ending = Path(os.path.realpath(path)).suffix.lower()
    if start == b"SQLite" or ending in {SUFFIX, *PHOTO_SUFFIXES}:
        raise GridlensError(f"{path} is the name of a photo or a project. Name a {suffix} file.")
