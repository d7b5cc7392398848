"""Global and local distillation; see docs/distillation.md."""

from collections.abc import Mapping, Sequence

from ...chosen import Chosen
from ...engines.instant import InstantEngine
from ...errors import GridlensError
from ...jobs.progress import Progress
from ...project.photo_edits import MAX_PHOTOS
from ...project.runs import Kind, Run
from ...project.snapshot import Snapshot
from ..contract import Action, Contender, Outcome, Plan, Settings, Task
from ..display import Display
from ..examples import Material
from ..options import Option
from ..pooling import pool_contender
from .display import run_display, sweep_display
from .planning import make_plan
from .recipe import FIELD, IMPORTED, OPTIONS, STUDENTS, TEACHERS
from .stored import NAME, load_student
from .sweep import Sweep


class DistilTrainer:
    name = NAME
    title = "Tiny student"
    purpose = "A small, fast network for a drone, taught by a large one."
    icon = "student"
    refits = False
    caveat = "The student is scored as trained without labels; in use, it also learns from them."
    pool_limit = MAX_PHOTOS
    actions: Mapping[Kind, Action] = {
        "train": Action("Train"),
        "sweep": Action("Sweep the alphas", "Short runs that show how much each loss term helps"),
    }
    options: Sequence[Option] = OPTIONS

    def plan(self, snapshot: Snapshot, kind: Kind, given: Settings, runs: Sequence[Run]) -> Plan:
        return make_plan(snapshot, kind, given, runs)

    def describe(self, settings: Settings) -> str:
        if settings["use"] == IMPORTED:
            return f"Backbone from {settings['file']}"
        student = STUDENTS[settings["student"]].title
        if settings["use"] == FIELD:
            return f"{student}, field"
        return f"{student}, base classes, from {TEACHERS[settings['teacher']]}"

    def run(self, task: Task, progress: Progress) -> Outcome:
        progress.update("Starting to train")
        from . import work

        return work.in_classroom(work.sweep if task.kind == "sweep" else work.train, task, progress)

    def display(self, kind: Kind, settings: Settings, report: Settings) -> Display:
        return (
            sweep_display(Sweep(settings, report))
            if kind == "sweep"
            else run_display(settings, report)
        )

    def restore(self, model: bytes, run_id: int) -> Chosen:
        return load_student(model, run_id)

    def contender(self, task: Task, material: Material, progress: Progress) -> Contender:
        """One student learns from the photos without any label, and gets the Instant head."""
        if task.settings["teacher"] == "resnet12":
            raise GridlensError(
                "ResNet-12 learns from the labels that would score its student. Train that run "
                "instead: it is scored on classes that it has not seen."
            )
        from . import work

        backbone = work.in_classroom(work.blind_backbone, task, progress)
        return pool_contender(material, InstantEngine(NAME, backbone=backbone), progress)
