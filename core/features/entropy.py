"""The entropy of feature maps and of layers. Equation numbers are the paper's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..arrays import Floats, Ints, Pixels

LEVELS = 256
LAMBDA = 0.01
_AT_ONCE = 2**16  # values, which stay in the processor's cache through every step


class MapStatistics(NamedTuple):
    entropy: Floats
    deviation: Floats

    @property
    def importance(self) -> Floats:
        """Eq. 10."""
        return np.asarray(self.entropy + LAMBDA * np.sqrt(self.deviation), np.float32)


def grey_levels(maps: Floats) -> Pixels:
    """Each row stretched to 0..255. A flat one is all 0."""
    low = maps.min(axis=1, keepdims=True)
    scaled: Floats = maps - low
    scaled *= (LEVELS - 1) / np.maximum(maps.max(axis=1, keepdims=True) - low, np.float32(1e-20))
    scaled += 0.5
    return scaled.astype(np.uint8)


def map_statistics(maps: Floats) -> MapStatistics:
    """Eqs. 3 and 9, for each map along the first axis."""
    rows = maps.reshape(len(maps), -1)
    size = rows.shape[1]
    counts, squares = np.empty((len(rows), LEVELS), np.int64), np.empty(len(rows), np.float32)
    step = max(_AT_ONCE // max(size, LEVELS), 1)
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        bins = grey_levels(some) + np.arange(len(some))[:, None] * LEVELS
        tally = np.bincount(bins.ravel(), minlength=len(some) * LEVELS)
        counts[start : start + step] = tally.reshape(-1, LEVELS)
        apart = some - some.mean(axis=1, keepdims=True)
        squares[start : start + step] = np.vecdot(apart, apart)
    shares = np.arange(size + 1, dtype=np.float32) / size
    bits = shares * np.log2(1 / np.maximum(shares, shares[1]))  # of a level, by its count
    return MapStatistics(bits[counts].sum(axis=1), np.sqrt(squares / size))


def image_entropy(pixels: Pixels) -> Floats:
    """Eq. 3 on the grey picture, as an array of one."""
    grey = np.asarray(Image.fromarray(pixels).convert("L"), np.float32)
    return map_statistics(grey[None]).entropy


def top_maps(importance: Floats, share: float) -> Ints:
    """The top Q, most important first."""
    return np.argsort(-importance, kind="stable")[: kept_count(len(importance), share)]


def kept_count(channels: int, share: float) -> int:
    return max(round(channels * share), 1)


def layer_measures(of_images: Floats, of_maps: Sequence[Floats]) -> Floats:
    """Eqs. 4, 5 and 7, shaped (3, photos, layers). The last two are NaN for a flat photo.

    `of_maps` has the entropies of each layer's maps, a row a photo.
    """
    totals = np.column_stack([layer.sum(axis=1) for layer in of_maps])
    widths = np.array([layer.shape[1] for layer in of_maps])
    divisors = np.where(of_images > 0, of_images, np.nan)[:, None] * widths
    relative = totals / divisors
    depths = np.arange(1, len(widths) + 1)
    score = relative - totals.std(axis=1, keepdims=True) / divisors * depths
    return np.stack([totals, relative, score]).astype(np.float32)
