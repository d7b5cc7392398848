"""A search of a whole project, which goes on learning from the person while it runs."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import GpuUnusable, GridlensError, PhotoError
from ..features import cache
from ..features.backbones import PATCHES
from ..features.runtime import Runtime
from ..imaging.item import Box
from ..imaging.photo import Photo
from ..jobs.progress import Progress, Relay, map_ahead
from ..project.regions import LIKELY_FROM, NewRegion
from ..project.snapshot import UNLABELLED, Snapshot, State
from ..project.store import Project
from .geometry import inside, overlap, shares_of_frame
from .lessons import kinds, teaching_version

_CACHED_TILES = 6000  # 1.3 GB, which leaves the cache room for features and previews
_RELEARN_SECONDS = 15
_LIKELY_STRENGTH = 0.5


class Proposal(NamedTuple):
    """`classes` are those of the snapshot that its kind of part was boxed as."""

    box: Box
    score: float
    classes: frozenset[int]


class Searched(NamedTuple):
    """`problem` says why a frame could not be searched."""

    frame_id: int
    photo: Photo
    proposals: list[Proposal]
    problem: str = ""

    @property
    def likely(self) -> list[NewRegion]:
        good = (each for each in self.proposals if each.score >= LIKELY_FROM)
        return [NewRegion(self.frame_id, each.box, proposed=True) for each in good]


def unboxed_frames(snapshot: Snapshot, labelled_too: bool = False) -> list[int]:
    """Ids of the frames in which no person has drawn or accepted a box."""
    wanted = ~snapshot.regions.frames_with(State.DRAWN, State.ACCEPTED)
    if not labelled_too:
        wanted &= ~np.isin(snapshot.frames.ids, snapshot.items.ids[snapshot.labels != UNLABELLED])
    ids: list[int] = snapshot.frames.ids[wanted].tolist()
    return ids


class _Party:
    """A finder for each kind of part, as taught by one snapshot."""

    def __init__(self, snapshot: Snapshot, runtime: Runtime, progress: Progress) -> None:
        from .finder import Finder  # SciPy, which the window does without

        began, self._runtime, self.snapshot = time.monotonic(), runtime, snapshot
        self._finders = [(k.classes, Finder.taught(k, runtime, progress)) for k in kinds(snapshot)]
        self._rejected = snapshot.stored.where(snapshot.regions.in_state(State.REJECTED))
        self.patience = max(_RELEARN_SECONDS, 5 * (time.monotonic() - began))

    def search(self, number: int, frame_id: int, photo: Photo) -> Searched:
        rejected = shares_of_frame(each for each in self._rejected.entries if each.photo == photo)
        proposals, holders = [], None
        for classes, finder in self._finders:
            keep = number * finder.scale.usual_tiles(photo) * len(self._finders) < _CACHED_TILES
            try:
                boxes, strengths = finder.search(finder.scale.sheet(photo, self._runtime, keep))
            except PhotoError as error:
                return Searched(frame_id, photo, [], str(error))
            if holders is not None:  # a mark on a part is unlikely away from any
                strengths = np.where(
                    (inside(boxes, holders) > 0.5).any(axis=1), strengths, strengths / 3
                )
            holders = boxes[strengths >= _LIKELY_STRENGTH]
            fresh = ~(overlap(boxes, rejected) > 0.5).any(axis=1)
            scores = 1 / (1 + np.exp(-6 * (strengths[fresh] - _LIKELY_STRENGTH)))
            pixels = boxes[fresh] * ((photo.width, photo.height) * 2)
            for edges, score in zip(pixels.tolist(), scores.tolist(), strict=True):
                if (box := Box.within(photo, *edges)).is_usable:
                    proposals.append(Proposal(box, round(score, 4), classes))
        return Searched(frame_id, photo, proposals)


def search(
    path: Path, frame_ids: list[int], runtime: Runtime, progress: Progress
) -> Iterator[Searched]:
    """`runtime` runs `PATCHES`."""
    assert runtime.backbone == PATCHES
    cache.trim()
    party = _Party(_snapshot(path), runtime, progress)
    frames, checked = party.snapshot.frames, time.monotonic()
    wanted = [(each, frame.photo) for each in frame_ids if (frame := frames.get(each))]
    progress.update("Finding regions", 0, len(wanted))
    results = map_ahead(lambda each: party.search(each[0], *each[1]), enumerate(wanted))
    for done, searched in enumerate(results, start=1):
        yield searched
        progress.update("Finding regions", done, len(wanted))
        if done < len(wanted) and time.monotonic() - checked > party.patience:
            party, checked = _relearned(party, path, runtime, progress), time.monotonic()


def _relearned(party: _Party, path: Path, runtime: Runtime, progress: Progress) -> _Party:
    snapshot = _snapshot(path)
    if teaching_version(snapshot) == teaching_version(party.snapshot):
        return party
    try:
        return _Party(snapshot, runtime, Relay(progress))
    except GpuUnusable:
        raise
    except GridlensError:  # the boxes are gone; what they taught still holds
        return party


def _snapshot(path: Path) -> Snapshot:
    with Project(path, edit=False) as project:
        return project.snapshot()
