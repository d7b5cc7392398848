"""Where exports go: never over what a user cannot get back, nor where a name would lead."""

import itertools
import os
import re
from pathlib import Path

from ..errors import GridlensError, writing
from ..folders import numbered_names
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


def unused(wanted: Path, taken: set[str], *, whole: bool = False) -> Path:
    """Numbered if it is among `taken`, which it joins. A folder's name is `whole`: no suffix."""
    folders = (wanted.with_name(f"{wanted.name} {number}") for number in itertools.count(2))
    names = itertools.chain([wanted], folders) if whole else numbered_names(wanted)
    path = next(each for each in names if str(each).casefold() not in taken)
    taken.add(str(path).casefold())
    return path
