"""The drawn sample: a small project to try Gridlens on."""

import random
from pathlib import Path

from gridlens.resources import sample

from .folders import data_folder, replacing
from .importing import Importer, ImportPlan, keep_example_copies, read_plan
from .jobs.progress import SILENT, map_ahead
from .project.store import SUFFIX, Project

PER_CLASS = 18
PER_STRANGER = 3
EXAMPLES = 4  # one short of the usual goal, so that there is something to do


def sample_project() -> Path:
    """Draw the sample on first use. Later calls find it as the user left it."""
    path = data_folder() / "Drawn sample" / f"Drawn sample{SUFFIX}"
    if path.exists():
        return path
    pictures = [(kind, n) for kind in sample.CLASSES for n in range(PER_CLASS)]
    pictures += [(kind, n) for kind in sample.STRANGERS for n in range(PER_STRANGER)]
    random.Random(0).shuffle(pictures)

    def draw(number: int) -> tuple[Path, str | None]:
        kind, seed = pictures[number]
        photo = path.with_name(f"drawn-{number + 1:03}.jpg")
        with replacing(photo) as scratch:
            sample.draw(kind, seed).save(scratch, quality=92)
        return photo, kind if kind in sample.CLASSES and seed < EXAMPLES else None

    plan = ImportPlan(dict(map_ahead(draw, range(len(pictures)))), classes=sample.CLASSES)
    with replacing(path) as scratch, Project(scratch, create=True) as project:
        read_plan(plan, None, SILENT, Importer(project, plan).commit)
        keep_example_copies(project)
    return path
