"""Everything a person can change in a project. Each function is one undoable step."""

import colorsys
import json
import os
import re
import sqlite3
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..errors import GridlensError, counted
from ..imaging.photo import Photo, file_stamp
from .history import Step
from .items import counted_items
from .snapshot import SEVERITIES, Class, State
from .store import Project, put_setting

MAX_CLASSES = 1000
MAX_PHOTOS = 150_000
MAX_NAME_LENGTH = 120
MAX_GOAL = 10_000
MAX_NOTE_LENGTH = 2000
HOTKEYS = "1234567890"
PALETTE = (
    *("#3b82f6", "#f59e0b", "#10b981", "#ef4444", "#8b5cf6", "#06b6d4"),
    *("#ec4899", "#84cc16", "#b45309", "#64748b", "#0f766e", "#a21caf"),
)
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


def one_line(text: str) -> str:
    """Names that look alike are stored alike: macOS writes 'é' in folder names as two letters."""
    visible = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def clean_name(name: str) -> str:
    if not (cleaned := one_line(name)):
        raise GridlensError("A class needs a name.")
    if len(cleaned) > MAX_NAME_LENGTH:
        raise GridlensError(
            f"“{cleaned[:30]}…” is too long for a class name. "
            f"Use at most {MAX_NAME_LENGTH} characters."
        )
    return cleaned


def class_named(classes: Iterable[Class], name: str) -> Class | None:
    """Letter case does not tell classes apart."""
    wanted = clean_name(name).casefold()
    return next((each for each in classes if each.name.casefold() == wanted), None)


def free_name(classes: Sequence[Class], name: str) -> str:
    numbered = (f"{name[: MAX_NAME_LENGTH - 5]} {n}" for n in range(2, len(classes) + 3))
    return next(each for each in numbered if not class_named(classes, each))


def create_class(project: Project, name: str) -> None:
    _refuse_taken(project, name)
    with project.edit(f"Create class “{clean_name(name)}”") as db:
        class_id_for(project, db, name)


def rename_class(project: Project, class_id: int, name: str) -> None:
    _refuse_taken(project, name, unless=class_id)
    with project.edit(f"Rename class “{_existing(project, class_id).name}”") as db:
        db.execute("UPDATE classes SET name = ? WHERE id = ?", (clean_name(name), class_id))


def recolour_class(project: Project, class_id: int, colour: str) -> None:
    if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
        raise GridlensError(f"“{colour}” is not a colour. Write it as #rrggbb.")
    with project.edit(f"Recolour class “{_existing(project, class_id).name}”") as db:
        db.execute("UPDATE classes SET colour = ? WHERE id = ?", (colour.lower(), class_id))


def set_hotkey(project: Project, class_id: int, hotkey: str) -> None:
    """A class that had this key gets the other's key in exchange. '' means no key."""
    if hotkey not in ("", *HOTKEYS):
        raise GridlensError(f"“{hotkey}” cannot be a hotkey. Use a digit.")
    target = _existing(project, class_id)
    with project.edit(f"Change the key of “{target.name}”") as db:
        if hotkey:
            db.execute("UPDATE classes SET hotkey = ? WHERE hotkey = ?", (target.hotkey, hotkey))
        db.execute("UPDATE classes SET hotkey = ? WHERE id = ?", (hotkey, class_id))


def describe_class(project: Project, class_id: int, description: str, target: int) -> None:
    """A `target` of 0 stands for the project's goal."""
    if len(description) > MAX_NOTE_LENGTH or not 0 <= target <= MAX_GOAL:
        raise GridlensError(
            f"A description takes at most {MAX_NOTE_LENGTH:,} characters, "
            f"and a target is at most {MAX_GOAL:,}."
        )
    with project.edit(f"Describe class “{_existing(project, class_id).name}”") as db:
        db.execute(
            "UPDATE classes SET description = ?, target = ? WHERE id = ?",
            (one_line(description), target, class_id),
        )


def split_class(project: Project, class_id: int, item_ids: Sequence[int], name: str) -> None:
    """Those of the items that are in the class move to a new one, which is as much a defect."""
    _refuse_taken(project, name)
    source = _existing(project, class_id)
    with project.edit(f"Split “{clean_name(name)}” from “{source.name}”") as db:
        new_id = class_id_for(project, db, name)
        db.execute(
            "UPDATE classes SET severity = ?, target = ? WHERE id = ?",
            (source.severity, source.target, new_id),
        )
        db.executemany(
            "UPDATE items SET class_id = ? WHERE id = ? AND class_id = ?",
            ((new_id, each, class_id) for each in item_ids),
        )


def set_defects(project: Project, severities: Mapping[int, int]) -> None:
    """Mark each class id as a defect of this usual severity or, with 0, as healthy."""
    with project.edit("Mark defects") as db:
        db.executemany(
            "UPDATE classes SET severity = ? WHERE id = ?",
            [(_checked(severity), class_id) for class_id, severity in severities.items()],
        )


def merge_classes(project: Project, class_id: int, into_id: int) -> None:
    source, target = _existing(project, class_id), _existing(project, into_id)
    if source == target:
        raise GridlensError("A class cannot be merged into itself.")
    with project.edit(f"Merge “{source.name}” into “{target.name}”") as db:
        db.execute("UPDATE items SET class_id = ? WHERE class_id = ?", (into_id, class_id))
        db.execute(
            "UPDATE OR IGNORE claims SET class_id = ? WHERE class_id = ?", (into_id, class_id)
        )
        db.execute("DELETE FROM classes WHERE id = ?", (class_id,))


def delete_class(project: Project, class_id: int) -> None:
    """Its examples stay in the project, unlabelled."""
    with project.edit(f"Delete class “{_existing(project, class_id).name}”") as db:
        db.execute("UPDATE items SET class_id = NULL WHERE class_id = ?", (class_id,))
        db.execute("DELETE FROM classes WHERE id = ?", (class_id,))


def set_goal(project: Project, goal: int) -> None:
    if not 1 <= goal <= MAX_GOAL:
        raise GridlensError(f"The goal must be between 1 and {MAX_GOAL:,} examples a class.")
    with project.edit(f"Set the goal to {goal}") as db:
        if goal != project.goal():
            put_setting(db, "goal", str(goal))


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
        "severity": severity and _checked(severity),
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


def relink(project: Project, paths: Mapping[int, str]) -> None:
    """Point each item id at a file already known to have the same content."""
    with project.edit(f"Relink {counted(len(paths), 'photo')}") as db:
        repoint(db, paths)


def add_classes(project: Project, step: Step, names: Iterable[str]) -> None:
    with project.edit(step) as db:
        for name in names:
            class_id_for(project, db, name)


def add_photos(
    project: Project,
    step: Step,
    added: Sequence[tuple[Photo, str | None]],
    moved: Mapping[int, str],
    names: Mapping[int, str],
    claims: Sequence[NewClaim] = (),
) -> None:
    """One batch of an import: new photos with any class, and changes to photos already there."""
    with project.edit(step) as db:
        ids = insert_photos(db, [photo for photo, _ in added])
        labels = {i: name for i, (_, name) in zip(ids, added, strict=True) if name is not None}
        repoint(db, moved)
        set_labels(project, db, {**names, **labels})
        add_claims(project, db, claims)


def insert_photos(db: sqlite3.Connection, photos: Sequence[Photo]) -> list[int]:
    """Returns the id of each one's item."""
    if db.execute("SELECT count(*) FROM photos").fetchone()[0] + len(photos) > MAX_PHOTOS:
        raise too_many_photos()
    ids = []
    for photo in photos:
        photo_id = db.execute(
            "INSERT INTO photos (path, hash, bytes, width, height, modified) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (os.fsencode(photo.path), *photo[1:]),
        ).lastrowid
        ids.append(
            db.execute("INSERT INTO items (photo_id) VALUES (?)", (photo_id,)).lastrowid or 0
        )
    return ids


def too_many_photos() -> GridlensError:
    return GridlensError(
        f"A project holds at most {MAX_PHOTOS:,} photos. Split them over several projects."
    )


def too_many_classes() -> GridlensError:
    return GridlensError(f"A project holds at most {MAX_CLASSES:,} classes. Merge some first.")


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


def _checked(severity: int) -> int:
    if severity not in range(len(SEVERITIES)):
        raise GridlensError(f"A severity is one of {', '.join(SEVERITIES[1:])}.")
    return severity


def repoint(db: sqlite3.Connection, paths: Mapping[int, str]) -> None:
    db.executemany(
        "UPDATE photos SET path = ?, modified = ? "
        "WHERE id = (SELECT photo_id FROM items WHERE id = ?)",
        ((os.fsencode(path), file_stamp(path)[1], item_id) for item_id, path in paths.items()),
    )


def class_id_for(project: Project, db: sqlite3.Connection, name: str) -> int:
    classes = project.classes()
    if existing := class_named(classes, name):
        return existing.id
    if len(classes) >= MAX_CLASSES:
        raise too_many_classes()
    keys, colours = {each.hotkey for each in classes}, {each.colour for each in classes}
    hotkey = next((key for key in HOTKEYS if key not in keys), "")
    colour = next((c for c in PALETTE if c not in colours), _spread_colour(len(classes)))
    inserted = db.execute(
        "INSERT INTO classes (name, colour, hotkey) VALUES (?, ?, ?)",
        (clean_name(name), colour, hotkey),
    )
    assert inserted.lastrowid
    return inserted.lastrowid


def _spread_colour(number: int) -> str:
    """Steps of the golden angle keep neighbouring classes far apart in hue."""
    rgb = colorsys.hls_to_rgb(number * 0.618034 % 1, 0.42 + 0.08 * (number % 3), 0.68)
    return "#" + "".join(f"{round(channel * 255):02x}" for channel in rgb)


def _existing(project: Project, class_id: int) -> Class:
    for each in project.classes():
        if each.id == class_id:
            return each
    raise GridlensError("That class no longer exists.")


def _refuse_taken(project: Project, name: str, unless: int | None = None) -> None:
    other = class_named(project.classes(), name)
    if other and other.id != unless:
        raise GridlensError(
            f"There is already a class named “{other.name}”. Pick another name, or merge the two."
        )
