"""A throw-away project, for training an engine on folders of photos."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..chosen import Chosen
from ..engines.contract import Engine
from ..importing import Importer, ImportPlan, read_plan
from ..jobs.progress import Progress
from ..project.store import SUFFIX, Project
from ..training import TRAINERS, running
from ..training.contract import Task


@contextmanager
def scratch_project(photos: Mapping[Path, str | None], progress: Progress) -> Iterator[Project]:
    plan = ImportPlan(photos)
    with (
        tempfile.TemporaryDirectory() as folder,
        Project(Path(folder, f"scratch{SUFFIX}"), create=True) as project,
    ):
        read_plan(plan, None, progress, Importer(project, plan).commit)
        yield project


def trained_once(project: Project, engine: str, progress: Progress) -> Chosen:
    with _task(project, engine) as task:
        return TRAINERS[engine].restore(TRAINERS[engine].run(task, progress).model or b"", 0)


def blind_engine(project: Project, engine: str, progress: Progress) -> Engine:
    with _task(project, engine) as task:
        return TRAINERS[engine].blind_engine(task, progress)


@contextmanager
def _task(project: Project, engine: str) -> Iterator[Task]:
    settings = running.plan(engine, "train", project.snapshot(), {}, ()).settings
    with running.scratch_folder() as folder:
        yield Task(project.path, folder, "train", settings)
