"""Taking in a colleague's project. Photos are matched by content, and no label is overwritten."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import GridlensError, PhotoError, counted, tallies
from ..exchange.class_lists import ClassRow
from ..imaging.decode import decode
from ..imaging.item import LEAST_BOX_SIDE, Box, Item
from ..imaging.scan import Skipped
from ..labelling import TableReport, describe_classes, put_labels
from ..project import captures, curation, edits, regions, schema
from ..project.curation import Curation
from ..project.relink import shared_ending
from ..project.snapshot import SEVERITIES, Remark, Snapshot, Split, SplitRule, State
from ..project.store import Project

_SAME_BOX = 0.8  # two people never draw quite the same box
_HASH = f"GLOB '{'[0-9a-f]' * 32}'"
_SEVERITY = f"severity BETWEEN 0 AND {len(SEVERITIES) - 1}"
# What holds of every row. SQLite checks neither this nor the type of a value.
_SOUND = {
    "classes": f"{_SEVERITY} AND target BETWEEN 0 AND {edits.MAX_GOAL}",
    "photos": f"hash {_HASH} AND min(bytes, width, height) > 0 AND NOT instr(path, x'00') "
    "AND (SELECT count(*) FROM items WHERE photo_id = photos.id AND region_hash IS NULL) = 1",
    "items": f"{_SEVERITY} AND state BETWEEN 0 AND {max(State)} AND split BETWEEN 0 AND "
    f"{max(Split)} AND (region_hash IS NULL OR region_hash {_HASH} AND min(x0, y0) >= 0 "
    f"AND min(x1 - x0, y1 - y0) >= {LEAST_BOX_SIDE} "
    "AND (SELECT x1 <= width AND y1 <= height FROM photos WHERE id = photo_id))",
    **dict.fromkeys(("captures", "claims", "copies", "dismissals"), "1"),
}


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
    with _refusing_nonsense(path):
        other = Project(path, edit=False)
    with other:
        with _refusing_nonsense(path):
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
            db.executemany("UPDATE items SET lent = 1 WHERE id = ?", zip(new))
            curation.put_dismissals(db, sorted(theirs.dismissed))
            if theirs.splits.any() and not ours.splits.any():
                pairs = zip(theirs.snapshot.items.ids.tolist(), theirs.splits.tolist(), strict=True)
                splits = {ids[each]: split for each, split in pairs if each in ids}
                curation.put_splits(db, theirs.snapshot.split_rule, splits)
            copies = _whole_copies(other, project.examples_without_copy())
            db.executemany("INSERT INTO copies VALUES (?, ?)", copies)
        captures.keep(project, their_captures | captures.stored(project))
    return report


def _damaged(path: Path, cause: str) -> GridlensError:
    return GridlensError(f"{path} is damaged ({cause}). Ask for another copy.")


@contextmanager
def _refusing_nonsense(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, RecursionError, sqlite3.Error) as error:
        raise _damaged(path, "a part of it makes no sense") from error


def _check_whole(other: Project) -> None:
    """Damage that came in with a merge would stay in the project."""
    if not other.path.stat().st_size:
        raise GridlensError(f"{other.path} is empty, and no project. Ask for another copy.")
    if (verdict := other.query("PRAGMA integrity_check(1)")[0][0]) != "ok":
        raise _damaged(other.path, " ".join(verdict.split()))
    with closing(sqlite3.connect(":memory:")) as blank:
        schema.migrate(blank, 0)
        for table, sound in _SOUND.items():
            columns = blank.execute(listing := f"PRAGMA table_info({table})").fetchall()
            types = (f"typeof({c[1]}) IN ('null', '{c[2].lower()}')" for c in columns)
            unsound = f"SELECT 1 FROM {table} WHERE ({' AND '.join(types)} AND {sound}) IS NOT 1"
            if other.query(listing) != columns or other.query(f"{unsound} LIMIT 1"):
                raise _damaged(other.path, f"its {table} make no sense")
    if other.query("SELECT 1 FROM pragma_foreign_key_check LIMIT 1"):
        raise _damaged(other.path, "a photo or a class that it refers to is gone")
    rule = other.split_rule()
    if list(map(type, rule)) != list(map(type, SplitRule())):
        raise _damaged(other.path, "its split makes no sense")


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
    edits.repoint(db, found)
    report.photos, report.shared = len(new), len(ids)
    report.missing = sum(bool(each.problem()) for each in new.values())
    return ids | dict(zip(new, edits.insert_photos(db, list(new.values())), strict=True))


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
