"""Training, sweeping, choosing among runs, and exporting."""

from pathlib import Path
from typing import Any

from ..classifying import Labelled, analyse_project, current_model, store_model, with_two_classes
from ..engines import DEFAULT_ENGINE, engine_named
from ..engines.contract import Model
from ..errors import Cancelled, GridlensError
from ..exporting import Export, export_model
from ..importing import keep_example_copies
from ..jobs.progress import SILENT, Progress
from ..project import runs as records
from ..project.runs import Kind, Run
from ..project.store import Project
from ..training import TRAINERS, check_engine_name, running
from ..training.contract import Settings
from ..training.distil.borrowing import read_student
from ..training.distil.sweep import Sweep
from .inputs import Place


def train(
    project: Place, *, engine: str = DEFAULT_ENGINE, progress: Progress = SILENT, **settings: Any
) -> Model:
    """Fit or train a model, store it in the project and make it the active one."""
    check_engine_name(engine)
    with Project(Path(project)) as opened:
        opened.require_editable()
        if engine in TRAINERS:
            chosen = running.activate(
                opened, recorded_run(opened, engine, "train", settings, progress).id
            )
            if trained := chosen.trained_model(opened.snapshot()):
                return trained
            store, _ = analyse_project(opened, chosen.engine.backbone, progress)
            return current_model(opened, opened.snapshot(), chosen, store, progress)
        if given := [name for name, value in settings.items() if value is not None]:
            raise GridlensError(f"The {engine} engine has no setting “{given[0]}”.")
        snapshot = with_two_classes(opened.snapshot())
        store, skipped = analyse_project(opened, engine_named(engine).backbone, progress)
        for path, reason in skipped:
            progress.notice(f"skipped {path}: {reason}")
        model = Labelled.of(engine_named(engine), store, snapshot, progress).fit()
        store_model(opened, snapshot, model, store)
        keep_example_copies(opened)
        return model


def sweep(
    project: Place, *, adopt: bool = False, progress: Progress = SILENT, **settings: Any
) -> Sweep:
    """Train a short student for each alpha. With `adopt`, later runs use the best alphas."""
    with Project(Path(project)) as opened:
        run = recorded_run(opened, "distil", "sweep", settings, progress)
        if adopt:
            running.adopt(opened, run)
        return Sweep(run.settings, run.report)


def runs(project: Place) -> list[dict[str, Any]]:
    """Every run and sweep, oldest first."""
    with Project(Path(project), edit=False) as opened:
        snapshot, active = opened.snapshot(), records.active_id(opened)
        return [
            {
                **{n: getattr(run, n) for n in ("id", "engine", "kind", "started", "settings")},
                "state": run.state.value,
                "description": running.describe(run),
                "active": run.id == active,
                "stale": running.is_stale(run, snapshot),
                "report": run.report,
            }
            for run in records.all_runs(opened)
        ]


def use(project: Place, model: int | Place, *, progress: Progress = SILENT) -> int:
    """Make a run, an engine's latest model or an exported student active. Returns the run."""
    with Project(Path(project)) as opened:
        opened.require_editable()
        if model in TRAINERS:
            made = [r.id for r in records.all_runs(opened) if r.engine == model and r.has_model]
            if not made:
                raise GridlensError(f"There is no {model} model yet. Train one first.")
            model = made[-1]
        elif not isinstance(model, int) and model != DEFAULT_ENGINE:
            model = running.borrow(opened, Path(model), read_student(Path(model), progress)).id
        return running.activate(opened, model if isinstance(model, int) else 0).run_id


def export(
    project: Place, out: Place, *, run: int | None = None, progress: Progress = SILENT
) -> Export:
    """Write the active model as one ONNX file; or that of `run`, where 0 is Instant."""
    with Project(Path(project), edit=False) as opened:
        chosen = running.chosen_model(opened, run)
        running.tell_if_stale(opened, chosen, progress)
        return export_model(opened, chosen, Path(out), progress)


def recorded_run(
    project: Project, engine: str, kind: Kind, given: Settings, progress: Progress
) -> Run:
    run = running.begin(project, engine, kind, given, resume=True)
    if run.report.get("resumed"):
        progress.notice(f"Resuming {run.title.lower()} from its checkpoint.")
    try:
        outcome = running.work(project.path, run, 0, progress)
    except Cancelled:
        running.discard(project, run)
        raise
    except GridlensError as error:
        running.fail(project, run, error, {})
        raise
    keep_example_copies(project)
    return running.conclude(project, run, outcome)
