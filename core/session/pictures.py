"""Pictures for the window, from the best source still at hand. Safe to call from any thread."""

from collections.abc import Sequence
from pathlib import Path

from ..classifying import reduced_copies
from ..features import cache
from ..features.pipeline import PREVIEW
from ..imaging.decode import FULL_SIZE, decode
from ..imaging.photo import Photo
from ..project.store import Project

_VIEWING_SIDE, _SMALLEST_LEVEL = 720, 500


def previews(project: Path, hashes: Sequence[str]) -> dict[str, bytes]:
    """JPEGs from the cache, else from the project's copies of its examples."""
    found = cache.fetch(PREVIEW, hashes)
    if rest := [each for each in hashes if each not in found]:  # only then is the project opened
        with Project(project, edit=False) as opened:
            found |= reduced_copies(opened, rest)
    return found


def viewing_levels(photo: Photo, full: bool) -> list[tuple[bytes, int, int]]:
    """Pixels as blue, green, red and 255, with width and height. Each level halves the last."""
    images = [decode(photo.read(), FULL_SIZE if full else _VIEWING_SIDE).image]
    while max(images[-1].size) > _SMALLEST_LEVEL:
        images.append(images[-1].reduce(2))
    return [(each.convert("RGBA").tobytes("raw", "BGRA"), *each.size) for each in images]
