"""Each project's automatic backup. In the data folder, it outlives the project's drive."""

import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from blake3 import blake3

from ..errors import DamagedProject, GridlensError
from ..folders import data_folder, free_name, replacing

_SMALL_BYTES = 50_000_000  # up to which copying takes no time worth noticing
_WHILE_OPEN_SECONDS, _LARGE_SECONDS, _KEPT_SECONDS = 300, 1800, 180 * 24 * 3600


def backup_path(project: Path) -> Path:
    name = blake3(os.fsencode(os.path.realpath(project))).hexdigest(12)
    return data_folder() / "backups" / f"{name}.backup"


def is_due(project: Path, closing_it: bool) -> bool:
    try:
        own, backup = project.stat(), backup_path(project)
        made = backup.stat().st_mtime if backup.exists() else 0
    except OSError, GridlensError:
        return False
    if own.st_size > _SMALL_BYTES:
        return closing_it and made < own.st_mtime and time.time() - made > _LARGE_SECONDS
    return closing_it or time.time() - made > _WHILE_OPEN_SECONDS


def back_up(db: sqlite3.Connection, project: Path) -> None:
    """A damaged project never replaces a sound backup, and a failure here stops nothing."""
    with suppress(GridlensError, sqlite3.Error, OSError):
        with (
            replacing(path := backup_path(project)) as scratch,
            closing(sqlite3.connect(scratch)) as copy,
        ):
            db.backup(copy)
            if copy.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError
        for other in path.parent.iterdir():
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                other.unlink()


def damaged(project: Path) -> GridlensError:
    if not (backup := backup_path(project)).exists():
        return GridlensError(
            f"{project} is damaged, and this computer has no backup of it. Restore it from a copy."
        )
    made = f"{datetime.fromtimestamp(backup.stat().st_mtime):%d %b %Y, %H:%M}"
    return DamagedProject(
        f"{project} is damaged. Restore its automatic backup of {made}, "
        "in the window or with `gridlens-cli restore`.",
        project,
        made,
    )


def restore(project: Path) -> Path:
    """Into a new file beside the project, which is left as it is."""
    if not (backup := backup_path(project)).exists():
        raise GridlensError(f"This computer has no backup of {project}. Check the path.")
    path = free_name(project.with_stem(f"{project.stem} restored"))
    with replacing(path) as scratch:
        shutil.copyfile(backup, scratch)
    return path
