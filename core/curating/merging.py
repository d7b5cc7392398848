"""Taking in a colleague's project. Photos are matched by content, and no label is overwritten."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import GridlensError, PhotoError, counted, tallies
from ..exchange.class_lists import ClassRow
from ..imaging.decode import decode
from ..imaging.item import Box, Item
from ..imaging.scan import Skipped
from ..labelling import TableReport, describe_classes, put_labels
from ..project import captures, curation, edits, photo_edits, regions, soundness
from ..project.curation import Curation
from ..project.relink import shared_ending
from ..project.snapshot import Remark, Snapshot, State
from ..project.store import Project

_SAME_BOX = 0.8  # two people never draw quite the same box


@dataclass
class Merged(TableReport):
    photos: int = 0
    shared: int = 0
    regions: int = 0
    missing: int = 0

    def summary(self) -> str:
        extras = tallies(
            (self.missing, "of them missing on this computer"),
            (self.shared, "already in the project"),
        )
        boxes = f" Added {counted(self.regions, 'box')}." * bool(self.regions)
        return f"Added {counted(self.photos, 'photo')}{extras}.{boxes} {super().summary()}".strip()


def merge_project(project: Project, path: Path) -> Merged:
    """One undoable step. Runs and open proposals stay behind."""
    project.require_editable()
    if path.exists() and path.samefile(project.path):
        raise GridlensError("A project cannot be merged into itself.")
    with Project(path, edit=False) as other:
        _check_whole(other)
        theirs, their_captures = Curation.of(other), captures.stored(other)
        ours, report = Curation.of(project), Merged()
        with project.edit(f"Merge {path.name}") as db:
            ids = _photos(db, ours.snapshot, theirs.snapshot, report)
            ids |= _regions(project, db, ours.snapshot, theirs.snapshot, ids, report)
            _classes(project, db, ours.snapshot, theirs.snapshot, path, report)
            put_labels(project, db, ours.snapshot, _said(theirs, ids, path.name), report)
            for item_id, remark in theirs.snapshot.remarks.items():
                if item_id in ids:
                    _remark(project, db, ids[item_id], remark, report)
            curation.put_kin(db, {ids[i]: kin for i, kin in curation.stored_kin(other).items()})
            lent = (ids[each] for each in theirs.snapshot.lent_ids)
            new = (each for each in lent if each > ours.snapshot.stored.newest_id)
            curation.put_lent(db, new)
            curation.put_dismissals(db, sorted(theirs.dismissed))
            if theirs.splits.any() and not ours.splits.any():
                pairs = zip(theirs.snapshot.items.ids.tolist(), theirs.splits.tolist(), strict=True)
                splits = {ids[each]: split for each, split in pairs if each in ids}
                curation.put_splits(db, theirs.snapshot.split_rule, splits)
            copies = _whole_copies(other, project.examples_without_copy())
            db.executemany("INSERT INTO copies VALUES (?, ?)", copies)
        captures.keep(project, their_captures | captures.stored(project))
    return report


def _check_whole(other: Project) -> None:
    """Damage that came in with a merge would stay in the project."""
    if not other.path.stat().st_size:
        raise GridlensError(f"{other.path} is empty, and no project. Ask for another copy.")
    if fault := soundness.fault(other):
        raise GridlensError(f"{other.path} is damaged ({fault}). Ask for another copy.")


def _whole_copies(other: Project, hashes: list[str]) -> Iterator[tuple[str, bytes]]:
    """One that is left out is made again from its photo."""
    for digest in hashes:
        with suppress(PhotoError):
            decode(jpeg := other.reduced_copy(digest) or b"", 1)
            yield digest, jpeg


def _photos(
    db: sqlite3.Connection, ours: Snapshot, theirs: Snapshot, report: Merged
) -> dict[int, int]:
    """Our id for each of theirs."""
    rows = defaultdict[str, list[int]](list)
    for row, digest in enumerate(ours.frames.hashes):
        rows[digest].append(row)
    ids, new, found = {}, {}, {}
    for item_id, photo in zip(theirs.frames.ids.tolist(), theirs.frames.photos, strict=True):
        if photo.hash not in rows:
            new[item_id] = photo
            continue
        row = max(
            rows[photo.hash], key=lambda r: shared_ending(ours.frames[r].photo.path, photo.path)
        )
        ids[item_id] = int(ours.frames.ids[row])
        if ours.frames[row].photo.problem() and not photo.problem():
            found[ids[item_id]] = photo.path
    photo_edits.repoint(db, found)
    report.photos, report.shared = len(new), len(ids)
    report.missing = sum(bool(each.problem()) for each in new.values())
    return ids | dict(zip(new, photo_edits.insert_photos(db, list(new.values())), strict=True))


def _regions(
    project: Project,
    db: sqlite3.Connection,
    ours: Snapshot,
    theirs: Snapshot,
    frame_ids: dict[int, int],
    report: Merged,
) -> dict[int, int]:
    there = defaultdict[int, dict[Box, int]](dict)
    for item_id, frame_id, item in _boxed(ours):
        there[frame_id][item.extent] = item_id
    ids, new = {}, {}
    for item_id, frame_id, item in _boxed(theirs):
        boxes = there[frame_ids[frame_id]]
        twin = max(boxes, key=item.extent.overlap, default=None)
        if twin and item.extent.overlap(twin) >= _SAME_BOX:
            ids[item_id] = boxes[twin]
        else:
            new[item_id] = regions.NewRegion(frame_ids[frame_id], item.extent)
    report.regions = len(new)
    return ids | dict(zip(new, regions.insert_drawn(project, db, list(new.values())), strict=True))


def _boxed(snapshot: Snapshot) -> list[tuple[int, int, Item]]:
    """The id, the frame's id and the item of each region that a person drew or accepted."""
    boxed, frames = (
        snapshot.stored.where(snapshot.regions.in_state(State.DRAWN, State.ACCEPTED)),
        snapshot.frames,
    )
    frame_ids = frames.ids[frames.photo_ids.searchsorted(boxed.photo_ids)]
    return list(zip(boxed.ids.tolist(), frame_ids.tolist(), boxed.entries, strict=True))


def _classes(
    project: Project,
    db: sqlite3.Connection,
    ours: Snapshot,
    theirs: Snapshot,
    path: Path,
    report: Merged,
) -> None:
    """Theirs fill in only what ours leave blank."""
    own, rows = {each.name.casefold(): each for each in ours.classes}, []
    for each in theirs.classes:
        mine = own.get(each.name.casefold(), each)
        facts = [(getattr(mine, name), getattr(each, name)) for name in ClassRow._fields[1:]]
        rows.append(ClassRow(each.name, *(a or b for a, b in facts)))
        for name, (a, b) in zip(ClassRow._fields[1:], facts, strict=True):
            if a and b and a != b:
                reason = f"the class “{each.name}” has another {name} there, and keeps yours"
                report.skipped.append(Skipped(path, reason))
    describe_classes(project, db, rows)


def _said(theirs: Curation, ids: dict[int, int], source: str) -> list[edits.NewClaim]:
    snapshot = theirs.snapshot
    pairs = zip(snapshot.items.ids.tolist(), snapshot.label_names, strict=True)
    claims = [edits.NewClaim(item_id, name, source) for item_id, name in pairs if name]
    claims += [edits.NewClaim(i, snapshot.class_by_id[c].name, s) for i, c, s in theirs.claims]
    return [each._replace(item_id=ids[each.item_id]) for each in claims if each.item_id in ids]


def _remark(
    project: Project, db: sqlite3.Connection, item_id: int, remark: Remark, report: Merged
) -> None:
    own = Remark(
        *db.execute("SELECT severity, note, asset FROM items WHERE id = ?", (item_id,)).fetchone()
    )
    if own.asset and remark.asset and own.asset.casefold() != remark.asset.casefold():
        reason = f"keeps its asset “{own.asset}”, not “{remark.asset}”"
        report.skipped.append(Skipped(Path(project.item(item_id).photo.path), reason))
    curation.add_remark(db, item_id, remark)
