"""Whether a project's rows make sense. It reads them all, so it is asked only with cause."""

import sqlite3
from contextlib import closing
from typing import TYPE_CHECKING

from ..imaging.item import LEAST_BOX_SIDE
from . import schema
from .snapshot import MAX_GOAL, SEVERITIES, Split, SplitRule, State

if TYPE_CHECKING:
    from .store import Project

# What reading a value of the wrong kind raises.
NONSENSE = (ValueError, TypeError, LookupError, ArithmeticError, RecursionError, sqlite3.Error)
_HASH = f"GLOB '{'[0-9a-f]' * 32}'"
_SEVERITY = f"severity BETWEEN 0 AND {len(SEVERITIES) - 1}"
# What holds of every row. SQLite checks neither this nor the type of a value.
_SOUND = {
    "classes": f"{_SEVERITY} AND target BETWEEN 0 AND {MAX_GOAL}",
    "photos": f"hash {_HASH} AND min(bytes, width, height) > 0 AND NOT instr(path, x'00') "
    "AND (SELECT count(*) FROM items WHERE photo_id = photos.id AND region_hash IS NULL) = 1",
    "items": f"{_SEVERITY} AND state BETWEEN 0 AND {max(State)} AND split BETWEEN 0 AND "
    f"{max(Split)} AND (region_hash IS NULL OR region_hash {_HASH} AND min(x0, y0) >= 0 "
    f"AND min(x1 - x0, y1 - y0) >= {LEAST_BOX_SIDE} "
    "AND (SELECT x1 <= width AND y1 <= height FROM photos WHERE id = photo_id))",
    **dict.fromkeys(("captures", "claims", "copies", "dismissals"), "1"),
}


def fault(project: Project) -> str:
    """In words, or empty for a sound project."""
    try:
        return _fault(project)
    except NONSENSE:
        return "a part of it makes no sense"


def _fault(project: Project) -> str:
    if project.query("PRAGMA integrity_check(1)")[0][0] != "ok":
        return "a part of the file is broken"
    with closing(sqlite3.connect(":memory:")) as blank:
        schema.migrate(blank, 0)
        for table, sound in _SOUND.items():
            columns = blank.execute(listing := f"PRAGMA table_info({table})").fetchall()
            types = (f"typeof({c[1]}) IN ('null', '{c[2].lower()}')" for c in columns)
            unsound = f"SELECT 1 FROM {table} WHERE ({' AND '.join(types)} AND {sound}) IS NOT 1"
            if project.query(listing) != columns or project.query(f"{unsound} LIMIT 1"):
                return f"its {table} make no sense"
    if project.query("SELECT 1 FROM pragma_foreign_key_check LIMIT 1"):
        return "a photo or a class that it refers to is gone"
    rule, numbers = project.split_rule(), (project.goal(), int(project.setting("run", "0")))
    if list(map(type, rule)) != list(map(type, SplitRule())) or min(numbers) < 0:
        return "its settings make no sense"
    return ""
