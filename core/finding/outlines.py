"""From a map of patch scores to boxes."""

import numpy as np
from scipy import ndimage

from ..arrays import Floats
from .geometry import inside, overlap

MOST_BOXES = 300
_LEVELS, _USUAL_LEVEL = (0.4, 0.5, 0.6, 0.7, 0.8), 0.55
_FINENESS = 3  # cells a patch
_HALF_TRUSTED = 3  # patches in a blob


def outline(scores: Floats) -> tuple[Floats, Floats]:
    """Boxes as shares of the frame, and a strength near 1 for one like the examples. Best first.

    Blobs are cut at several levels, since parts that run together at one come apart at another.
    """
    smooth = ndimage.zoom(scores, _FINENESS, order=1, grid_mode=True, mode="nearest")
    found = []
    for level in _LEVELS:
        blobs, _ = ndimage.label(smooth > level, np.ones((3, 3)))
        for number, (ys, xs) in enumerate(ndimage.find_objects(blobs), start=1):
            values = np.sort(smooth[ys, xs][blobs[ys, xs] == number])
            size = len(values) / _FINENESS**2
            strength = values[len(values) * 4 // 5] * size / (size + _HALF_TRUSTED)
            strength -= 0.3 * abs(level - _USUAL_LEVEL)
            found.append((xs.start, ys.start, xs.stop, ys.stop, strength))
    table = np.array(sorted(found, key=lambda each: -each[4]), np.float32).reshape(-1, 5)
    table = table[: len(_LEVELS) * MOST_BOXES]
    table[:, :4] /= smooth.shape[::-1] * 2
    return _distinct(table[:, :4], table[:, 4])


def _distinct(boxes: Floats, strengths: Floats) -> tuple[Floats, Floats]:
    """Repeats go. A piece of a better box, or a box around one, stays as a weak second guess."""
    same, within, kept = overlap(boxes, boxes) > 0.5, inside(boxes, boxes) > 0.8, list[int]()
    for row in range(len(boxes)):
        if not same[row, kept].any():
            strengths[row] /= 1 + (within[row, kept] | within[kept, row]).any()
            kept.append(row)
    best = np.array(kept, int)[np.argsort(-strengths[kept], kind="stable")][:MOST_BOXES]
    return boxes[best], strengths[best]
