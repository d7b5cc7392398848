"""The record of each training run, sweep and study. Undo does not see these."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from json import dumps, loads
from typing import Any, Literal

from ..errors import GridlensError
from .store import Project, put_active

type Kind = Literal["train", "sweep", "study"]
PACK = "pack"  # the engine that a class pack's run is recorded under


class State(StrEnum):
    UNFINISHED = "unfinished"  # queued, running or interrupted
    FINISHED = "finished"
    STOPPED = "stopped"
    FAILED = "failed"


@dataclass(frozen=True, eq=False)
class Run:
    """`token` names its checkpoint. `report` holds the data version, curves and scores."""

    id: int
    token: str
    engine: str
    kind: Kind
    state: State
    started: str
    settings: Mapping[str, Any]
    report: Mapping[str, Any]
    has_model: bool = False

    @property
    def is_pack(self) -> bool:
        """Its model came in a class pack, whose examples are reduced copies."""
        return self.engine == PACK

    @property
    def title(self) -> str:
        return f"{'Run' if self.kind == 'train' else self.kind.title()} {self.id}"


def all_runs(project: Project) -> tuple[Run, ...]:
    rows = project.query(
        "SELECT id, token, engine, kind, state, started, settings, report, length(model) "
        "FROM runs ORDER BY id"
    )
    return tuple(
        Run(n, token, engine, kind, State(state), started, loads(given), loads(got), bool(size))
        for n, token, engine, kind, state, started, given, got, size in rows
    )


def run_numbered(project: Project, run_id: int) -> Run:
    for run in all_runs(project):
        if run.id == run_id:
            return run
    raise GridlensError(f"{project.path} has no run {run_id}. `gridlens-cli runs` lists them.")


def begin(
    project: Project,
    engine: str,
    kind: Kind,
    settings: Mapping[str, Any],
    report: Mapping[str, Any],
    state: State = State.UNFINISHED,
) -> Run:
    token, started = uuid.uuid4().hex, datetime.now().astimezone().isoformat(timespec="seconds")
    values = token, engine, kind, state, started
    with project.transaction() as db:
        added = db.execute(
            "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL)",
            (*values, dumps(settings), dumps(report)),
        )
    return Run(added.lastrowid or 0, *values, settings, report)


def conclude(
    project: Project, run: Run, state: State, report: Mapping[str, Any], model: bytes | None = None
) -> Run:
    report = {**run.report, "message": "", **report}
    with project.transaction() as db:
        db.execute(
            "UPDATE runs SET state = ?, settings = ?, report = ?, model = ? WHERE id = ?",
            (state, dumps(run.settings), dumps(report), model, run.id),
        )
    return replace(run, state=state, report=report, has_model=model is not None)


def model_of(project: Project, run: Run) -> bytes:
    found = project.query("SELECT model FROM runs WHERE id = ?", run.id)
    if not (found and found[0][0]):
        raise GridlensError(f"{run.title} has no model. Choose a training run that finished.")
    return bytes(found[0][0])


def active_id(project: Project) -> int:
    return int(project.setting("run", "0"))


def delete(project: Project, run: Run, fallback_engine: str) -> None:
    with project.transaction() as db:
        db.execute("DELETE FROM runs WHERE id = ?", (run.id,))
        if active_id(project) == run.id:
            put_active(db, fallback_engine)
