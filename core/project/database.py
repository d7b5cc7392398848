"""The SQLite file under a project: its connection, its lock, and its failures in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import GridlensError, disk_full, writing
from . import backups, schema


def connect(path: str | Path) -> sqlite3.Connection:
    # SQLite opens a write-protected file for reading. The journal stays at its default, rollback:
    # WAL fails on network shares, and loses rows when an open project is copied.
    return sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError, sqlite3.IntegrityError:
        raise
    except sqlite3.DatabaseError as error:
        match getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF:
            case sqlite3.SQLITE_FULL:
                raise disk_full(path) from error
            case sqlite3.SQLITE_NOTADB if not backups.backup_path(path).exists():
                raise schema.not_a_project(path) from error
            case sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_CORRUPT:
                raise backups.damaged(path) from error
        advice = "Check that its drive is connected, writable and not full."
        raise GridlensError(f"{path} could not be used: {error}. {advice}") from error


@contextmanager
def sole_editor(path: Path) -> Iterator[None]:
    """The system drops this lock when its process dies, so a crash leaves nothing to clear."""
    from filelock import FileLock, Timeout

    real = path.resolve()
    lock = FileLock(real.with_name(f".{real.name}.lock"), blocking=False, thread_local=False)
    with writing(path):
        try:
            lock.acquire()
        except Timeout as error:
            raise GridlensError(
                f"{path} is already open in another Gridlens window or command. "
                "Close it there, then try again."
            ) from error
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses, and filelock tidies up there itself
            Path(lock.lock_file).unlink()
        lock.release()
