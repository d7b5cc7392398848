"""Edits to classes and their goal. Each function that takes no `db` is one undoable step."""

import colorsys
import re
import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from ..errors import GridlensError
from .history import Step
from .names import MAX_NOTE_LENGTH, class_named, clean_name, one_line
from .snapshot import MAX_GOAL, SEVERITIES, Class
from .store import Project, put_setting

MAX_CLASSES = 1000
HOTKEYS = "1234567890"
PALETTE = (
    *("#3b82f6", "#f59e0b", "#10b981", "#ef4444", "#8b5cf6", "#06b6d4"),
    *("#ec4899", "#84cc16", "#b45309", "#64748b", "#0f766e", "#a21caf"),
)


def create_class(project: Project, name: str) -> None:
    _refuse_taken(project, name)
    with project.edit(f"Create class “{clean_name(name)}”") as db:
        class_id_for(project, db, name)


def rename_class(project: Project, class_id: int, name: str) -> None:
    _refuse_taken(project, name, unless=class_id)
    with project.edit(f"Rename class “{_existing(project, class_id).name}”") as db:
        db.execute("UPDATE classes SET name = ? WHERE id = ?", (clean_name(name), class_id))


def checked_colour(colour: str) -> str:
    if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
        raise GridlensError(f"“{colour}” is not a colour. Write it as #rrggbb.")
    return colour.lower()


def recolour_class(project: Project, class_id: int, colour: str) -> None:
    with project.edit(f"Recolour class “{_existing(project, class_id).name}”") as db:
        db.execute("UPDATE classes SET colour = ? WHERE id = ?", (checked_colour(colour), class_id))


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
            [(checked_severity(severity), class_id) for class_id, severity in severities.items()],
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


def add_classes(project: Project, step: Step, names: Iterable[str]) -> None:
    with project.edit(step) as db:
        for name in names:
            class_id_for(project, db, name)


def too_many_classes() -> GridlensError:
    return GridlensError(f"A project holds at most {MAX_CLASSES:,} classes. Merge some first.")


def checked_severity(severity: int) -> int:
    if severity not in range(len(SEVERITIES)):
        raise GridlensError(f"A severity is one of {', '.join(SEVERITIES[1:])}.")
    return severity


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
