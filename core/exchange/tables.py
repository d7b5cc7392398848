"""Writing CSV files that are safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from ..folders import replacing
from ..predictions import Prediction
from .targets import check_target

type Table = Iterable[Sequence[object]]

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def predictions_table(predictions: Iterable[Prediction]) -> Table:
    yield Prediction._fields
    yield from predictions


def write_table(table: Table, out: TextIO) -> None:
    csv.writer(out).writerows([_cell(value) for value in row] for row in table)


def save_table(table: Table, path: Path, *, excel: bool = False) -> None:
    """`excel` adds the byte-order mark that Excel needs to read UTF-8, and that scripts trip on."""
    check_target(path, ".csv")
    encoding = "utf-8-sig" if excel else "utf-8"
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as out,
    ):
        write_table(table, out)


def unguarded(text: str) -> str:
    """Undoes what keeps a cell from being run."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cell(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"  # a spreadsheet would run it
    return round(value, 4) if isinstance(value, float) else value
