"""Edits that add photos or say where they are."""

import os
import sqlite3
from collections.abc import Mapping, Sequence

from ..errors import GridlensError, counted
from ..imaging.photo import Photo, file_stamp
from .edits import NewClaim, add_claims, set_labels
from .history import Step
from .store import Project

MAX_PHOTOS = 150_000


def relink(project: Project, paths: Mapping[int, str]) -> None:
    """Point each item id at a file already known to have the same content."""
    with project.edit(f"Relink {counted(len(paths), 'photo')}") as db:
        repoint(db, paths)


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


def repoint(db: sqlite3.Connection, paths: Mapping[int, str]) -> None:
    db.executemany(
        "UPDATE photos SET path = ?, modified = ? "
        "WHERE id = (SELECT photo_id FROM items WHERE id = ?)",
        ((os.fsencode(path), file_stamp(path)[1], item_id) for item_id, path in paths.items()),
    )
