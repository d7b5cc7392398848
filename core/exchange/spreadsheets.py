"""Reading CSV, TSV and Excel files into rows of text."""

import csv
import io
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from ..errors import GridlensError
from .archives import unpacked_size
from .closing_up import ClosedUp, closed_up
from .tables import unguarded

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *WORKBOOK_SUFFIXES)
MAX_BYTES, MAX_UNPACKED_BYTES = 100_000_000, 500_000_000
MAX_CELLS, MAX_ROWS = 10_000_000, 2**20
_SEPARATORS = "\t;,|"
_SNIFFED = 200_000


class Sheet(NamedTuple):
    """`rows` are those that hold anything, by their number in the file. All are padded alike.

    `lengths` are those before padding.
    """

    name: str
    rows: dict[int, list[str]]
    lengths: dict[int, int]


def read_sheets(path: Path) -> list[Sheet]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise GridlensError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a table.")
        data = path.read_bytes()
    except OSError as error:
        raise GridlensError(f"{path} cannot be read: {error.strerror}.") from error
    is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
    sheets = _workbook(path, data) if is_workbook else [_sheet(path, "", _delimited(path, data))]
    if not (sheets := [each for each in sheets if each.rows]):
        raise GridlensError(f"{path} is empty.")
    return sheets


def _delimited(path: Path, data: bytes) -> dict[int, list[Any]]:
    import chardet

    try:
        guess = chardet.detect(
            data,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            max_bytes=len(data) + 1,
            prefer_superset=True,
        )
        text = data.decode(guess["encoding"] or "ascii")
        if "\0" in text:
            raise UnicodeError
    except UnicodeError as error:
        raise GridlensError(
            f"{path} is not a table of text, or is damaged. Save it again as CSV or .xlsx."
        ) from error
    separator = max(_SEPARATORS, key=lambda each: _regularity(text[:_SNIFFED], each))
    lines = max(map(text.count, "\r\n"))
    _check_size(path, lines, lines + text.count(separator))
    reader, rows, line = _reader(text, separator), {}, 1
    try:
        for cells in reader:
            if not re.fullmatch("(?i)sep=.?", "".join(cells)):
                rows[line] = list(map(_text, cells))
            line = reader.line_num + 1
        # The lenient reading above would let an unclosed quotation swallow the rest.
        if (last := max(rows, default=line)) + 1 < line:
            line = last
            list(_reader("".join(text.splitlines(True)[last - 1 :]), separator, strict=True))
    except csv.Error as error:
        raise GridlensError(
            f"{path}, line {line}: a quotation mark is never closed. Mend that line."
        ) from error
    return rows


def _reader(text: str, separator: str, strict: bool = False) -> Any:
    # A StringIO would take four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _regularity(text: str, separator: str) -> int:
    """How many lines it cuts into the same number of cells. A line may end early."""
    try:
        lengths = Counter(len(cells) for cells in _reader(text, separator) if len(cells) > 1)
    except csv.Error:
        return 0
    return lengths.total() + max(lengths.values(), default=0)


def _workbook(path: Path, data: bytes) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    merges = path.suffix.lower() not in (".ods", ".xlsb")
    try:
        closed = _closed_up(path, data)
        book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(closed.data)), []
        height = cells = 0
        for facts in (e for e in book.sheets_metadata if e.visible == SheetVisibleEnum.Visible):
            sheet = book.get_sheet_by_name(facts.name, load_merged_cells=merges)
            height += sheet.total_height + 1
            cells += (sheet.total_height + 1) * (sheet.total_width + 1)
            _check_size(path, height, cells)
            rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
                _fill_down(rows, closed, top, bottom, left)
            numbered = {old + 1: row for old, row in zip(closed.rows, rows, strict=False)}
            sheets.append(_sheet(path, facts.name, numbered))
    except GridlensError:
        raise
    except Exception as error:
        if "Cell limit" in str(error):
            _check_size(path, 0, MAX_CELLS + 1)
        raise GridlensError(
            f"{path} is damaged, locked by a password, or not a workbook ({error}). "
            "Save it again from the spreadsheet program."
        ) from error
    return sheets


def _closed_up(path: Path, data: bytes) -> ClosedUp:
    if not data.startswith(b"PK"):  # the old .xls is no archive
        return ClosedUp(data)
    with ZipFile(io.BytesIO(data)) as archive:
        if unpacked_size(archive) > MAX_UNPACKED_BYTES:
            raise GridlensError(
                f"{path} unpacks to over the limit of {MAX_UNPACKED_BYTES // 10**6} MB for a "
                "workbook. Save the sheet that you need as CSV."
            )
        closed = closed_up(data, archive)
    _check_size(path, 0, closed.cells)
    return closed


def _fill_down(rows: list[list[str]], closed: ClosedUp, top: int, bottom: int, left: int) -> None:
    """A merged cell is one label beside many files."""
    first, at = bisect_left(closed.rows, top), bisect_left(closed.columns, left)
    if top in closed.rows[first : first + 1] and left in closed.columns[at : at + 1]:
        for row in rows[first + 1 : bisect_right(closed.rows, bottom)]:
            row[at : at + 1] = rows[first][at : at + 1]


def _sheet(path: Path, name: str, rows: dict[int, list[str]]) -> Sheet:
    rows = {number: cells for number, cells in rows.items() if re.search(r"\w", "".join(cells))}
    lengths = {number: len(cells) for number, cells in rows.items()}
    width = max(lengths.values(), default=0)
    _check_size(path, len(rows), width * len(rows))
    for cells in rows.values():
        cells += [""] * (width - len(cells))
    return Sheet(name, rows, lengths)


def _check_size(path: Path, rows: int, cells: int) -> None:
    if cells > MAX_CELLS or rows > MAX_ROWS:
        limit = f"{MAX_CELLS:,} cells" if cells > MAX_CELLS else f"{MAX_ROWS:,} rows"
        raise GridlensError(
            f"{path} spans over the limit of {limit}. Is there a stray cell far below or beside "
            "the rest?"
        )


@lru_cache(4096, typed=True)  # most cells repeat, and so share one string
def _text(value: object) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return unguarded((f"{value:.0f}" if whole else str(value)).strip())
