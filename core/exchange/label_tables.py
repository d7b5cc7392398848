"""Finding the labels in a table, and the classes in a class list, however they are laid out."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..errors import GridlensError, listed
from ..imaging.scan import PHOTO_SUFFIXES, Skipped
from ..project import edits
from ..project.snapshot import SEVERITIES, Split
from .spreadsheets import Sheet, read_sheets

_PICTURE = "(file|image|img|photo|picture|datei|bild|foto|fichier|archivo|imagen|文件|图片)"
_FILE = rf"(relative|full)?{_PICTURE}*(name|path|id|名)?s?"
_LABEL = (
    "(true|final|ground|human)?(label|class|categor(y|ies)|truth|klasse|kategorie|classe|categorie"
    "|etiquette|clase|categoria|etiqueta|类别|标签)(name)?(e?s)?"
)
_LOOSER_LABEL = "(label|class|category)id|(defect|fault|equipment)?(type)?|condition|tag|target"
_DESCRIPTION = "desc(ription|ripcion)?s?|definition|meaning|notes?|comments?|beschreibung|描述"
_TARGET = "(target|goal|wanted)(count|photos|images|examples)?"
_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "base"), Split.TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), Split.VALIDATION),
    **dict.fromkeys(("test", "testing", "novel"), Split.TEST),
}
_NO_LABEL = ("", "-", "–", "—", "?", "n/a", "#n/a", "null", "nan")
_PREDICTED = ("confident", "unsure", "unknown")
_LOOKED_AT = 60  # rows, for the header and for what a column holds


class LabelRow(NamedTuple):
    where: str
    photo: str
    name: str | None
    split: Split


class ClassRow(NamedTuple):
    name: str
    description: str = ""
    target: int = 0
    severity: int = 0


@dataclass
class LabelTable:
    path: Path
    rows: list[LabelRow] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    by_class: bool = False  # its splits are base, validation and novel


class WrongTable(GridlensError):
    """It lacks the columns of the kind of table that was asked for."""


def read_labels(path: Path, column: str | None = None) -> LabelTable:
    """From every sheet that names photos. `column` is the heading of the labels."""
    table, errors = LabelTable(path), []
    for sheet in read_sheets(path):
        try:
            _read_labels(sheet, column, table)
        except WrongTable as error:
            errors.append(error)
    if not table.rows:
        cause = f" {table.skipped[0].reason}." if table.skipped else ""
        raise errors[0] if errors and not cause else GridlensError(f"{path} has no labels.{cause}")
    return table


def _read_labels(sheet: Sheet, wanted: str | None, table: LabelTable) -> None:
    header, files, rows = _file_column(sheet, table.path)
    keys = [_key(each) for each in header]
    split, status, box = (
        _find(keys, e) for e in ("split|set|subset|partition", "status", "x(min)?")
    )
    split = [n for n in split if any(_key(row[n]) in _SPLIT_WORDS for row in rows.values())]
    others = [
        n for n in range(len(keys)) if n not in (files, *split) and any(r[n] for r in rows.values())
    ]
    one_hot = len(others) > 1 and all(r[n] in ("0", "1", "") for r in rows.values() for n in others)
    one_hot = one_hot and not (wanted or _find(keys, _LABEL)) and all(keys[n] for n in others)
    labels = -1 if one_hot else _label_column(header, others, wanted, table.path)
    for number, row in rows.items():
        where = f"{sheet.name}, row {number}" if sheet.name else f"line {number}"
        names = [header[n] for n in others if row[n] == "1"] if one_hot else [row[labels]]
        part = _key(row[split[0]]) if split else ""
        table.by_class |= part in ("base", "novel")
        try:
            if any(row[n].lower() in _PREDICTED for n in status) and "engine" in keys:
                raise GridlensError("it is a prediction. Set its status to confirmed to take it")
            if any(row[n] for n in box):
                raise GridlensError("it is about a box, not a whole photo")
            if not row[files]:
                raise GridlensError("it names no photo")
            number_of = _SPLIT_WORDS.get(part, Split.NONE)
            if part and not number_of:
                reason = f"{where}: only its label is taken, as “{row[split[0]]}” is no split"
                table.skipped.append(Skipped(table.path, reason))
            for name in names or [""]:
                given = None if name.lower() in _NO_LABEL else edits.clean_name(name)
                table.rows.append(LabelRow(where, row[files], given, number_of))
        except GridlensError as error:
            table.skipped.append(Skipped(table.path, f"{where}: {error}"))


def _file_column(sheet: Sheet, path: Path) -> tuple[list[str], int, dict[int, list[str]]]:
    """The headings, which may be blank, the column of the photos, and the rows below."""
    top = list(sheet.rows.items())[:_LOOKED_AT]
    width = len(top[0][1])
    counts = [sum(_is_photo(row[n]) for _, row in top) for n in range(width)]
    if columns := [n for n in range(width) if counts[n] > max(counts) / 2]:
        # Of a name and a path, the path says more.
        files = max(columns, key=lambda n: sum(len(row[n]) for _, row in top))
        first = next(number for number, row in top if _is_photo(row[files]))
        above = [(n, row) for n, row in top if n < first and sum(map(bool, row)) > 1]
        above = [each for each in above if _is_heading(each[1])] or above
        start, header = above[-1] if above else (first - 1, [""] * width)
        return header, files, _below(sheet, start, header)
    for number, row in top:
        keys = [_key(each) for each in row]
        # A bare “name” or “id” beside a description is a class's.
        named = [n for n in _find(keys, _FILE) if re.search(f"{_PICTURE}|path", keys[n])]
        bare = (
            _find(keys, "name|id") if _find(keys, _LABEL) and not _find(keys, _DESCRIPTION) else []
        )
        if (found := named or bare) and sum(map(bool, row)) > 1:
            return row, found[0], _below(sheet, number, row)
    raise WrongTable(
        f"{path} has no column of photos' file names. Head that column “file”, "
        "and the one with their classes “label”."
    )


def _label_column(header: list[str], others: list[int], wanted: str | None, path: Path) -> int:
    keys = [_key(each) for each in header]
    if wanted:
        if found := [n for n, key in enumerate(keys) if key == _key(wanted)]:
            return found[0]
        raise GridlensError(f"{path} has no column “{wanted}”. It has {listed(header, 12)}.")
    for pattern in (_LABEL, _LOOSER_LABEL):
        if found := [n for n in _find(keys, pattern) if n in others] or _find(keys, pattern):
            break
    else:
        found = others
    if len(found) == 1:
        return found[0]
    if not found:
        raise GridlensError(f"{path} names photos, but has no column with their classes.")
    names = listed([header[n] or f"column {n + 1}" for n in found], 6)
    raise GridlensError(
        f"In {path}, the labels could be in any of {names}. Head one column, and only one, “label”."
    )


def read_classes(path: Path, *, headed: bool = False) -> list[ClassRow]:
    """A name a line will do, unless it must be `headed`."""
    sheets = read_sheets(path)
    for sheet in sheets:
        for number, row in list(sheet.rows.items())[:_LOOKED_AT]:
            keys = [_key(each) for each in row]
            below = _below(sheet, number, row)
            if (names := _find(keys, _LABEL) or _find(keys, "name")) and not _has_photos(below):
                # Of “class” and “name”, the first may be a number.
                worded = [n for n in (*names, *_find(keys, "name")) if not _is_numbers(below, n)]
                columns = (_find(keys, each) for each in (_DESCRIPTION, _TARGET, "severity"))
                return _classes(path, below, (worded or names)[:1], *columns)
    rows = sheets[0].rows
    if headed or _has_photos(rows):
        raise WrongTable(f"{path} is no class list. Head the column of names “class”.")
    width = len(next(iter(rows.values())))
    used = [n for n in range(width) if any(row[n] for row in rows.values())]
    used = [n for n in used if not _is_numbers(rows, n)] or used
    return _classes(path, rows, used[:1], used[1:2], [], [])


def _classes(path: Path, rows: dict[int, list[str]], *columns: list[int]) -> list[ClassRow]:
    found: dict[str, ClassRow] = {}
    for number, row in rows.items():
        name, description, target, severity = (row[each[0]] if each else "" for each in columns)
        try:
            if name and (description or _key(name) not in ("total", "sum")):
                new = _class_row(name, description, target, severity.lower())
                if found.setdefault(new.name.casefold(), new)[1:] != new[1:]:
                    raise GridlensError(f"“{name}” is listed twice, and differently.")
        except GridlensError as error:
            raise GridlensError(f"{path}, line {number}: {error}") from error
    if not found:
        raise GridlensError(f"{path} lists no classes.")
    if len(found) > edits.MAX_CLASSES:
        raise edits.too_many_classes()
    return list(found.values())


def _class_row(name: str, description: str, target: str, severity: str) -> ClassRow:
    count = 0.0 if target.lower() in _NO_LABEL else -1.0
    with suppress(ValueError):
        count = count and float(re.sub(r"[\s.,'’](?=\d{3}\b)", "", target).replace(",", "."))
    if not (count.is_integer() and 0 <= count <= edits.MAX_GOAL):
        raise GridlensError(f"the target “{target}” is no whole number up to {edits.MAX_GOAL:,}.")
    if len(description) > edits.MAX_NOTE_LENGTH:
        raise GridlensError(f"a description takes at most {edits.MAX_NOTE_LENGTH:,} characters.")
    if severity not in (*SEVERITIES, "none", *_NO_LABEL):
        raise GridlensError(f"the severity “{severity}” is none of {', '.join(SEVERITIES[1:])}.")
    level = SEVERITIES.index(severity) if severity in SEVERITIES else 0
    return ClassRow(edits.clean_name(name), edits.one_line(description), int(count), level)


def _below(sheet: Sheet, start: int, header: list[str]) -> dict[int, list[str]]:
    """Tables that were pasted together repeat their header."""
    return {n: row for n, row in sheet.rows.items() if n > start and row != header}


def _is_heading(row: list[str]) -> bool:
    return bool(_find([_key(each) for each in row], f"{_FILE}|{_LABEL}"))


def _is_photo(cell: str) -> bool:
    return f".{cell.rpartition('.')[2]}".lower() in PHOTO_SUFFIXES and "." in cell


def _has_photos(rows: dict[int, list[str]]) -> bool:
    return any(all(map(_is_photo, cells)) for cells in _columns(rows))


def _columns(rows: dict[int, list[str]]) -> Iterator[Sequence[str]]:
    return zip(*list(rows.values())[-3:], strict=True)


def _is_numbers(rows: dict[int, list[str]], column: int) -> bool:
    return all(row[column].isdecimal() or not row[column] for row in rows.values())


def _find(keys: list[str], pattern: str) -> list[int]:
    return [number for number, key in enumerate(keys) if key and re.fullmatch(pattern, key)]


def _key(heading: str) -> str:
    """Without case, accents, spacing or a remark in brackets."""
    plain = re.sub(r"\(.*\)", "", unicodedata.normalize("NFKD", heading[:80]).casefold())
    return "".join(filter(str.isalnum, plain))
