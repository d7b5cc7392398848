"""Finding the labels in a table, however it is laid out. Doubt is reported, not guessed at."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..errors import GridlensError, listed
from ..imaging.scan import Skipped
from ..project.names import clean_name
from ..project.snapshot import Split
from .headings import (
    BLANKS,
    DESCRIPTION,
    FILE,
    LABEL,
    LOOKED_AT,
    Rows,
    WrongTable,
    below,
    find,
    is_photo,
    key,
    photo_columns,
)
from .spreadsheets import Sheet, read_sheets

_RIVAL_LABEL = r"(?!predicted).+(label|class)|(label|class)(\d+|new|old|corrected)"
_LOOSER_LABEL = (
    "(label|class|category)id|(defect|damage|fault|equipment)?(type)?|condition|tag|target"
)
_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "base"), Split.TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), Split.VALIDATION),
    **dict.fromkeys(("test", "testing", "novel"), Split.TEST),
}
_PREDICTED = ("confident", "unsure", "unknown")
_MANIFEST = {"path", "label", "split", "sha256", "group"}


class LabelRow(NamedTuple):
    """Only a manifest gives a `group`. It is named by the hash of its first picture."""

    where: str
    photo: str
    name: str | None
    split: Split
    group: str = ""


@dataclass
class LabelTable:
    """`guessed` is the heading of the labels, where it did not say so."""

    path: Path
    rows: list[LabelRow] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    by_class: bool = False  # its splits are base, validation and novel
    guessed: str = ""


class _Layout(NamedTuple):
    """The headings may be blank. `start` is their row."""

    sheet: Sheet
    start: int
    header: list[str]
    files: int
    rows: Rows


def read_labels(path: Path, column: str | None = None) -> LabelTable:
    """From every sheet that names photos. `column` is the heading of the labels."""
    table, sheets, errors = LabelTable(path), read_sheets(path), list[GridlensError]()
    layouts = [_layout(each, path) for each in sheets]
    if not any(layouts):
        raise WrongTable(
            f"{path} has no column of photos' file names. Head that column “file”, "
            "and the one with their classes “label”."
        )
    for sheet, layout in zip(sheets, layouts, strict=True):
        try:
            if layout:
                labels = _label_columns(layout, column, sum(map(bool, layouts)) == 1, table)
                _read_rows(layout, labels, table)
            elif len(sheet.rows) > 3:
                table.skipped.append(Skipped(path, f"the sheet “{sheet.name}” names no photos"))
        except GridlensError as error:
            errors.append(error)
            table.skipped.append(Skipped(path, f"the sheet “{sheet.name}”: {error}"))
    if not table.rows:
        cause = f" {table.skipped[0].reason}." if table.skipped else ""
        raise errors[0] if errors else GridlensError(f"{path} has no labels.{cause}")
    return table


def _layout(sheet: Sheet, path: Path) -> _Layout | None:
    top, columns = list(sheet.rows.items())[:LOOKED_AT], photo_columns(sheet)
    first = next((n for n, row in top if any(is_photo(row[c]) for c in columns)), top[-1][0] + 1)
    above = [(number, row) for number, row in top if number < first and sum(map(bool, row)) > 1]
    headed = [each for each in above if find(each[1], f"{FILE}|{LABEL}")]
    blank = first - 1, [""] * len(top[0][1])
    start, header = [*(headed[::-1] if columns else headed), *above[::-1], blank][0]
    rows, named = below(sheet, start, header), find(header, FILE)
    if find(header, LABEL) and not find(header, DESCRIPTION):  # else “name” is a class's
        named = named or ([] if columns else find(header, "name|id")[:1])
    stems = [[re.sub(r".*[\\/]|\.\w+$", "", row[n]) for row in rows.values()] for n in columns]
    if any(each != stems[0] for each in stems) or not columns:
        columns = [n for n in named if n in columns] or named[:1] or columns
        if len(columns) > 1 or (columns and find(header, rf"{FILE}\d+")):
            raise GridlensError(
                f"{path} names different photos in several columns. Give each photo a row of its "
                "own, under the headings “file” and “label”."
            )
    # Of a name and a path, the path says more.
    files = max(columns, key=lambda n: sum(len(row[n]) for row in rows.values()), default=None)
    return None if files is None else _Layout(sheet, start, header, files, rows)


def _label_columns(
    layout: _Layout, wanted: str | None, alone: bool, table: LabelTable
) -> list[int]:
    """Several, where each class has a column of ones and zeros."""
    header, rows, path = layout.header, layout.rows.values(), table.path
    if wanted:
        if found := find(header, re.escape(key(wanted))):
            return found[:1]
        raise GridlensError(f"{path} has no column “{wanted}”. It has {listed(header, 12)}.")
    taken = (
        layout.files,
        *photo_columns(layout.sheet),
        *_split_column(layout),
        *find(header, DESCRIPTION),
    )
    others = [n for n in range(len(header)) if n not in taken and any(row[n] for row in rows)]
    if found := find(header, LABEL):
        found = [n for n in (*found, *find(header, _RIVAL_LABEL)) if n in others] or found[:1]
    elif len(others) > 1 and all(
        header[n] and row[n] in ("0", "1", "") for row in rows for n in others
    ):
        if sum([row[n] for n in others].count("1") > 1 for row in rows) <= len(rows) / 10:
            return others
        found = others
    else:
        found = [n for n in find(header, _LOOSER_LABEL) if n in others] or others * alone
        table.guessed = header[found[0]] if found else table.guessed
    if len(found := list(dict.fromkeys(found))) == 1:
        return found
    if not found:
        raise GridlensError(f"{path} names photos, but has no column headed “label”.")
    names = listed([header[n] or f"column {n + 1}" for n in found], 6)
    raise GridlensError(
        f"In {path}, the labels could be in any of {names}. Head one column “label”, and remove "
        "its rivals."
    )


def _split_column(layout: _Layout) -> list[int]:
    named = find(layout.header, "split|set|subset|partition")
    return [n for n in named if any(key(row[n]) in _SPLIT_WORDS for row in layout.rows.values())][
        :1
    ]


def _read_rows(layout: _Layout, labels: list[int], table: LabelTable) -> None:
    sheet, start, header, files, rows = layout
    split, is_manifest = _split_column(layout), set(header) >= _MANIFEST
    status = find(header, "status") if find(header, "engine") else []
    box = find(header, "x(min)?") if find(header, "y(min)?") else []
    groups = _groups(layout) if is_manifest else {}
    for number, row in rows.items():
        if any(re.search(r"(?i)[\r\n].*\.(jpe?g|png|tiff?)\b", row[n]) for n in (files, *labels)):
            raise GridlensError(f"{table.path}, line {number}: a stray quotation mark joins rows.")
    for number, row in rows.items():
        where = f"{sheet.name}, row {number}" if sheet.name else f"line {number}"
        names = [header[n] for n in labels if row[n] == "1"] if labels[1:] else [row[labels[0]]]
        part = key(row[split[0]]) if split else ""
        table.by_class |= part in ("base", "novel")
        try:
            if any(row[n].lower() in _PREDICTED for n in status):
                raise GridlensError("it is a prediction. Set its status to confirmed to take it")
            if any(row[n] for n in box):
                raise GridlensError("it is about a box, not a whole photo")
            if any(header) and any(row[sheet.lengths[start] :]):
                raise GridlensError("it has more cells than the header. Is a comma unquoted?")
            if not row[files]:
                raise GridlensError("it names no photo")
            if part and part not in _SPLIT_WORDS:
                reason = f"{where}: only its label is taken, as “{row[split[0]]}” is no split"
                table.skipped.append(Skipped(table.path, reason))
            for name in names or [""]:
                is_blank = not name or (name.lower() in BLANKS and not is_manifest)
                facts = _SPLIT_WORDS.get(part, Split.NONE), groups.get(number, "")
                given = None if is_blank else clean_name(name)
                table.rows.append(LabelRow(where, row[files], given, *facts))
        except GridlensError as error:
            table.skipped.append(Skipped(table.path, f"{where}: {error}"))


def _groups(manifest: _Layout) -> dict[int, str]:
    group, digest = map(manifest.header.index, ("group", "sha256"))
    sizes, names = Counter(row[group] for row in manifest.rows.values()), dict[str, str]()
    shared = ((n, row) for n, row in manifest.rows.items() if row[group] and sizes[row[group]] > 1)
    return {number: names.setdefault(row[group], row[digest][:24]) for number, row in shared}
