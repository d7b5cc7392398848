"""From a flight to its report: what to label, what is a defect, and the report itself."""

from pathlib import Path

import numpy as np

from .. import inspection
from ..assist import guidance
from ..errors import GridlensError
from ..folders import absolute
from ..imaging.item import Item
from ..jobs.progress import SILENT, Progress
from ..project import class_edits
from ..project.names import class_named
from ..project.snapshot import SEVERITIES
from ..project.store import Project
from ..reporting.copies import Copied
from .inputs import Place


def suggest(
    project: Place, count: int = 10, *, like: Place | None = None, progress: Progress = SILENT
) -> list[Item]:
    """Unlabelled items, the most useful to label first; or those most like the photo `like`."""
    if count < 1:
        raise GridlensError("Ask for at least one photo.")
    with Project(Path(project), edit=False) as opened:
        fit = inspection.current_fit(opened, progress)
    items = fit.snapshot.items
    if like is None:
        return [items[row] for row in guidance.most_useful(fit, count)]
    path = str(absolute(Path(like)))
    if not (rows := [n for n, photo in enumerate(items.photos) if photo.path == path]):
        raise GridlensError(f"{like} is not in the project. Add it first.")
    sizes = np.append(fit.snapshot.counts, len(items))[fit.snapshot.labels[rows]]
    row = rows[sizes.argmin()]  # of a photo's regions, the one of the rarest class
    return [items[each] for each in guidance.more_like(fit, row, np.empty(0, int))[:count]]


def mark_defect(project: Place, class_name: str, severity: str | None = "medium") -> None:
    """Mark a class as a defect of this usual severity or, with None, as healthy."""
    if (word := (severity or "").lower()) not in SEVERITIES:
        raise GridlensError(f"A severity is one of {', '.join(SEVERITIES[1:])}.")
    with Project(Path(project)) as opened:
        if (target := class_named(opened.classes(), class_name)) is None:
            raise GridlensError(f"There is no class “{class_name}”. Label an example of it first.")
        class_edits.set_defects(opened, {target.id: SEVERITIES.index(word)})


def report(
    project: Place, out: Place, *, scope: str = "findings", progress: Progress = SILENT
) -> str:
    """Write the report in the form of `out`'s suffix, or all forms into a new folder."""
    return inspection.export_report(Path(project), Path(out), scope, progress)


def copy_by_class(
    project: Place, folder: Place, *, confirmed_only: bool = False, progress: Progress = SILENT
) -> Copied:
    """Copy every item into a new folder, with a sub-folder for each class."""
    return inspection.export_copies(Path(project), Path(folder), confirmed_only, progress)
