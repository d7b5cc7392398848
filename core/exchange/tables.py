"""Writing CSV files that are safe to open in a spreadsheet."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from ..errors import GridlensError, writing
from ..folders import replacing
from ..imaging.scan import PHOTO_SUFFIXES
from ..predictions import Prediction
from ..project.store import SUFFIX

Table = Iterable[Sequence[object]]

_FORMULA = re.compile(r"[=+\-@\t\r]")


def predictions_table(predictions: Iterable[Prediction]) -> Table:
    yield Prediction._fields
    yield from predictions


def write_table(table: Table, out: TextIO) -> None:
    csv.writer(out).writerows([_cell(value) for value in row] for row in table)


def save_table(table: Table, path: Path, *, excel: bool = False) -> None:
    """`excel` adds the byte-order mark that Excel needs to read UTF-8, and that scripts trip on."""
    check_table_path(path)
    encoding = "utf-8-sig" if excel else "utf-8"
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as out,
    ):
        write_table(table, out)


def check_table_path(path: Path) -> None:
    with writing(path):
        if path.is_dir():
            raise GridlensError(f"{path} is a folder. Name a .csv file.")
        start = b""
        if path.is_file():
            with path.open("rb") as existing:
                start = existing.read(6)
    suffix = Path(os.path.realpath(path)).suffix.lower()
    if start == b"SQLite" or suffix in {SUFFIX, *PHOTO_SUFFIXES}:
        raise GridlensError(f"{path} is the name of a photo or a project. Name a .csv file.")


def _cell(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"  # a spreadsheet would run it
    return round(value, 4) if isinstance(value, float) else value
