"""What a curator has decided, or has yet to: conflicting labels, dismissed findings, the split."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from ..errors import counted
from . import edits
from .snapshot import Remark, Snapshot, SplitRule
from .store import Project, put_setting


class Claim(NamedTuple):
    item_id: int
    class_id: int
    source: str


@dataclass(frozen=True, eq=False)
class Curation:
    """`claims` are the open ones. `dismissed` has kinds and hashes; `splits` an entry an item."""

    snapshot: Snapshot = field(default_factory=Snapshot)
    claims: Sequence[Claim] = ()
    dismissed: frozenset[tuple[str, str]] = frozenset()
    splits: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    credit: str = ""

    @classmethod
    def of(cls, project: Project, snapshot: Snapshot | None = None) -> Curation:
        snapshot = snapshot or project.snapshot()
        pairs = project.query("SELECT id, split FROM items WHERE split")
        ids, parts = np.array(pairs, np.int64).reshape(-1, 2).T
        splits = np.zeros(len(snapshot.items) + 1, np.int64)  # the last takes what is no item
        splits[snapshot.items.rows_of(ids)] = parts
        dismissed = frozenset(map(tuple, project.query("SELECT kind, hash FROM dismissals")))
        return cls(
            snapshot, open_claims(project), dismissed, splits[:-1], project.setting("credit", "")
        )


def open_claims(project: Project) -> list[Claim]:
    rows = project.query(
        "SELECT item_id, claims.class_id, group_concat(source, ' and ') FROM claims "
        "JOIN items ON items.id = item_id WHERE NOT settled AND claims.class_id IS NOT "
        "items.class_id GROUP BY item_id, claims.class_id ORDER BY item_id, min(claims.id)"
    )
    return [Claim(*row) for row in rows]


def dismiss(project: Project, kind: str, hashes: Iterable[str]) -> None:
    with project.edit("Dismiss a finding") as db:
        put_dismissals(db, ((kind, each) for each in hashes))


def put_dismissals(db: sqlite3.Connection, dismissed: Iterable[tuple[str, str]]) -> None:
    db.executemany("INSERT OR IGNORE INTO dismissals (kind, hash) VALUES (?, ?)", dismissed)


def decide(
    project: Project, names: Mapping[int, str | None], dismissed: Iterable[tuple[str, str]] = ()
) -> None:
    """Give each item its class for good: neither a claim nor `dismissed` questions it again."""
    with project.edit(f"Decide on {counted(len(names), 'label')}") as db:
        edits.set_labels(project, db, names)
        edits.settle_claims(db, names)
        put_dismissals(db, dismissed)


def keep_firsts(project: Project, duplicates: Sequence[Sequence[int]]) -> None:
    """Of each list of photos, only the first stays. It takes over what it lacks from the others."""
    with project.edit(f"Remove {counted(sum(len(e) - 1 for e in duplicates), 'duplicate')}") as db:
        for kept, *others in duplicates:
            query = "SELECT class_id, split, kin, severity, note, asset FROM items WHERE id = ?"
            if not (own := project.query(query, kept)):
                continue
            rows = [row for other in others for row in project.query(query, other)]
            for _, split, kin, *remark in rows:
                db.execute(
                    "UPDATE items SET split = iif(split, split, ?), kin = iif(kin = '', ?, kin) "
                    "WHERE id = ?",
                    (split, kin, kept),
                )
                add_remark(db, kept, Remark(*remark))
            classes = [] if own[0][0] else [(kept, each) for each in {r[0] for r in rows} if each]
            claim = "INSERT OR IGNORE INTO claims VALUES (NULL, ?, ?, 'a duplicate', 0)"
            db.executemany(
                claim if classes[1:] else "UPDATE items SET class_id = ?2 WHERE id = ?1", classes
            )
            moves = ((kept, other) for other in others)
            db.executemany("UPDATE OR IGNORE claims SET item_id = ? WHERE item_id = ?", moves)
            edits.drop_items(db, others)


def add_remark(db: sqlite3.Connection, item_id: int, remark: Remark) -> None:
    """Notes are joined, the higher severity holds, and an asset fills a blank."""
    db.execute(
        "UPDATE items SET severity = max(severity, ?1), asset = iif(asset = '', ?3, asset), "
        "note = iif(instr(note, ?2), note, iif(instr(?2, note), ?2, note || ' / ' || ?2)) "
        "WHERE id = ?4",
        (*remark, item_id),
    )


def set_credit(project: Project, credit: str) -> None:
    with project.edit("Set the credit") as db:
        put_setting(db, "credit", credit)


def stored_kin(project: Project) -> dict[int, str]:
    return {row[0]: row[1] for row in project.query("SELECT id, kin FROM items WHERE kin != ''")}


def put_kin(db: sqlite3.Connection, kin: Mapping[int, str]) -> None:
    db.executemany("UPDATE items SET kin = ? WHERE id = ?", ((k, i) for i, k in kin.items()))


def put_lent(db: sqlite3.Connection, item_ids: Iterable[int]) -> None:
    db.executemany("UPDATE items SET lent = 1 WHERE id = ?", zip(item_ids))


def store_split(project: Project, rule: SplitRule, splits: Mapping[int, int]) -> None:
    """It replaces the last. `splits` is by item id."""
    with project.edit("Split the set") as db:
        db.execute("UPDATE items SET split = 0 WHERE split")
        put_splits(db, rule, splits)


def put_splits(db: sqlite3.Connection, rule: SplitRule, splits: Mapping[int, int]) -> None:
    put_setting(db, "split", json.dumps(rule))
    db.executemany("UPDATE items SET split = ? WHERE id = ?", ((s, i) for i, s in splits.items()))
