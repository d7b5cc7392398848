"""Changing a project's regions. A person's changes can be undone; proposals just arrive."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..errors import GridlensError, counted
from ..imaging.item import Box, Item
from .edits import set_labels
from .snapshot import State
from .store import Project

MAX_REGIONS = 300_000
LIKELY_FROM = 0.5  # the score from which a box is worth a person's look
_DISCARD = "Discard the proposals"
_OF_FRAME = (
    "SELECT id, state, x0, y0, x1, y1 FROM items "
    "WHERE photo_id = (SELECT photo_id FROM items WHERE id = ?)"
)


class NewRegion(NamedTuple):
    """`frame_id` is the item of its whole photo."""

    frame_id: int
    box: Box
    name: str | None = None
    proposed: bool = False


def add_regions(project: Project, new: Sequence[NewRegion], names: Mapping[int, str] = {}) -> None:
    """`names` labels regions that are there already, in the same step."""
    with project.edit("Draw a box" if len(new) == 1 else f"Add {len(new):,} boxes") as db:
        ids = insert_drawn(project, db, new)
        labels = {i: region.name for i, region in zip(ids, new, strict=True) if region.name}
        set_labels(project, db, {**labels, **names})


def insert_drawn(project: Project, db: sqlite3.Connection, new: Sequence[NewRegion]) -> list[int]:
    for each in (region for region in new if not region.proposed):  # a person's box wins
        rows = db.execute(f"{_OF_FRAME} AND state = {State.PROPOSED}", (each.frame_id,))
        covered = [row[:1] for row in rows if each.box.overlap(Box(*row[2:])) > 0.5]
        db.executemany("DELETE FROM items WHERE id = ?", covered)
    return _insert(project, db, new)


def move_region(project: Project, item_id: int, box: Box) -> None:
    """It keeps its label. A proposal that a person adjusts becomes theirs."""
    item = project.item(item_id)
    with project.edit("Change a box") as db:
        if item.box not in (None, box):
            db.execute(
                "UPDATE items SET x0 = ?, y0 = ?, x1 = ?, y1 = ?, region_hash = ?, state = ? "
                "WHERE id = ?",
                (*_columns(item, box), State.DRAWN, item_id),
            )


def keep_proposals(
    project: Project, item_ids: Sequence[int], names: Mapping[int, str | None] = {}
) -> None:
    """Accept their boxes, and label those in `names`."""
    with project.edit(f"Accept {counted(len(item_ids), 'region')}") as db:
        db.executemany(
            "UPDATE items SET state = ? WHERE id = ? AND state = ?",
            ((State.ACCEPTED, each, State.PROPOSED) for each in item_ids),
        )
        set_labels(project, db, names)


def discard_proposals(project: Project) -> None:
    """Those beside a person's box stay, or Find would learn their parts as background."""
    with project.edit(_DISCARD) as db:
        db.execute(
            "DELETE FROM items WHERE state = ? AND photo_id NOT IN "
            "(SELECT photo_id FROM items WHERE region_hash NOT NULL AND state IN (?, ?))",
            (State.PROPOSED, State.DRAWN, State.ACCEPTED),
        )


def propose(project: Project, found: Mapping[int, Sequence[NewRegion]]) -> None:
    """Replace the open proposals of these frames, unless a person has boxed them meanwhile."""
    if not found:
        return
    with project.transaction() as db:
        for frame_id, regions in found.items():
            rows = db.execute(_OF_FRAME, (frame_id,)).fetchall()
            states = {row[1] for row in rows if row[2] is not None}
            if rows and not states & {State.DRAWN, State.ACCEPTED}:
                had = {Box(*row[2:]): row[0] for row in rows if row[1] == State.PROPOSED}
                gone = had.keys() - {each.box for each in regions}
                db.executemany("DELETE FROM items WHERE id = ?", ((had[box],) for box in gone))
                decided = {Box(*row[2:]) for row in rows}
                _insert(project, db, [each for each in regions if each.box not in decided])
    project.history.forget(_DISCARD)  # undoing it now would double them


def _insert(project: Project, db: sqlite3.Connection, new: Sequence[NewRegion]) -> list[int]:
    count = db.execute("SELECT count(*) FROM items WHERE region_hash NOT NULL").fetchone()[0]
    if count + len(new) > MAX_REGIONS:
        raise GridlensError(
            f"A project holds at most {MAX_REGIONS:,} regions. Split it into several."
        )
    ids = []
    for frame_id, box, _, proposed in new:
        state = State.PROPOSED if proposed else State.DRAWN
        inserted = db.execute(
            "INSERT INTO items (photo_id, x0, y0, x1, y1, region_hash, state) "
            "SELECT photo_id, ?, ?, ?, ?, ?, ? FROM items WHERE id = ?",
            (*_columns(project.item(frame_id), box), state, frame_id),
        )
        ids.append(inserted.lastrowid or 0)
    return ids


def _columns(frame: Item, box: Box) -> Iterable[object]:
    if box != Box.within(frame.photo, *box) or not box.is_usable:
        raise GridlensError(f"That box is too small, or lies outside {frame.photo.name}.")
    box = Box(*map(int, box))
    return *box, Item.of(frame.photo, box).hash
