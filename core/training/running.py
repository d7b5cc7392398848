"""A run's life: planned, recorded, trained from its checkpoint, concluded, and put to use."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from blake3 import blake3

from ..chosen import Chosen
from ..engines import DEFAULT_ENGINE, engine_named
from ..errors import Diverged, GridlensError, writing
from ..folders import data_folder
from ..jobs.progress import Progress
from ..project import runs
from ..project.runs import Kind, Run, State
from ..project.snapshot import Snapshot
from ..project.store import Project, put_active
from . import TRAINERS, check_engine_name, packed
from .contract import Outcome, Plan, Settings, Task
from .display import Display
from .distil.recipe import IMPORTED
from .distil.stored import NAME

_ORPHAN_SECONDS = 30 * 24 * 3600


def plan(engine: str, kind: Kind, snapshot: Snapshot, given: Settings, past: Sequence[Run]) -> Plan:
    """A setting that is absent or None is chosen to suit the project."""
    trainer = TRAINERS[engine]
    options = {each.name: each for each in trainer.options if each.only_for in (None, kind)}
    given = {name: value for name, value in given.items() if value is not None}
    if strange := sorted(given.keys() - options.keys()):
        raise GridlensError(
            f"There is no setting “{strange[0]}” here. Choose from: {', '.join(options)}."
        )
    read = {name: options[name].read(value) for name, value in given.items()}
    return trainer.plan(snapshot, kind, read, past)


def begin(project: Project, engine: str, kind: Kind, given: Settings, resume: bool = False) -> Run:
    """With `resume`, the same request on the same data goes on where it was cut off."""
    project.require_editable()
    snapshot, past = project.snapshot(), runs.all_runs(project)
    settings = plan(engine, kind, snapshot, given, past).settings
    for run in past if resume else ():
        if can_resume(run) and (run.engine, run.kind, run.settings) == (engine, kind, settings):
            if run.report["data_version"] == snapshot.data_version:
                return runs.conclude(project, run, State.UNFINISHED, {"resumed": True})
            discard(project, run)
    return runs.begin(project, engine, kind, settings, {"data_version": snapshot.data_version})


def default_run(project: Project, engine: str) -> Run | None:
    """One with the default settings on today's data, finished or under way."""
    snapshot, past = project.snapshot(), runs.all_runs(project)
    wanted = (
        engine,
        "train",
        plan(engine, "train", snapshot, {}, past).settings,
        snapshot.data_version,
    )
    usable = (run for run in past if run.state in (State.FINISHED, State.UNFINISHED))
    return next(
        (
            r
            for r in usable
            if (r.engine, r.kind, r.settings, r.report.get("data_version")) == wanted
        ),
        None,
    )


def can_resume(run: Run) -> bool:
    return run.state == State.UNFINISHED or bool(run.report.get("resumable"))


def work(project: Path, run: Run, crashes: int, progress: Progress) -> Outcome:
    """The long part. It only reads the project, so a worker can do it."""
    _make(folder := _checkpoint_folder(run.token))
    task = Task(project, folder, run.kind, run.settings, crashes)
    return TRAINERS[run.engine].run(task, progress)


def conclude(project: Project, run: Run, outcome: Outcome) -> Run:
    report: dict[str, Any] = outcome.report | {"resumable": False}
    if outcome.model:
        report["checksum"] = blake3(outcome.model).hexdigest(16)
    state = State.STOPPED if outcome.stopped else State.FINISHED
    run = replace(run, settings={**run.settings, **report.pop("amounts", {})})
    run = runs.conclude(project, run, state, report, outcome.model)
    _drop_checkpoint(run)
    return run


def fail(project: Project, run: Run, error: GridlensError, so_far: Settings) -> Run:
    """The checkpoint stays where the cause may pass, as a full disk does."""
    resumable = not isinstance(error, Diverged)
    report = {**so_far, "message": str(error), "resumable": resumable}
    if not resumable:
        _drop_checkpoint(run)
    return runs.conclude(project, run, State.FAILED, report)


def discard(project: Project, run: Run) -> None:
    runs.delete(project, run, DEFAULT_ENGINE)
    _drop_checkpoint(run)


def chosen_model(project: Project, run_id: int | None = None) -> Chosen:
    """A run's model; with 0 the default engine; with None whichever is active."""
    if run_id is None and not (run_id := runs.active_id(project)):
        return Chosen(engine_named(project.setting("engine", DEFAULT_ENGINE)))
    if not run_id:
        return Chosen(engine_named(DEFAULT_ENGINE))
    run = runs.run_numbered(project, run_id)
    if not run.is_pack:
        check_engine_name(run.engine)
    model = runs.model_of(project, run)
    if blake3(model).hexdigest(16) != run.report.get("checksum"):
        raise GridlensError(f"The model of run {run.id} is damaged. Choose another model.")
    restore = packed.restore if run.is_pack else TRAINERS[run.engine].restore
    return restore(model, run.id)


def activate(project: Project, run_id: int) -> Chosen:
    chosen = chosen_model(project, run_id)
    chosen.trained_head(project.snapshot())  # refuses a model whose classes are all gone
    with project.transaction() as db:
        put_active(db, chosen.engine.name, run_id)
    return chosen


def is_stale(run: Run, snapshot: Snapshot) -> bool:
    """Whether labels have changed since. A model whose head still refits is never stale."""
    return bool(run.report.get("fixed_head")) and (
        run.report["data_version"].partition("-")[2] != snapshot.label_version
    )


def is_stale_run(project: Project, run_id: int) -> bool:
    return bool(run_id) and is_stale(runs.run_numbered(project, run_id), project.snapshot())


def tell_if_stale(project: Project, chosen: Chosen, progress: Progress) -> None:
    if is_stale_run(project, chosen.run_id):
        progress.notice(
            f"The model of run {chosen.run_id} is older than the labels. Train again, or go back "
            "with `gridlens-cli use PROJECT instant`."
        )


def adopt(project: Project, sweep: Run) -> None:
    """Later runs of the same use, student and teacher take this sweep's best alphas."""
    latest = max(run.report.get("adopted", 0) for run in runs.all_runs(project))
    runs.conclude(project, sweep, sweep.state, {"adopted": latest + 1})


def borrow(project: Project, source: Path, student: Outcome) -> Run:
    """Record a student that was trained elsewhere."""
    return record_outcome(project, NAME, {"use": IMPORTED}, source, student)


def record_outcome(
    project: Project, engine: str, settings: Settings, source: Path, outcome: Outcome
) -> Run:
    name = source.name.encode(errors="replace").decode()
    run = runs.begin(project, engine, "train", {**settings, "file": name}, {}, State.FAILED)
    return conclude(project, run, outcome)


def describe(run: Run) -> str:
    if run.is_pack:
        return f"Class pack {run.settings['file']}"
    trainer = TRAINERS.get(run.engine)
    return trainer.describe(run.settings) if trainer else run.engine


def display(run: Run, report: Settings | None = None) -> Display:
    """`report` is that of a run which is under way."""
    if run.is_pack:
        return Display((), "Class pack", (), "Its model was made from the curator's whole set.")
    if run.engine not in TRAINERS:
        return Display((), "", (), "A newer Gridlens made this run.")
    return TRAINERS[run.engine].display(run.kind, run.settings, report or run.report)


def record(run: Run) -> str:
    """Its settings and data version, a line each."""
    facts = {**run.settings, "data_version": run.report.get("data_version", "")}
    shown = {name: value for name, value in facts.items() if value not in ("", [], None)}
    shown.pop("automatic", None)
    return "\n".join(f"{name.replace('_', ' ')}: {value}" for name, value in shown.items())


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """For training that is not recorded. It can hold gigabytes, too much for a temporary folder."""
    folder = _checkpoint_folder(uuid.uuid4().hex)
    _make(folder)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _make(folder: Path) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
    with suppress(OSError):
        for other in folder.parent.iterdir():  # left by projects that were never opened again
            if time.time() - other.stat().st_mtime > _ORPHAN_SECONDS:
                shutil.rmtree(other)


def _checkpoint_folder(token: str) -> Path:
    # Hashed, because the token comes from a file that someone else may have made.
    return data_folder() / "checkpoints" / blake3(token.encode()).hexdigest(12)


def _drop_checkpoint(run: Run) -> None:
    shutil.rmtree(_checkpoint_folder(run.token), ignore_errors=True)
