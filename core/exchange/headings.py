"""What people call the columns of their tables."""

import re
import unicodedata
from itertools import islice

from ..errors import GridlensError
from ..imaging.scan import PHOTO_SUFFIXES
from .spreadsheets import Sheet

PICTURE = "(file|image|img|photo|picture|datei|bild|foto|fichier|archivo|imagen|文件|图片)"
FILE = rf"(relative|full)?({PICTURE}+(name|path|id|名)?|path)s?"
LABEL = (
    "(true|final|ground|human)?(label|class|categor(y|ies)|truth|klasse|kategorie|classe|categorie"
    "|etiquette|clase|categoria|etiqueta|类别|标签)(name)?(e?s)?"
)
DESCRIPTION = "desc(ription|ripcion)?s?|definition|meaning|notes?|comments?|beschreibung|描述"
BLANKS = (
    "",
    "-",
    "–",
    "—",
    "?",
    "na",
    "n/a",
    "null",
    "nan",
    "#n/a",
    "#nv",
    "#ref!",
    "#value!",
    "#name?",
)
LOOKED_AT = 60  # rows, for the header and for what a column holds

type Rows = dict[int, list[str]]


class WrongTable(GridlensError):
    """It lacks the columns of the kind of table that was asked for."""


def key(heading: str) -> str:
    """Without case, accents, spacing or a remark in brackets."""
    plain = re.sub(r"\(.*\)", "", unicodedata.normalize("NFKD", heading[:80]).casefold())
    return "".join(filter(str.isalnum, plain))


def find(header: list[str], pattern: str) -> list[int]:
    keys = enumerate(map(key, header))
    return [number for number, each in keys if each and re.fullmatch(pattern, each)]


def below(sheet: Sheet, start: int, header: list[str]) -> Rows:
    """Tables that were pasted together repeat their header."""
    return {n: row for n, row in sheet.rows.items() if n > start and row != header}


def photo_columns(sheet: Sheet) -> list[int]:
    top = islice(sheet.rows.values(), LOOKED_AT)
    counts = [sum(map(is_photo, column)) for column in zip(*top, strict=True)]
    least = max(counts, default=0) / 4
    return [number for number, count in enumerate(counts) if count > least]


def is_photo(cell: str) -> bool:
    return f".{cell.rpartition('.')[2]}".lower() in PHOTO_SUFFIXES and "." in cell
