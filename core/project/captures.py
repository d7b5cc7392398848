"""Each photo's time, place and camera, kept in the project so that a report needs no card."""

from collections.abc import Collection, Mapping

from ..imaging.capture import Capture, read_capture
from ..jobs.progress import SILENT, Progress
from .items import Items
from .store import Project

type Captures = Mapping[str, Capture]  # by the photo's hash


def stored(project: Project) -> dict[str, Capture]:
    return {row[0]: Capture(*row[1:]) for row in project.query("SELECT * FROM captures")}


def stored_hashes(project: Project) -> set[str]:
    return {row[0] for row in project.query("SELECT hash FROM captures")}


def unstored(frames: Items, known: Collection[str], progress: Progress) -> dict[str, Capture]:
    """Read from the files that are at hand."""
    photos = [each for each in frames.photos if each.hash not in known]
    found = {}
    for done, photo in enumerate(photos):
        progress.update("Reading times and places", done, len(photos))
        if photo.hash not in found and not photo.problem():
            found[photo.hash] = read_capture(photo.path)
    return found


def keep(project: Project, captures: Captures) -> None:
    if captures and not project.read_only:
        with project.transaction() as db:
            rows = ((digest, *capture) for digest, capture in captures.items())
            db.executemany("INSERT OR REPLACE INTO captures VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def complete(project: Project, progress: Progress = SILENT) -> dict[str, Capture]:
    known = stored(project)
    keep(project, fresh := unstored(project.snapshot().frames, known, progress))
    return known | fresh
