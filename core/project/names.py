"""How the names and notes that people type are cleaned and compared."""

import unicodedata
from collections.abc import Iterable, Sequence

from ..errors import GridlensError
from .snapshot import Class

MAX_NAME_LENGTH = 120
MAX_NOTE_LENGTH = 2000


def one_line(text: str) -> str:
    """Names that look alike are stored alike: macOS writes 'é' in folder names as two letters."""
    visible = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def clean_name(name: str) -> str:
    if not (cleaned := one_line(name)):
        raise GridlensError("A class needs a name.")
    if len(cleaned) > MAX_NAME_LENGTH:
        raise GridlensError(
            f"“{cleaned[:30]}…” is too long for a class name. "
            f"Use at most {MAX_NAME_LENGTH} characters."
        )
    return cleaned


def class_named(classes: Iterable[Class], name: str) -> Class | None:
    """Letter case does not tell classes apart."""
    wanted = clean_name(name).casefold()
    return next((each for each in classes if each.name.casefold() == wanted), None)


def free_name(classes: Sequence[Class], name: str) -> str:
    numbered = (f"{name[: MAX_NAME_LENGTH - 5]} {n}" for n in range(2, len(classes) + 3))
    return next(each for each in numbered if not class_named(classes, each))
