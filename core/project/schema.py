"""The project file's tables, as ordered migrations."""

import sqlite3
from pathlib import Path

from ..errors import GridlensError

APPLICATION_ID = int.from_bytes(b"GrLn")

# Migration n takes format n to n + 1. Released ones never change.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        # AUTOINCREMENT throughout: Undo restores rows under their old ids.
        """CREATE TABLE settings (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL UNIQUE,
            value NOT NULL)""",
        """CREATE TABLE classes (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL,
            colour TEXT NOT NULL,
            hotkey TEXT NOT NULL)""",
        # Paths are bytes because file names need not be valid Unicode.
        """CREATE TABLE photos (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            path BLOB NOT NULL,
            hash TEXT NOT NULL,
            bytes INTEGER NOT NULL,
            width INTEGER NOT NULL,
            height INTEGER NOT NULL,
            modified INTEGER NOT NULL)""",
        "CREATE INDEX photos_by_hash ON photos (hash)",
        """CREATE TABLE items (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            photo_id INTEGER NOT NULL REFERENCES photos,
            class_id INTEGER REFERENCES classes ON DELETE SET NULL)""",
        "CREATE INDEX items_by_photo ON items (photo_id)",
        "CREATE INDEX items_by_class ON items (class_id)",
        "CREATE TABLE copies (hash TEXT PRIMARY KEY, jpeg BLOB NOT NULL)",
        """CREATE TABLE models (
            engine TEXT PRIMARY KEY,
            fingerprint TEXT NOT NULL,
            arrays BLOB NOT NULL)""",
    ),
    (
        # The model comes last, so that listing the runs does not read it.
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            token TEXT NOT NULL,
            engine TEXT NOT NULL,
            kind TEXT NOT NULL,
            state TEXT NOT NULL,
            started TEXT NOT NULL,
            settings TEXT NOT NULL,
            report TEXT NOT NULL,
            model BLOB)""",
    ),
    (
        "ALTER TABLE classes ADD severity INTEGER NOT NULL DEFAULT 0",
        # Every photo has one item without a box. Its regions are further items.
        *(f"ALTER TABLE items ADD {edge} INTEGER" for edge in ("x0", "y0", "x1", "y1")),
        "ALTER TABLE items ADD region_hash TEXT",
        "ALTER TABLE items ADD state INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE items ADD severity INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE items ADD note TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE items ADD asset TEXT NOT NULL DEFAULT ''",
        "CREATE INDEX regions ON items (id) WHERE region_hash NOT NULL",
        "CREATE INDEX found ON items (id, state) WHERE state",
        "CREATE INDEX remarked ON items (id) WHERE severity OR note != '' OR asset != ''",
        # Proposals are no edit, so undoing an import must take them along.
        """CREATE TRIGGER items_go_with_their_photo BEFORE DELETE ON photos
            BEGIN DELETE FROM items WHERE photo_id = old.id; END""",
        """CREATE TABLE captures (
            hash TEXT PRIMARY KEY,
            taken TEXT NOT NULL,
            latitude REAL,
            longitude REAL,
            altitude REAL,
            camera TEXT NOT NULL,
            orientation INTEGER NOT NULL)""",
    ),
    (
        "ALTER TABLE classes ADD description TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE classes ADD target INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE items ADD split INTEGER NOT NULL DEFAULT 0",
        # Pictures cut from one photo, say, of which an imported set's manifest has told.
        "ALTER TABLE items ADD kin TEXT NOT NULL DEFAULT ''",
        # An example that came in a class pack, and was not inspected here.
        "ALTER TABLE items ADD lent INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX lent ON items (id) WHERE lent",
        # A settled claim stays, so that taking in the same source again does not reopen it.
        """CREATE TABLE claims (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            item_id INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
            class_id INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
            source TEXT NOT NULL,
            settled INTEGER NOT NULL DEFAULT 0,
            UNIQUE (item_id, class_id, source))""",
        """CREATE TABLE dismissals (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL,
            hash TEXT NOT NULL,
            UNIQUE (kind, hash))""",
    ),
)
FORMAT = len(MIGRATIONS)


def not_a_project(path: Path) -> GridlensError:
    return GridlensError(f"{path} is not a Gridlens project. Choose a .gridlens file.")


def stored_format(db: sqlite3.Connection, path: Path) -> int:
    """The file's format, 0 for an empty file. Refuses foreign and newer files."""
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        if db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise not_a_project(path)
        return 0
    if version > FORMAT:
        raise GridlensError(
            f"{path} was saved by a newer Gridlens (format {version}; this one reads up to "
            f"{FORMAT}). Update Gridlens to open it. The file was not changed."
        )
    return version


def migrate(db: sqlite3.Connection, version: int) -> None:
    """Bring `db` from `version` to the current format, inside the caller's transaction."""
    for migration in MIGRATIONS[version:]:
        for statement in migration:
            db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
