"""The prints of a project's items: from the cache, else from whatever picture is left."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Ints
from ..classifying import reduced_copies
from ..features import cache
from ..features.pipeline import PREVIEW, PRINT, make_previews
from ..imaging.item import Item
from ..imaging.prints import FIELDS, Prints, print_of
from ..jobs.progress import Progress, map_ahead
from ..project.store import Project

_CHUNK = 2000


def read_prints(project: Project, items: Sequence[Item], progress: Progress) -> tuple[Prints, Ints]:
    """A print for each distinct picture, and each item's row among them, or -1."""
    hashes = sorted({each.hash for each in items})
    if lacking := set(hashes) - cache.present(PRINT, hashes):
        unseen = lacking - cache.present(PREVIEW, list(lacking))
        make_previews((each for each in items if each.hash in unseen), progress)
    prints, rows = np.empty(len(hashes), FIELDS), dict[str, int]()
    for start in range(0, len(hashes), _CHUNK):
        progress.update("Preparing to compare the photos", start, len(hashes))
        found = cache.fetch(PRINT, some := hashes[start : start + _CHUNK])
        if jpegs := reduced_copies(project, [each for each in some if each not in found]):
            made = dict(zip(jpegs, map_ahead(print_of, jpegs.values()), strict=True))
            cache.store((PRINT, *pair) for pair in made.items())
            found |= made
        kept = [each for each in some if each in found]
        data = b"".join(found[each] for each in kept)
        prints[len(rows) : len(rows) + len(kept)] = np.frombuffer(data, FIELDS)
        rows.update({each: row for row, each in enumerate(kept, len(rows))})
    return prints[: len(rows)], np.array([rows.get(each.hash, -1) for each in items], np.int64)
