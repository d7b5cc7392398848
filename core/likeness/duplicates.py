"""Exact and near duplicates: resized, saved again, slightly cropped, mirrored or turned."""

from functools import partial

import numpy as np
from blake3 import blake3

from ..arrays import Ints, connected, first_alike
from ..features import cache
from ..imaging.prints import Prints
from ..jobs.progress import Progress, map_ahead
from ..project.items import Items
from ..project.store import Project
from .aligning import differences
from .candidates import Pairs, candidates
from .reading import read_prints

SAME_PICTURES = "same-pictures-1"  # raise the number when the comparison changes
_PAIRS_AT_ONCE = 128
_STEP = "Looking for duplicates"


def find_duplicates(project: Project, frames: Items, progress: Progress) -> Ints:
    """For each photo, the first row that shows the same picture: its own, if there is no other."""
    return duplicates_among(frames, *read_prints(project, frames.entries, progress), progress)


def duplicates_among(frames: Items, prints: Prints, rows: Ints, progress: Progress) -> Ints:
    """`rows` gives each photo's print. Other prints, such as those of regions, are passed over."""
    if len(used := np.unique(rows[rows >= 0])) < len(prints):
        prints, rows = prints[used], np.where(rows < 0, -1, np.searchsorted(used, rows))
    pictures = [*same_pictures(prints, progress).tolist(), None]
    return first_alike(
        digest if pictures[row] is None else pictures[row]
        for digest, row in zip(frames.hashes, rows.tolist(), strict=True)
    )


def same_pictures(prints: Prints, progress: Progress) -> Ints:
    """Cached, since every score, split and export of the same photos asks again."""
    if len(prints) < 2:
        return np.arange(len(prints))
    digest = blake3(prints.view(np.uint8).data).hexdigest(16)
    if known := cache.fetch(SAME_PICTURES, [digest]):
        return np.frombuffer(known[digest], np.int64)
    found = _compare(prints, progress).astype(np.int64)
    cache.store([(SAME_PICTURES, digest, found.tobytes())])
    return found


def _compare(prints: Prints, progress: Progress) -> Ints:
    pairs = candidates(prints["grey"], partial(progress.update, _STEP))
    starts, same = range(0, len(pairs.copies), _PAIRS_AT_ONCE), np.zeros(len(pairs.copies), bool)
    parts = (Pairs(*(each[start : start + _PAIRS_AT_ONCE] for each in pairs)) for start in starts)
    for start, found in zip(starts, map_ahead(partial(differences, prints), parts), strict=True):
        progress.update(_STEP, start, len(same))
        same[start : start + _PAIRS_AT_ONCE] = found < 1
    return connected(len(prints), pairs.copies[same], pairs.originals[same])
