"""Reading CSV, TSV and Excel files into rows of text."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import GridlensError
from .tables import unguarded

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *WORKBOOK_SUFFIXES)
MAX_BYTES, MAX_CELLS = 100_000_000, 10_000_000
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
    sheets = _workbook(path, data) if is_workbook else [_sheet("", _delimited(path, data))]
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
    reader, rows, line = _reader(text, separator), {}, 1
    try:
        for cells in reader:
            if not re.fullmatch("(?i)sep=.?", "".join(cells)):
                rows[line] = cells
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
    lines = io.StringIO(text, newline="")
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
        book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
        for facts in (e for e in book.sheets_metadata if e.visible == SheetVisibleEnum.Visible):
            sheet = book.get_sheet_by_name(facts.name, load_merged_cells=merges)
            _check_size((sheet.total_height + 1) * (sheet.total_width + 1))
            rows = sheet.to_python(skip_empty_area=False)
            for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                for row in rows[top + 1 : bottom + 1]:  # one label beside many files
                    row[left : left + 1] = rows[top][left : left + 1]
            sheets.append(_sheet(facts.name, dict(enumerate(rows, start=1))))
    except GridlensError:
        raise
    except Exception as error:
        if "Cell limit" in str(error):
            _check_size(MAX_CELLS + 1)
        raise GridlensError(
            f"{path} is damaged, locked by a password, or not a workbook ({error}). "
            "Save it again from the spreadsheet program."
        ) from error
    return sheets


def _sheet(name: str, rows: dict[int, list[Any]]) -> Sheet:
    texts = {number: list(map(_text, cells)) for number, cells in rows.items()}
    width = max(map(len, texts.values()), default=0)
    _check_size(width * len(texts))
    texts = {number: cells for number, cells in texts.items() if re.search(r"\w", "".join(cells))}
    padded = {number: cells + [""] * (width - len(cells)) for number, cells in texts.items()}
    return Sheet(name, padded, {number: len(cells) for number, cells in texts.items()})


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise GridlensError(
            f"That table spans over the limit of {MAX_CELLS:,} cells. Is there a stray one far "
            "below or beside the rest?"
        )


def _text(value: object) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return unguarded((f"{value:.0f}" if whole else str(value)).strip())
