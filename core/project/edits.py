"""Edits to items: labels, claims, remarks and removal. Those without a `db` are undo steps."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..errors import GridlensError
from .class_edits import checked_severity, class_id_for
from .items import counted_items
from .names import MAX_NAME_LENGTH, MAX_NOTE_LENGTH, one_line
from .snapshot import State
from .store import Project

_KEPT = f"iif(state = {State.PROPOSED}, {State.ACCEPTED}, state)"
_ITEM_OR_ITS_FRAME = (
    f"SELECT iif(own.state = {State.PROPOSED}, frame.id, own.id) FROM items own "
    "JOIN items frame USING (photo_id) WHERE own.id = ? AND frame.region_hash IS NULL"
)


class NewClaim(NamedTuple):
    """A class that `source` gives an item, against its label or another source."""

    item_id: int
    name: str
    source: str


def label(project: Project, names: Mapping[int, str | None]) -> None:
    """Give each item id the named class, which is created if new. None clears a label."""
    verb = "Label" if any(names.values()) else "Unlabel"
    with project.edit(f"{verb} {_counted(project, names)}") as db:
        set_labels(project, db, names)
        settle_claims(db, [each for each, name in names.items() if name])


def settle_claims(db: sqlite3.Connection, item_ids: Iterable[int]) -> None:
    db.executemany("UPDATE claims SET settled = 1 WHERE item_id = ?", ((e,) for e in item_ids))


def add_claims(project: Project, db: sqlite3.Connection, claims: Sequence[NewClaim]) -> None:
    ids = {name: class_id_for(project, db, name) for name in dict.fromkeys(c.name for c in claims)}
    db.executemany(
        "INSERT OR IGNORE INTO claims (item_id, class_id, source) VALUES (?, ?, ?)",
        ((item_id, ids[name], one_line(source)) for item_id, name, source in claims),
    )


def remove_items(project: Project, item_ids: Sequence[int]) -> None:
    """A photo takes its regions along, and its file stays. What Find proposed is rejected."""
    with project.edit(f"Remove {_counted(project, item_ids)}") as db:
        drop_items(db, item_ids)


def drop_items(db: sqlite3.Connection, item_ids: Sequence[int]) -> None:
    ids = [(each,) for each in item_ids]
    db.executemany(
        f"UPDATE items SET state = {State.REJECTED}, class_id = NULL WHERE id = ? AND state",
        ids,
    )
    db.executemany("DELETE FROM items WHERE id = ? AND region_hash NOT NULL AND NOT state", ids)
    db.executemany(
        "DELETE FROM photos "
        "WHERE id = (SELECT photo_id FROM items WHERE id = ? AND region_hash IS NULL)",
        ids,
    )


def remark(
    project: Project,
    item_ids: Sequence[int],
    *,
    severity: int | None = None,
    note: str | None = None,
    asset: str | None = None,
) -> None:
    """Set those that are given.

    The next Find may drop a proposal. So a severity or a note accepts it, and an asset, which is
    given in bulk, goes to its frame.
    """
    if len(note or "") > MAX_NOTE_LENGTH or len(asset or "") > MAX_NAME_LENGTH:
        raise GridlensError(
            f"A note takes at most {MAX_NOTE_LENGTH:,} characters, "
            f"and an asset ID {MAX_NAME_LENGTH}."
        )
    given = {
        "severity": severity and checked_severity(severity),
        "note": note and one_line(note),
        "asset": asset and one_line(asset),
    }
    given = {name: value for name, value in given.items() if value is not None}
    with project.edit(f"Set the {' and '.join(given)}") as db:
        for name, value in given.items():
            change = f"{name} = ?, state = {_KEPT} WHERE id = ?"
            if name == "asset":
                change = f"asset = ? WHERE id = ({_ITEM_OR_ITS_FRAME})"
            db.executemany(f"UPDATE items SET {change}", ((value, each) for each in item_ids))


def set_labels(project: Project, db: sqlite3.Connection, names: Mapping[int, str | None]) -> None:
    distinct = dict.fromkeys(names.values())
    ids = {name: class_id_for(project, db, name) for name in distinct if name is not None}
    db.executemany(
        f"UPDATE items SET class_id = :class, state = iif(:class, {_KEPT}, state) "
        f"WHERE id = :id AND state != {State.REJECTED}",
        ({"class": ids.get(name or ""), "id": item_id} for item_id, name in names.items()),
    )


def _counted(project: Project, item_ids: Collection[int]) -> str:
    query = "SELECT count(*) FROM json_each(?) JOIN items ON items.id = value WHERE x0 NOT NULL"
    regions = project.query(query, json.dumps([int(each) for each in item_ids]))[0][0]
    return counted_items(len(item_ids), regions)
