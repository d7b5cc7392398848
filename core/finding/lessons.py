"""What a project's boxes teach: the frames to learn from, and the kinds of part in them."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..errors import GridlensError
from ..imaging.item import Item
from ..imaging.photo import Photo
from ..project.snapshot import Snapshot, State
from .geometry import areas, inside, shares_of_frame

MOST_FRAMES = 24


class Marked(NamedTuple):
    """One frame's boxes of one kind. If `whole`, all else in it, but the `open` ones, is none."""

    photo: Photo
    parts: Floats
    rejected: Floats
    open: Floats
    whole: bool


class Kind(NamedTuple):
    """Classes whose parts are looked for together. -1 stands for boxes without a class."""

    classes: frozenset[int]
    frames: list[Marked]


def teaching_version(snapshot: Snapshot) -> int:
    """Changes with every box that a person draws, moves, accepts or rejects."""
    regions = snapshot.regions
    decided = regions.in_state(State.DRAWN, State.ACCEPTED, State.REJECTED)
    signs = np.where(regions.states[decided] == State.REJECTED, -1, 1)
    return int((regions.items.hash_numbers[decided] * signs).sum())


def check_boxed(snapshot: Snapshot) -> None:
    if not snapshot.regions.in_state(State.DRAWN, State.ACCEPTED).any():
        raise GridlensError("Find learns from boxes. Box every part in a few frames first.")


def kinds(snapshot: Snapshot) -> list[Kind]:
    """One kind, or two where some classes mark places within other boxes, as a chip on a disc.

    The outer kind comes first.
    """
    frames = _teaching_frames(snapshot)
    inner = _inner_classes([frame.kept for frame in frames])
    every = {label for frame in frames for _, label in frame.kept}
    found = []
    for classes in filter(None, (every - inner, inner)):
        marked = []
        for photo, kept, rejected, pending in frames:
            parts = shares_of_frame(item for item, label in kept if label in classes)
            boxes = parts, shares_of_frame(rejected), shares_of_frame(pending)
            marked.append(Marked(photo, *boxes, whole=bool(kept)))
        found.append(Kind(frozenset(classes), marked))
    return found


class _Frame(NamedTuple):
    photo: Photo
    kept: list[tuple[Item, int]]
    rejected: list[Item]
    pending: list[Item]


def _teaching_frames(snapshot: Snapshot) -> list[_Frame]:
    """Those that a person drew in come first, then those corrected, then those only accepted."""
    regions, stored = snapshot.regions, snapshot.stored
    drawn, accepted, rejected = (
        regions.frames_with(each) for each in (State.DRAWN, State.ACCEPTED, State.REJECTED)
    )
    check_boxed(snapshot)
    photos, chosen = snapshot.frames.photos, list[int]()
    room = MOST_FRAMES - min(int((rejected & ~drawn).sum()), MOST_FRAMES // 3)
    for wanted, most in ((drawn, room), (rejected, MOST_FRAMES - 2), (accepted, MOST_FRAMES)):
        rows = np.setdiff1d(np.flatnonzero(wanted), chosen)
        for row in rows[np.argsort(snapshot.frames.hash_numbers[rows])].tolist():  # a fair draw
            if len(chosen) < most and not photos[row].problem():
                chosen.append(row)
    if not (drawn | accepted)[chosen].any():
        raise GridlensError("The boxed frames cannot be found. Relink them, then try again.")
    frames = []
    for row in chosen:
        frame = _Frame(photos[row], [], [], [])
        same = stored.is_region & (stored.photo_ids == snapshot.frames.photo_ids[row])
        for region in np.flatnonzero(same).tolist():
            match regions.states[region]:
                case State.REJECTED:
                    frame.rejected.append(stored[region])
                case State.PROPOSED:
                    frame.pending.append(stored[region])
                case _:
                    frame.kept.append((stored[region], snapshot.label_of(stored.ids[region])))
        frames.append(frame)
    return frames


def _inner_classes(frames: list[list[tuple[Item, int]]]) -> set[int]:
    nested: defaultdict[int, list[bool]] = defaultdict(list)
    for kept in frames:
        boxes = shares_of_frame(item for item, _ in kept)
        labels, sizes = np.array([label for _, label in kept]), areas(boxes)
        holds = (inside(boxes, boxes) > 0.7) & (sizes > 3 * sizes[:, None])
        for label, row in zip(labels.tolist(), holds & (labels != labels[:, None]), strict=True):
            nested[label].append(bool(row.any()))
    return {label for label, each in nested.items() if np.mean(each) > 0.5}
