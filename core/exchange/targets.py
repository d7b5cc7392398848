"""Where exports go: never over what a user cannot get back, nor where a name would lead."""

import os
import re
from collections import Counter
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


def safe_name(text: str) -> str:
    """One file name that any system takes, and that is not hidden."""
    from pathvalidate import sanitize_filename

    return re.sub(r"^\.|^$", "_", sanitize_filename(text, replacement_text="_", max_len=180))


class Names:
    """Hands out paths that differ even where letter case does not count."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._numbers = Counter[str]()

    def unused(self, wanted: Path, *, whole: bool = False) -> Path:
        """Numbered if it is taken. A folder's name is `whole`: it has no suffix."""
        stem, suffix = (wanted.name, "") if whole else (wanted.stem, wanted.suffix)
        path, name = wanted, str(wanted).casefold()
        while str(path).casefold() in self._taken:
            self._numbers[name] += 1
            path = wanted.with_name(f"{stem} {self._numbers[name] + 1}{suffix}")
        self._taken.add(str(path).casefold())
        return path
