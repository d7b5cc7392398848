"""Bringing an annotation file's boxes into a project, and taking a project's out."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .errors import GridlensError, counted, tallies
from .exchange.annotating import FORMATS, Boxed, write_boxes
from .exchange.annotations import Annotations
from .exchange.placing import Matcher, Unplaced, upright_box
from .imaging.capture import Capture
from .imaging.item import Box
from .imaging.photo import Photo
from .imaging.scan import Skipped
from .project import captures
from .project.names import clean_name
from .project.regions import LIKELY_FROM, NewRegion, add_regions
from .project.snapshot import UNLABELLED, Snapshot, State
from .project.store import Project


@dataclass
class BoxReport:
    added: int = 0
    proposed: int = 0
    already_there: int = 0
    unlikely: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[Skipped] = field(default_factory=list)

    def summary(self) -> str:
        extras = tallies(
            (self.proposed, "as proposals, since they have a score"),
            (self.unlikely, "left out for a low score"),
            (self.already_there, "already in the project"),
            (len(self.skipped), "skipped"),
        )
        notes = "".join(f" Note: {each.reason}." for each in self.notes)
        return f"Added {counted(self.added, 'box')}{extras}.{notes}"


def import_boxes(
    project: Project,
    annotations: Annotations,
    among: Collection[str] | None = None,
    roots: Collection[str] = (),
) -> BoxReport:
    """One undoable step. `among` are the paths of the photos that it may be about."""
    snapshot, known = project.snapshot(), captures.complete(project)
    frames, stored = snapshot.frames, snapshot.stored
    newest = {photo.path: row for row, photo in enumerate(frames.photos)}  # cards reuse paths
    rows = [row for path, row in newest.items() if among is None or path in among]
    frames = frames.where(np.isin(np.arange(len(frames)), rows))
    wanted = ((each.source, each.photo) for each in annotations.entries)
    matcher = Matcher([each.path for each in frames.photos], list(roots), wanted)
    report = BoxReport(skipped=list(annotations.skipped), notes=annotations.notes[:1])
    there: defaultdict[Photo, dict[Box, int]] = defaultdict(dict)
    for row in np.flatnonzero(
        stored.is_region & (snapshot.regions.states != State.REJECTED)
    ).tolist():
        there[stored[row].photo][stored[row].extent] = int(stored.ids[row])
    new: defaultdict[Photo, dict[Box, NewRegion]] = defaultdict(dict)
    names: dict[int, str] = {}
    for entry in annotations.entries:
        try:
            photo = frames.photos[row := matcher.row(entry.source, entry.photo)]
            box = upright_box(entry, photo, known.get(photo.hash, Capture()).orientation)
            name = clean_name(entry.name) if entry.name and entry.score is None else None
            if entry.score is not None and entry.score < LIKELY_FROM:
                report.unlikely += 1
            elif twin := next(filter(box.is_nearly, there[photo]), None):
                if (label := snapshot.label_of(there[photo][twin])) != UNLABELLED:
                    _check_same(snapshot.classes[label].name, name)
                elif name:
                    names[there[photo][twin]] = name
                report.already_there += 1
            elif twin := next(filter(box.is_nearly, new[photo]), None):
                _check_same(new[photo][twin].name, name)
            else:
                new[photo][box] = NewRegion(
                    int(frames.ids[row]), box, name, entry.score is not None
                )
        except (Unplaced, GridlensError) as error:
            report.skipped.append(Skipped(entry.source, f"{entry.where}: {error}"))
    added = [region for each in new.values() for region in each.values()]
    add_regions(project, added, names)
    report.added, report.proposed = len(added), sum(each.proposed for each in added)
    return report


def _check_same(label: str | None, name: str | None) -> None:
    if label and name and label.casefold() != name.casefold():
        raise Unplaced(f"the same box keeps its label “{label}”, not “{name}”")


def export_boxes(snapshot: Snapshot, form: str, out: Path) -> int:
    """The boxes that a person drew or accepted, with their labels. Returns how many."""
    if form not in FORMATS:
        raise GridlensError(f"“{form}” is not a format for boxes. Choose: {', '.join(FORMATS)}.")
    items, frames, labels = snapshot.items, snapshot.frames, snapshot.label_names
    boxed: dict[int, Boxed] = {}
    for row in np.flatnonzero(items.is_region & ~snapshot.is_proposed).tolist():
        at = frames.row_of(snapshot.frame_id(row))
        frame = boxed.setdefault(at, Boxed(frames.photos[at], frames.short_paths[at], []))
        frame.boxes.append((items[row].extent, labels[row], {}))
    if not boxed:
        raise GridlensError("There are no boxes to export. Draw some, or accept proposals.")
    write_boxes([boxed[each] for each in sorted(boxed)], snapshot.class_names, form, out)
    return sum(len(each.boxes) for each in boxed.values())
