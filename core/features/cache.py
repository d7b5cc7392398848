"""A bounded store of what was computed from photos, keyed by content hash and by kind."""

import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from itertools import batched
from pathlib import Path

from ..errors import GridlensError, disk_full, writing
from ..folders import cache_folder

MAX_BYTES = 6 * 10**9
_HASHES_PER_QUERY = 500


_thread = threading.local()


class _SelfClosing(sqlite3.Connection):
    def __del__(self) -> None:
        self.close()


def fetch(kind: str, hashes: Sequence[str]) -> dict[str, bytes]:
    """An entry that fails its checksum is dropped, so that it is made again."""
    found, damaged = {}, []
    for each, sealed in _select("hash, data", kind, hashes):
        if sealed[:4] == _checksum(data := sealed[4:]):
            found[each] = data
        else:
            damaged.append((kind, each))
    if damaged:
        _use(lambda db: db.executemany("DELETE FROM entries WHERE kind = ? AND hash = ?", damaged))
    return found


def present(kind: str, hashes: Sequence[str]) -> set[str]:
    return {row[0] for row in _select("hash, NULL", kind, hashes)}


def sound(kind: str, hashes: Sequence[str]) -> set[str]:
    """Like `present`, but each entry is read and checked."""
    return {each for some in batched(hashes, _HASHES_PER_QUERY) for each in fetch(kind, some)}


def store(entries: Iterable[tuple[str, str, bytes]]) -> None:
    """Each entry is (kind, hash, data)."""
    rows = [(kind, each, _checksum(data) + data) for kind, each, data in entries]
    if rows:
        _use(lambda db: db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows))


def stay_connected() -> None:
    """For a short-lived thread that looks up photo after photo. It lasts as long as the thread."""
    if not hasattr(_thread, "db"):
        with suppress(sqlite3.DatabaseError):
            _thread.db = sqlite3.connect(
                _path(), timeout=60, check_same_thread=False, factory=_SelfClosing
            )


def trim() -> None:
    """Drop the oldest entries until the cache fits. Call it before a job, never during one."""

    def drop_oldest(db: sqlite3.Connection) -> None:
        while _used_bytes(db) > MAX_BYTES:
            dropped = db.execute(
                "DELETE FROM entries WHERE rowid IN "
                "(SELECT rowid FROM entries ORDER BY rowid LIMIT 100)"
            )
            if not dropped.rowcount:
                break

    _use(drop_oldest)


def _path() -> Path:
    return cache_folder() / "photos.sqlite"


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _used_bytes(db: sqlite3.Connection) -> int:
    pages, free, size = (
        int(db.execute(f"PRAGMA {name}").fetchone()[0])
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


def _select(columns: str, kind: str, hashes: Sequence[str]) -> list[tuple[str, bytes]]:
    def read(db: sqlite3.Connection) -> list[tuple[str, bytes]]:
        rows = []
        for some in batched(hashes, _HASHES_PER_QUERY):
            marks = ",".join("?" * len(some))
            query = f"SELECT {columns} FROM entries WHERE kind = ? AND hash IN ({marks})"
            rows += db.execute(query, (kind, *some)).fetchall()
        return rows

    if hashes and (db := getattr(_thread, "db", None)):
        with suppress(sqlite3.DatabaseError):  # the usual way explains or mends it
            return read(db)
    return _use(read) if hashes else []


def _use[Result](action: Callable[[sqlite3.Connection], Result], retry: bool = True) -> Result:
    """A connection per use: threads and processes share the file, and it may vanish at any time."""
    path = _path()
    try:
        with closing(sqlite3.connect(path, timeout=60)) as db, db:
            db.execute(
                "CREATE TABLE IF NOT EXISTS entries "
                "(kind TEXT, hash TEXT, data BLOB, PRIMARY KEY (kind, hash))"
            )
            return action(db)
    except sqlite3.DatabaseError as error:
        code = error.sqlite_errorcode & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) and retry:
            with writing(path):
                path.unlink(missing_ok=True)
            return _use(action, retry=False)
        if code == sqlite3.SQLITE_FULL:
            raise disk_full(path) from error
        raise GridlensError(
            f"The cache {path} could not be used: {error}. "
            "Check that its drive is writable and not full."
        ) from error
