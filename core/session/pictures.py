"""Pictures for the window, from the best source still at hand. Safe to call from any thread."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..arrays import Pixels
from ..classifying import reduced_copies
from ..errors import PhotoError
from ..features import cache
from ..features.pipeline import PREVIEW
from ..imaging.decode import content_hash, decode, read_file
from ..imaging.photo import Photo
from ..project.store import Project

_VIEWING_SIDE = 1400


def previews(project: Path, hashes: Sequence[str]) -> dict[str, bytes]:
    """JPEGs from the cache, else from the project's copies of its examples."""
    found = cache.fetch(PREVIEW, hashes)
    if rest := [each for each in hashes if each not in found]:  # only then is the project opened
        with Project(project, edit=False) as opened:
            found |= reduced_copies(opened, rest)
    return found


def viewing_pixels(photo: Photo) -> Pixels:
    """Large enough to zoom into. Raises `PhotoError` rather than show some other photo."""
    data = read_file(Path(photo.path))
    if content_hash(data) != photo.hash:
        raise PhotoError("the file has changed since it was added")
    return np.asarray(decode(data, _VIEWING_SIDE).image)
