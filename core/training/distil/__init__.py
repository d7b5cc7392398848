"""Global and local distillation; see docs/distillation.md."""

from collections.abc import Sequence

from ...chosen import Chosen
from ...engines.contract import Engine
from ...engines.instant import InstantEngine
from ...jobs.progress import Progress
from ...project.runs import Kind, Run
from ...project.snapshot import Snapshot
from ..contract import Option, Outcome, Plan, Settings, Task
from .planning import make_plan
from .recipe import FIELD, IMPORTED, OPTIONS, STUDENTS, TEACHERS
from .stored import NAME, load_student


class DistilTrainer:
    name = NAME
    title = "Tiny student"
    purpose = "A small, fast network for a drone, taught by a large one."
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

    def restore(self, model: bytes, run_id: int) -> Chosen:
        return load_student(model, run_id)

    def blind_engine(self, task: Task, progress: Progress) -> Engine:
        from . import work

        return InstantEngine(NAME, backbone=work.in_classroom(work.blind_backbone, task, progress))
