"""An open project file: its transactions, and what is read from it."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from ..errors import GridlensError, writing
from ..folders import absolute, is_writable
from ..imaging.item import Item
from ..imaging.photo import file_stamp
from . import backups, schema, soundness
from .database import connect, explained, sole_editor
from .history import History, Step
from .reading import Reader
from .snapshot import DEFAULT_GOAL, Class, Snapshot, SplitRule

SUFFIX = ".gridlens"
_COPIED_HEALTHY_REGIONS = 500


class Project:
    """Every change is a committed transaction. Use one `Project` from one thread at a time."""

    def __init__(
        self, path: str | Path, *, create: bool = False, edit: bool = True, scratch: bool = False
    ) -> None:
        """With `edit=False` the file is only read, and may be open for editing elsewhere.

        A `scratch` project gets no backup.
        """
        self._scratch = scratch
        self.path = absolute(path)
        if is_new := create and not os.path.exists(self.path):  # noqa: PTH110
            with writing(self.path):
                self.path.parent.mkdir(parents=True, exist_ok=True)
                backups.backup_path(self.path).unlink(missing_ok=True)  # an earlier project's
                self.path.touch()
        if not os.path.exists(self.path):  # noqa: PTH110  (Path.exists raises on a bad name)
            raise GridlensError(f"There is no project at {self.path}. Check the path.")
        if not self.path.is_file():
            raise schema.not_a_project(self.path)
        writable = is_writable(self.path) and is_writable(self.path.resolve().parent)
        self.read_only = not (edit and writable)
        self._backed_up_changes, self._is_closed = 0, False
        self._reader = Reader(self, self._located)
        with ExitStack() as opened, _as_damage(self.path), explained(self.path):
            self._db = opened.enter_context(closing(connect(self.path)))
            version = schema.stored_format(self._db, self.path)
            if not (version or is_new) and backups.backup_path(self.path).exists():
                raise backups.damaged(self.path)
            self._db.execute("PRAGMA foreign_keys = ON")
            self._db.execute("PRAGMA synchronous = FULL")
            if not self.read_only:
                opened.enter_context(sole_editor(self.path))
            if version < schema.FORMAT:
                self._upgrade(version, opened)
            self.history = History(self._db)
            self._moved_from = self._follow_move()
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with closing(self):
            self._blame_damage_for(error)

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        if not self.read_only and (self.history.done or self.history.undone):
            # Until now, Undo could still make these photos examples again.
            with suppress(GridlensError), self.transaction() as db:
                db.execute(f"DELETE FROM copies WHERE hash NOT IN ({_EXAMPLE_HASHES})")
                db.execute("DELETE FROM captures WHERE hash NOT IN (SELECT hash FROM photos)")
        self.back_up(closing_it=True)
        self._opened.close()

    def back_up(self, closing_it: bool = False) -> None:
        """Only if that is due."""
        changes = 0 if self.read_only or self._scratch else self._db.total_changes
        if changes > self._backed_up_changes and backups.is_due(self.path, closing_it):
            self._backed_up_changes = changes
            backups.back_up(self._db, self.path)

    def require_editable(self) -> None:
        if self.read_only:
            raise GridlensError(
                f"{self.path} is read-only, so it cannot be changed. "
                "Copy it to a folder that you can write to, and open the copy."
            )

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A change that Undo does not see."""
        self.require_editable()
        self.history.reversal = []
        with self._atomic():
            yield self._db
        changes = ("INSERT INTO items", "UPDATE photos", "UPDATE items SET region_hash")
        if any(statement.startswith(changes) for statement in self.history.reversal):
            self._reader.forget_items()

    @contextmanager
    def edit(self, step: Step | str) -> Iterator[sqlite3.Connection]:
        """One undoable edit. Passing a `Step` again adds to it, as an import's batches do."""
        with self.transaction() as db:
            yield db
        self.history.record(Step(step) if isinstance(step, str) else step)

    def undo(self) -> None:
        self._travel(self.history.done, self.history.undone)

    def redo(self) -> None:
        self._travel(self.history.undone, self.history.done)

    def query(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with explained(self.path):
            return self._db.execute(sql, values).fetchall()

    def setting(self, name: str, default: str) -> str:
        found = self.query("SELECT value FROM settings WHERE name = ?", name)
        return str(found[0][0]) if found else default

    def goal(self) -> int:
        return int(self.setting("goal", str(DEFAULT_GOAL)))

    def classes(self) -> tuple[Class, ...]:
        rows = self.query(f"SELECT {', '.join(Class._fields)} FROM classes ORDER BY id")
        return tuple(Class(*row) for row in rows)

    def split_rule(self) -> SplitRule:
        return SplitRule(*json.loads(self.setting("split", "[]")))

    def snapshot(self) -> Snapshot:
        try:
            with self._atomic("DEFERRED"):
                return self._reader.snapshot()
        except soundness.NONSENSE as error:
            self._blame_damage_for(error)
            raise

    def item(self, item_id: int) -> Item:
        if not (found := self._reader.select_items("items.id = ?", item_id)):
            raise GridlensError("That photo or region is no longer in the project.")
        return found[0]

    def reduced_copy(self, content_hash: str) -> bytes | None:
        found = self.query("SELECT jpeg FROM copies WHERE hash = ?", content_hash)
        return found[0][0] if found else None

    def examples_without_copy(self) -> list[str]:
        """Healthy regions are confirmed by the thousand, and a class needs only the first."""
        surplus = (
            "SELECT region_hash FROM (SELECT region_hash, row_number() OVER "
            "(PARTITION BY class_id ORDER BY items.id) AS place FROM items JOIN classes "
            "ON classes.id = class_id WHERE region_hash NOT NULL AND NOT classes.severity) "
            "WHERE place > ?"
        )
        query = f"{_EXAMPLE_HASHES} EXCEPT SELECT hash FROM copies EXCEPT {surplus}"
        return [row[0] for row in self.query(query, _COPIED_HEALTHY_REGIONS)]

    def keep_copies(self, copies: Iterable[tuple[str, bytes]]) -> None:
        with self.transaction() as db:
            db.executemany("INSERT OR IGNORE INTO copies VALUES (?, ?)", copies)

    def _blame_damage_for(self, error: BaseException | None) -> None:
        """An error that may come from a damaged row gives way to a message, if there is one."""
        if isinstance(error, soundness.NONSENSE) and not self._is_closed and soundness.fault(self):
            raise backups.damaged(self.path) from error

    def _upgrade(self, version: int, opened: ExitStack) -> None:
        if self.read_only:  # bring a copy up to date instead
            copy = opened.enter_context(closing(connect(":memory:")))
            self._db.backup(copy)
            self._db = copy
        with self._atomic():
            schema.migrate(self._db, version)

    def _follow_move(self) -> Path | None:
        """Photos that moved along with the project are found again without asking."""
        here = self.path.parent
        stored = self.query("SELECT value FROM settings WHERE name = 'folder'")
        before = Path(os.fsdecode(stored[0][0])) if stored else None
        if before == here:
            return None
        if not self.read_only:
            with suppress(GridlensError):  # a full disk must not keep the project shut
                with self.transaction() as db:
                    for photo_id, path, size in self.query("SELECT id, path, bytes FROM photos"):
                        moved = os.fsencode(_moved(os.fsdecode(path), size, before, here))
                        db.execute("UPDATE photos SET path = ? WHERE id = ?", (moved, photo_id))
                    put_setting(db, "folder", os.fsencode(here))
                return None
        return before

    def _located(self, path: str, size: int) -> str:
        return _moved(path, size, self._moved_from, self.path.parent)

    def _travel(self, source: list[Step], destination: list[Step]) -> None:
        if not source:
            return
        step = source[-1]
        with self.transaction():
            self.history.replay(step)
        step.statements = self.history.reversal
        if any(statement.startswith("DELETE FROM items") for statement in step.statements):
            self._reader.forget_items()  # restored items keep their old, lower ids
        destination.append(source.pop())
        step.undone = self.history.just_undid = destination is self.history.undone

    @contextmanager
    def _atomic(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        with explained(self.path):
            self._db.execute(f"BEGIN {mode}")
            try:
                yield
                self._db.commit()
            finally:
                self._db.rollback()


_EXAMPLE_HASHES = (
    "SELECT coalesce(region_hash, hash) FROM items JOIN photos ON photos.id = photo_id "
    "WHERE class_id IS NOT NULL"
)


def put_setting(db: sqlite3.Connection, name: str, value: str | bytes) -> None:
    db.execute(
        "INSERT INTO settings (name, value) VALUES (?, ?) "
        "ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        (name, value),
    )


def put_active(db: sqlite3.Connection, engine: str, run_id: int = 0) -> None:
    """Choose what makes the predictions: a run's model, or with 0 an engine that needs no run."""
    put_setting(db, "engine", engine)
    put_setting(db, "run", str(run_id))


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except soundness.NONSENSE as error:
        raise backups.damaged(path) from error


def _moved(path: str, size: int, before: Path | None, here: Path) -> str:
    if before is None or os.path.exists(path):  # noqa: PTH110
        return path
    with suppress(ValueError):  # on Windows, no relative path leads to another drive
        candidate = absolute(here / os.path.relpath(path, before))
        if file_stamp(candidate)[0] == size:
            return str(candidate)
    return path
