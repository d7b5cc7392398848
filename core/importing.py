"""Bringing photos into a project. Reading can run in a worker; committing needs the project."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path

from .boxing import BoxReport
from .errors import counted, tallies
from .features import cache
from .features.pipeline import PREVIEW, make_previews, read_photos
from .features.runtime import Runtime
from .imaging.cards import copy_photo
from .imaging.photo import Photo
from .imaging.scan import Scan, Skipped, natural_key
from .jobs.progress import SILENT, Progress
from .labelling import TableReport, Tables, take_tables
from .project import class_edits, edits, photo_edits
from .project.history import Step
from .project.names import class_named, clean_name
from .project.relink import shared_ending
from .project.snapshot import UNLABELLED, Snapshot
from .project.store import Project

type Batch = list[tuple[Photo, str | None] | Skipped]

_COPIES_PER_COMMIT = 200


@dataclass(frozen=True)
class ImportPlan:
    """`photos` maps each file to the class that it gets, if any.

    With `relabel`, that class also replaces the label of a photo already in the project.
    With `copy`, files under the first folder are copied to the second and added from there.
    `tables` are taken in once the photos are.
    """

    photos: Mapping[Path, str | None]
    skipped: Sequence[Skipped] = ()
    classes: Sequence[str] = ()
    relabel: bool = False
    copy: tuple[Path, Path] | None = None
    tables: Tables = field(default_factory=Tables)


@dataclass
class ImportReport:
    """`kept_labels` lists photos whose folder names another class than their label."""

    added: int = 0
    labelled: int = 0
    already_there: int = 0
    relinked: int = 0
    stopped: bool = False
    skipped: list[Skipped] = field(default_factory=list)
    kept_labels: list[Skipped] = field(default_factory=list)
    boxes: BoxReport | None = None
    tables: TableReport | None = None

    @property
    def remarks(self) -> list[Skipped]:
        """Everything that was not taken as given."""
        return [*self.left_out, *self.kept_labels]

    @property
    def left_out(self) -> list[Skipped]:
        return [*self.skipped, *(e for part in self._parts for e in part.skipped)]

    @property
    def conflicts(self) -> int:
        return len(self.kept_labels) + (self.tables.conflicts if self.tables else 0)

    @property
    def _parts(self) -> list[TableReport | BoxReport]:
        return [each for each in (self.tables, self.boxes) if each]

    def summary(self) -> str:
        extras = tallies(
            (self.labelled, "labelled"),
            (self.already_there, "already in the project"),
            (self.relinked, "relinked"),
            (len(self.kept_labels), "kept a different label"),
            (len(self.skipped), "skipped"),
        )
        text = f"Added {counted(self.added, 'photo')}{extras}"
        if parts := [each.summary() for each in self._parts]:
            return f"{text}. " * bool(self.added or extras) + " ".join(parts)
        return f"Stopped early. {text}." if self.stopped else f"{text}."


def folder_classes(found: Scan) -> list[str]:
    return sorted({name for name in found.photos.values() if name}, key=natural_key)


def read_plan(
    plan: ImportPlan, runtime: Runtime | None, progress: Progress, deliver: Callable[[Batch], None]
) -> None:
    def fetch(path: Path) -> Path:
        if plan.copy and path.is_relative_to(plan.copy[0]):
            return copy_photo(path, plan.copy[1] / path.relative_to(plan.copy[0]))
        return path

    cache.trim()
    for outcomes in read_photos(list(plan.photos), runtime, progress, previews=True, fetch=fetch):
        deliver([o if isinstance(o, Skipped) else (o, plan.photos[path]) for path, o in outcomes])


class Importer:
    """Commits an import batch by batch, as one step of the undo history."""

    def __init__(self, project: Project, plan: ImportPlan) -> None:
        project.require_editable()
        self.report = ImportReport(skipped=list(plan.skipped))
        self._project, self._plan = project, plan
        self._step = Step("Add photos")
        self._seen: set[str] = set()
        self._rows: defaultdict[str, list[int]] = defaultdict(list)
        self._indexed: tuple[Photo, ...] = ()
        names = {clean_name(name).casefold() for name in {*plan.photos.values()} if name}
        if len(names) > class_edits.MAX_CLASSES:
            raise class_edits.too_many_classes()
        if len(plan.photos) > photo_edits.MAX_PHOTOS:
            raise photo_edits.too_many_photos()
        class_edits.add_classes(project, self._step, plan.classes)

    @property
    def undone(self) -> bool:
        """Whether Undo has taken back what was committed so far."""
        return self._step.undone

    def commit(self, batch: Batch) -> None:
        if self.undone:
            return
        snapshot = self._indexed_snapshot()
        report = ImportReport()
        added: list[tuple[Photo, str | None]] = []
        moved: dict[int, str] = {}
        names: dict[int, str] = {}
        claims: list[edits.NewClaim] = []
        for entry in batch:
            path = str(entry.path if isinstance(entry, Skipped) else entry[0].path)
            if path in self._seen:  # read again after the GPU gave out
                continue
            self._seen.add(path)
            if isinstance(entry, Skipped):
                report.skipped.append(entry)
                continue
            photo, name = entry
            row = self._known_row(snapshot, photo, moved)
            if row is None:
                added.append(entry)
                continue
            item_id = int(snapshot.frames.ids[row])
            label = snapshot.label_of(item_id)
            if snapshot.frames.photos[row].path == photo.path:
                report.already_there += 1
            else:
                moved[item_id] = photo.path
            if name and (label == UNLABELLED or self._plan.relabel):
                names[item_id] = name
            elif name and not class_named([snapshot.classes[label]], name):
                reason = f"keeps its label “{snapshot.classes[label].name}”, not “{name}”"
                report.kept_labels.append(Skipped(Path(photo.path), reason))
                claims.append(edits.NewClaim(item_id, name, "its folder"))
        labelled = len(names) + sum(name is not None for _, name in added)
        step = self._latest_step() if labelled or claims else self._step
        photo_edits.add_photos(self._project, step, added, moved, names, claims)
        self.report.added += len(added)
        self.report.labelled += labelled
        self.report.relinked += len(moved)
        self.report.already_there += report.already_there
        self.report.skipped += report.skipped
        self.report.kept_labels += report.kept_labels

    def finish(self) -> None:
        if self._plan.tables:
            step = self._latest_step()
            self.report.tables = take_tables(self._project, self._plan.tables, step, self._seen)

    def _latest_step(self) -> Step:
        if self._step.statements and self._project.history.done[-1] is not self._step:
            self._step = Step("Add photos")  # labels may rest on classes edited since
        return self._step

    def _indexed_snapshot(self) -> Snapshot:
        snapshot = self._project.snapshot()
        photos = snapshot.frames.photos
        if photos[: len(self._indexed)] != self._indexed:
            self._rows.clear()
            self._indexed = ()
        for row in range(len(self._indexed), len(photos)):
            self._rows[photos[row].hash].append(row)
        self._indexed = photos
        return snapshot

    def _known_row(self, snapshot: Snapshot, photo: Photo, moved: Mapping[int, str]) -> int | None:
        """The same file, or a missing one with the same content: that photo has moved here."""
        items = snapshot.frames
        rows = [
            row
            for row in self._rows.get(photo.hash, ())
            if items.photos[row].path == photo.path
            or (items.ids[row] not in moved and items.photos[row].problem())
        ]
        return max(
            rows, key=lambda r: shared_ending(items.photos[r].path, photo.path), default=None
        )


def keep_example_copies(project: Project, most: int | None = None) -> bool:
    """Store a reduced copy of each example that lacks one. True if `most` left some to do."""
    wanted = sorted(cache.present(PREVIEW, project.examples_without_copy()))
    chosen = wanted[:most]
    for some in batched(chosen, _COPIES_PER_COMMIT):
        project.keep_copies(cache.fetch(PREVIEW, some).items())
    return len(chosen) < len(wanted)


def make_example_copies(project: Project, progress: Progress = SILENT) -> None:
    """Like `keep_example_copies`, but first reads any photo whose preview the cache has lost."""
    wanted = project.examples_without_copy()
    lacking = set(wanted) - cache.present(PREVIEW, wanted)
    make_previews(project.snapshot().items.with_hashes(lacking), progress)
    keep_example_copies(project)
