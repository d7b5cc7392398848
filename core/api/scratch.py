"""A throw-away project, for training or scoring an engine on folders of photos."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..chosen import Chosen
from ..classifying import no_usable_example
from ..features.backbones import AnyBackbone
from ..features.device import with_runtime
from ..imaging.scan import Skipped
from ..importing import Importer, ImportPlan, read_plan
from ..jobs.progress import Progress
from ..project.store import SUFFIX, Project
from ..training import TRAINERS, running
from ..training.contract import Task
from .inputs import FolderLabels


@contextmanager
def scratch_project(
    folders: FolderLabels, others: Iterable[Path], backbone: AnyBackbone | None, progress: Progress
) -> Iterator[tuple[Project, list[Skipped]]]:
    """Also gives the files that could not be read. `backbone` analyses the rest as they are."""
    named = {path: folders.names[number] for path, number in folders.of_path.items()}
    plan = ImportPlan(dict.fromkeys(others) | named, classes=folders.names)
    with (
        tempfile.TemporaryDirectory() as folder,
        Project(Path(folder, f"scratch{SUFFIX}"), create=True, scratch=True) as project,
    ):
        importer = Importer(project, plan)
        if backbone:
            with_runtime(
                backbone, lambda r: read_plan(plan, r, progress, importer.commit), progress
            )
        else:
            read_plan(plan, None, progress, importer.commit)
        if len(empty := np.flatnonzero(project.snapshot().counts == 0)):
            raise no_usable_example(folders.names[empty[0]])
        yield project, importer.report.skipped


def trained_once(project: Project, engine: str, progress: Progress) -> Chosen:
    settings = running.plan(engine, "train", project.snapshot(), {}, ()).settings
    with running.scratch_folder() as folder:
        task = Task(project.path, folder, "train", settings, recorded=False)
        return TRAINERS[engine].restore(TRAINERS[engine].run(task, progress).model or b"", 0)
