"""Finding the classes in a class list, however it is laid out."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import GridlensError
from ..project import class_edits
from ..project.names import MAX_NOTE_LENGTH, clean_name, one_line
from ..project.snapshot import MAX_GOAL, SEVERITIES
from .headings import (
    BLANKS,
    DESCRIPTION,
    LABEL,
    LOOKED_AT,
    Rows,
    WrongTable,
    below,
    find,
    key,
    photo_columns,
)
from .spreadsheets import read_sheets

_TARGET = "(target|goal|wanted)(count|photos|images|examples)?"


class ClassRow(NamedTuple):
    name: str
    description: str = ""
    target: int = 0
    severity: int = 0


def read_classes(path: Path, *, headed: bool = False) -> list[ClassRow]:
    """A name a line will do, unless it must be `headed`."""
    sheets = read_sheets(path)
    for sheet in sheets:
        top, has_photos = list(islice(sheet.rows.items(), LOOKED_AT)), bool(photo_columns(sheet))
        for number, row in top:
            # Further down a bare list, “label” is a class like any other.
            if number > top[0][0] and sum(map(bool, row)) < 2:
                continue
            names = [*find(row, LABEL), *find(row, "name")]
            others = [find(row, each) for each in (DESCRIPTION, _TARGET, "severity")]
            if (names or (others[0] and not headed)) and (not has_photos or others[0]):
                rows = below(sheet, number, row)
                rest = [n for n in _worded(rows) if not any(n in each for each in others)]
                # Of “class” and “name”, the first may be a number.
                return _classes(
                    path, rows, ([n for n in names if n in rest] or names or rest)[:1], *others
                )
    if headed or photo_columns(sheets[0]):
        raise WrongTable(f"{path} is no class list. Head the column of names “class”.")
    used = _worded(sheets[0].rows) or [0]
    return _classes(path, sheets[0].rows, used[:1], used[1:2], [], [])


def _worded(rows: Rows) -> list[int]:
    """The columns that hold more than numbers."""
    columns = enumerate(zip(*rows.values(), strict=True))
    return [n for n, cells in columns if any(each and not each.isdecimal() for each in cells)]


def _classes(path: Path, rows: Rows, *columns: list[int]) -> list[ClassRow]:
    found: dict[str, ClassRow] = {}
    for number, row in rows.items():
        name, description, target, severity = (row[each[0]] if each else "" for each in columns)
        try:
            if name and (description or key(name) not in ("total", "sum")):
                new = _class_row(name, description, target, severity.lower())
                if found.setdefault(new.name.casefold(), new)[1:] != new[1:]:
                    raise GridlensError(f"“{name}” is listed twice, and differently.")
        except GridlensError as error:
            raise GridlensError(f"{path}, line {number}: {error}") from error
        if len(found) > class_edits.MAX_CLASSES:
            raise class_edits.too_many_classes()
    if not found:
        raise GridlensError(f"{path} lists no classes.")
    return list(found.values())


def _class_row(name: str, description: str, target: str, severity: str) -> ClassRow:
    count = 0.0 if target.lower() in BLANKS else -1.0
    with suppress(ValueError):
        count = count and float(re.sub(r"[\s.,'’](?=\d{3}\b)", "", target).replace(",", "."))
    if not (count.is_integer() and 0 <= count <= MAX_GOAL):
        raise GridlensError(f"the target “{target}” is no whole number up to {MAX_GOAL:,}.")
    if len(description) > MAX_NOTE_LENGTH:
        raise GridlensError(f"a description takes at most {MAX_NOTE_LENGTH:,} characters.")
    if severity not in (*SEVERITIES, "none", *BLANKS):
        raise GridlensError(f"the severity “{severity}” is none of {', '.join(SEVERITIES[1:])}.")
    level = SEVERITIES.index(severity) if severity in SEVERITIES else 0
    return ClassRow(clean_name(name), one_line(description), int(count), level)
