"""Looking into the entropy engine's layers and the ensemble's parts."""

from pathlib import Path
from typing import Any

from ..errors import GridlensError
from ..folders import absolute
from ..jobs.progress import SILENT, Progress
from ..project.names import class_named
from ..project.snapshot import Snapshot
from ..project.store import Project
from ..training import TRAINERS, running
from ..training.contract import Task
from ..training.ensemble.ablation import Ablation
from ..training.entropy.chart import LayerChart
from ..training.entropy.looking import profile_of
from .inputs import Place
from .training import recorded_run


def layers(
    project: Place,
    *,
    of_class: str | None = None,
    photo: Place | None = None,
    progress: Progress = SILENT,
    **settings: Any,
) -> LayerChart:
    """Each layer's entropy and accuracy. The entropy is the project's, a class's or a photo's."""
    with Project(Path(project), edit=False) as opened, running.scratch_folder() as folder:
        snapshot = opened.snapshot()
        hashes = _scope(snapshot, of_class, photo)
        plan = running.plan("entropy", "study", snapshot, settings, ())
        task = Task(opened.path, folder, "study", plan.settings)
        report = TRAINERS["entropy"].run(task, progress).report
    chart = LayerChart(report)
    return (
        LayerChart(report, profile_of(task.project, chart.network, hashes, progress))
        if hashes
        else chart
    )


def ablate(project: Place, *, progress: Progress = SILENT, **settings: Any) -> Ablation:
    """Score the ensemble with other backbones, blocks, hidden layers and numbers of examples."""
    with Project(Path(project)) as opened:
        run = recorded_run(opened, "ensemble", "study", settings, progress)
    return Ablation(run.settings, run.report)


def _scope(snapshot: Snapshot, of_class: str | None, photo: Place | None) -> list[str]:
    if of_class is not None and photo is not None:
        raise GridlensError("Chart a class or a photo, not both.")
    if photo is not None:
        wanted = str(absolute(Path(photo)))
        if not (
            found := [each.hash for each in snapshot.items.entries if each.photo.path == wanted]
        ):
            raise GridlensError(f"{photo} is not in the project. Add it first.")
        return found
    if of_class is None:
        return []
    named = class_named(snapshot.classes, of_class)
    if not (found := snapshot.hashes_of(named.id) if named else []):
        raise GridlensError(f"There is no class “{of_class}” with examples.")
    return found
