"""Closing the empty stretches of a workbook, since calamine gives each empty cell 32 bytes."""

import io
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from .archives import chunks

_FILLED_CELL = re.compile(rb'(<(?:\w+:)?c\s[^<>]*?\br=")([A-Z]{1,3})(\d{1,9})(?="[^<>]*(?<!/)>)')
_LONG_REPEAT = re.compile(rb'(?<=number-rows-repeated=")\d{5,}')  # in OpenDocument
_OPEN_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(\s[^<>]*)?>")
_REPEAT = re.compile(rb'-repeated="(\d{1,12})"')
_BINARY_SPAN = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)  # the record BrtWsDim of .xlsb
_LONGEST_TAG = 500
_HARMLESS_CELLS = 1_000_000
_ALL = range(2**31 - 1)


class ClosedUp(NamedTuple):
    """`rows` and `columns` say where each lay before, from 0. `cells` is what the sheets span."""

    data: bytes
    rows: Sequence[int] = _ALL
    columns: Sequence[int] = _ALL
    cells: int = 0


def closed_up(data: bytes, archive: ZipFile) -> ClosedUp:
    """`archive` is `data`, opened. Merged ranges keep their old places."""
    if "content.xml" in archive.namelist():
        data = _rewritten(archive, lambda xml: _LONG_REPEAT.sub(b"1", xml))
        with ZipFile(io.BytesIO(data)) as closed:
            return ClosedUp(data, cells=_open_document_span(closed))
    if "xl/workbook.bin" in archive.namelist():
        return ClosedUp(data, cells=sum(_binary_span(archive, e) for e in archive.namelist()))
    sheets = [used for name in archive.namelist() if all(used := _used(archive, name))]
    rows, columns = (sorted({n for each in sheets for n in each[side]}) for side in (0, 1))
    new_row, new_column = ({old: new for new, old in enumerate(e)} for e in (rows, columns))
    before = sum((max(r) + 1) * (max(c) + 1) for r, c in sheets)
    after = sum((new_row[max(r)] + 1) * (new_column[max(c)] + 1) for r, c in sheets)
    if before - after < _HARMLESS_CELLS:
        return ClosedUp(data, cells=before)
    letters = {_letters(old): _letters(new) for old, new in new_column.items()}

    def moved(cell: re.Match[bytes]) -> bytes:
        return b"%b%b%d" % (cell[1], letters[cell[2]], new_row[int(cell[3]) - 1] + 1)

    data = _rewritten(archive, lambda xml: _FILLED_CELL.sub(moved, xml))
    return ClosedUp(data, rows, columns, after)


def _used(archive: ZipFile, name: str) -> tuple[set[int], set[int]]:
    """The rows and the columns that hold anything."""
    rows, columns = set[int](), set[bytes]()
    for xml in _whole_tags(archive, name):
        cells = _FILLED_CELL.findall(xml)
        rows.update(int(each) - 1 for each in {cell[2] for cell in cells})
        columns.update(cell[1] for cell in cells)
    return rows, set(map(_column, columns))


def _open_document_span(archive: ZipFile) -> int:
    """One tag can stand for millions of filled cells."""
    earlier = span = height = width = column = 0
    for xml in _whole_tags(archive, "content.xml"):
        for tag, attributes in _OPEN_TAG.findall(xml):
            times = int(found[1]) if (found := _REPEAT.search(attributes)) else 1
            if tag == b"table":
                earlier, span, height, width = earlier + span, 0, 0, 0
            elif tag == b"table-row":
                height, column = height + times, 0
            else:
                column += times
                if b"value-type=" in attributes:
                    width = max(width, column)
                    span = height * width
    return earlier + span


def _binary_span(archive: ZipFile, name: str) -> int:
    is_sheet = name.startswith("xl/worksheets/") and name.endswith(".bin")
    if not (found := is_sheet and _BINARY_SPAN.search(next(chunks(archive, name), b"")[:500])):
        return 0
    _, last_row, _, last_column = struct.unpack("<4I", found[1])
    return int((last_row + 1) * (last_column + 1))


def _rewritten(archive: ZipFile, change: Callable[[bytes], bytes]) -> bytes:
    with ZipFile(out := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as copy:
        for name in archive.namelist():
            with copy.open(name, "w") as member:
                member.writelines(map(change, _whole_tags(archive, name)))
    return out.getvalue()


def _whole_tags(archive: ZipFile, name: str) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks(archive, name):
        xml = rest + chunk
        cut = xml.rfind(b"<", -_LONGEST_TAG)
        xml, rest = (xml, b"") if cut < 0 else (xml[:cut], xml[cut:])
        yield xml
    yield rest


def _column(letters: bytes) -> int:
    return sum((each - ord("@")) * 26**n for n, each in enumerate(reversed(letters))) - 1


def _letters(column: int) -> bytes:
    return b"" if column < 0 else _letters(column // 26 - 1) + bytes([ord("A") + column % 26])
