"""Undo and redo for every edit: triggers record how to reverse each change to a row."""

import sqlite3
from dataclasses import dataclass, field

UNDOABLE_TABLES = ("settings", "classes", "photos", "items", "claims", "dismissals")
MAX_STEPS = 1000


@dataclass(eq=False)
class Step:
    """What one Undo reverses. `statements` run last to first."""

    title: str
    statements: list[str] = field(default_factory=list)
    undone: bool = False


class History:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self.just_undid = False
        self._db = db
        self.reversal: list[str] = []  # of the running or last transaction
        db.create_function("remember", 1, self._remember)
        for table in UNDOABLE_TABLES:
            self._watch(table)

    def record(self, step: Step) -> None:
        """Make the last transaction part of `step`. One that changed nothing is no step."""
        if self.reversal and not step.statements:
            self.done.append(step)
            del self.done[:-MAX_STEPS]
            self.undone.clear()
            self.just_undid = False
        step.statements += self.reversal

    def forget(self, title: str) -> None:
        """Steps that a change outside the history has overtaken."""
        for steps in (self.done, self.undone):
            steps[:] = [each for each in steps if each.title != title]
        self.just_undid = False

    def replay(self, step: Step) -> None:
        self._db.execute("PRAGMA defer_foreign_keys = ON")
        for statement in reversed(step.statements):
            self._db.execute(statement)

    def _remember(self, statement: str) -> None:
        self.reversal.append(statement)

    def _watch(self, table: str) -> None:
        info = self._db.execute(f"PRAGMA table_info({table})").fetchall()
        columns = [name for _, name, _, _, _, is_key in info if not is_key]
        old_values = " || ',' || ".join(f"quote(old.{name})" for name in ("rowid", *columns))
        restore = f"'INSERT INTO {table} (rowid, {', '.join(columns)}) VALUES ('"
        reversals = [
            ("INSERT", "1", f"'DELETE FROM {table} WHERE rowid = ' || new.rowid"),
            ("DELETE", "1", f"{restore} || {old_values} || ')'"),
        ]
        # Column by column, so that undoing a label leaves a later relink alone.
        reversals += [
            (
                f"UPDATE OF {name}",
                f"old.{name} IS NOT new.{name}",
                f"'UPDATE {table} SET {name} = ' || quote(old.{name}) "
                "|| ' WHERE rowid = ' || old.rowid",
            )
            for name in columns
        ]
        for number, (event, condition, reversal) in enumerate(reversals):
            self._db.execute(
                f"CREATE TEMP TRIGGER undo_{table}_{number} AFTER {event} ON {table} "
                f"WHEN {condition} BEGIN SELECT remember({reversal}); END"
            )
