"""Finding regions, and writing boxes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import boxing
from ..arrays import Floats
from ..classifying import Labelled, analyse_items
from ..engines.pool import encode_cached
from ..errors import Cancelled, GridlensError
from ..exchange.annotating import Boxed, write_boxes
from ..features.backbones import PATCHES
from ..features.device import with_runtime
from ..features.runtime import Runtime
from ..finding.job import Searched, search, unboxed_frames
from ..finding.lessons import check_boxed
from ..imaging.item import Box, Item
from ..imaging.scan import Skipped
from ..jobs.progress import SILENT, Progress
from ..predictions import Status, statuses
from ..project import regions
from ..project.snapshot import UNLABELLED, Snapshot
from ..project.store import Project
from ..training import running
from .inputs import Place

_LEAST_SCORE, _MOST_UNLIKELY = 0.1, 10

_Key = tuple[Item, frozenset[int]]


class Region(NamedTuple):
    """`score` is for the box. `status` is that of `label`, or empty where it had no rival."""

    path: str
    box: Box
    score: float
    label: str | None
    status: str


@dataclass(frozen=True)
class Found:
    """Every proposal, also the unlikely ones, and the photos that could not be searched."""

    regions: list[Region]
    skipped: list[Skipped]
    frames: list[Boxed]
    classes: list[str]

    def to_coco(self, path: Place) -> None:
        write_boxes(self.frames, self.classes, "coco", Path(path))


def find(
    project: Place, *, keep: bool = False, classify: bool = True, progress: Progress = SILENT
) -> Found:
    """Search the photos that have no boxes. With `keep`, likely ones join the project.

    Without `classify`, a proposal that could be of several classes gets none.
    """
    with Project(Path(project), edit=keep) as opened:
        if keep:
            opened.require_editable()
        snapshot = opened.snapshot()
        wanted, unlabelled = unboxed_frames(snapshot, True), set(unboxed_frames(snapshot))
        results: dict[int, Searched] = {}

        def work(runtime: Runtime) -> None:
            for each in search(
                opened.path, [i for i in wanted if i not in results], runtime, progress
            ):
                ranked = sorted(each.proposals, key=lambda p: -p.score)
                ranked = ranked[: len(each.likely) + _MOST_UNLIKELY]
                worthy = [p for p in ranked if p.score >= _LEAST_SCORE]
                results[each.frame_id] = each._replace(proposals=worthy)
                if keep and each.frame_id in unlabelled and not each.problem:
                    regions.propose(opened, {each.frame_id: each.likely})

        check_boxed(snapshot)
        with_runtime(PATCHES, work, progress)
        searched = [each for each in results.values() if not each.problem]
        rivals = _rivals(snapshot, searched)
        verdicts = {key: (some[0] if len(some) == 1 else None, "") for key, some in rivals.items()}
        if classify and (asked := {key: some for key, some in rivals.items() if len(some) > 1}):
            try:
                verdicts |= _classified(opened, snapshot, asked, progress)
            except Cancelled:
                raise
            except GridlensError as error:  # the search is not lost for it
                progress.notice(f"The regions have no class. {error}")
    frames, found = [], []
    for frame_id, photo, proposals, _ in searched:
        own = [Region(photo.path, b, s, *verdicts[Item.of(photo, b), k]) for b, s, k in proposals]
        extras = [{"score": r.score} | ({"status": r.status} if r.status else {}) for r in own]
        boxes = [(r.box, r.label, extra) for r, extra in zip(own, extras, strict=True)]
        path = snapshot.frames.short_paths[snapshot.frames.row_of(frame_id)]
        frames.append(Boxed(photo, path, boxes))
        found += own
    skipped = [Skipped(Path(e.photo.path), e.problem) for e in results.values() if e.problem]
    return Found(found, skipped, frames, snapshot.class_names)


def export_boxes(project: Place, out: Place, *, form: str = "coco") -> int:
    """Write the boxes that a person drew or accepted. Returns how many."""
    with Project(Path(project), edit=False) as opened:
        return boxing.export_boxes(opened.snapshot(), form, Path(out))


def _rivals(snapshot: Snapshot, searched: Sequence[Searched]) -> dict[_Key, list[str]]:
    """The classes that each proposal's kind of part was boxed as."""
    names = snapshot.class_names
    return {
        (Item.of(each.photo, box), kind): [names[c] for c in sorted(kind) if c != UNLABELLED]
        for each in searched
        for box, _, kind in each.proposals
    }


def _classified(
    project: Project, snapshot: Snapshot, asked: dict[_Key, list[str]], progress: Progress
) -> dict[_Key, tuple[str | None, str]]:
    """Each one's class among its rivals, and its status."""
    names, verdicts = snapshot.class_names, dict[_Key, tuple[str | None, str]]()
    chosen = running.chosen_model(project)
    items = [*(snapshot.items[row] for row in snapshot.example_rows), *(item for item, _ in asked)]
    store, _ = analyse_items(project, items, chosen.engine.backbone, progress)
    hashes = [each.hash for each in items]
    labels = np.append(snapshot.labels[snapshot.example_rows], [UNLABELLED] * len(asked))
    model = chosen.trained_model(snapshot)
    model = model or Labelled.build(chosen.engine, store, hashes, labels, names, progress).fit()
    answers: dict[str, tuple[Floats, int]] = {}
    for some, codes in encode_cached(model.space, store, hashes[-len(asked) :]):
        scores = model.head.score(codes)
        answers.update(zip(some, zip(scores.chances, statuses(scores), strict=True), strict=True))
    for key in (each for each in asked if each[0].hash in answers):
        chances, status = answers[key[0].hash]
        best = int((chances * np.isin(model.classes, asked[key])).argmax())
        overruled = best != chances.argmax() and status == Status.CONFIDENT
        verdicts[key] = (
            model.classes[best],
            Status(Status.UNSURE if overruled else status).name.lower(),
        )
    return verdicts
