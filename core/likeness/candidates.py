"""Pairs of prints whose coarse patterns agree, of which one may be a copy of the other."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Pixels, unit_length
from ..imaging.prints import SIDE
from ..neighbours import nearest

# What a copy may show of its original: the share of each side, and the offsets across and down.
WINDOWS = np.array(
    [(1, 0, 0), (0.9, 0, 0), *((0.92, x, y) for x in (-0.06, 0.06) for y in (-0.06, 0.06))],
    np.float32,
)
PLACES = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE * 2 - 1

_WAVES = 8
_FREQUENCIES = np.hypot(*np.indices((_WAVES, _WAVES)))
_KEPT = (_FREQUENCIES > 0) & (_FREQUENCIES < _WAVES - 0.5)
_DOWN, _ACROSS = np.nonzero(_KEPT)
# Finer waves are weaker. Plain stripes say little: every cell of a solar panel has the same.
_WEIGHTS = (_FREQUENCIES[_KEPT] * np.where(_DOWN * _ACROSS, 1, 0.4)).astype(np.float32)
_TRANSPOSED = np.lexsort((_DOWN, _ACROSS))
_FLIPS = np.array([x**_ACROSS * y**_DOWN for y in (1, -1) for x in (1, -1)], np.float32)
_PER_PRINT, _LEAST_AGREEMENT = 3, 0.75
_CHUNK = 2048


class Pairs(NamedTuple):
    """A copy's `turn` has a bit each for: mirrored, upside down, and first transposed."""

    copies: Ints
    originals: Ints
    windows: Ints
    turns: Ints


def candidates(greys: Pixels, tick: Callable[[], None]) -> Pairs:
    count = len(greys)
    patterns = np.concatenate([_patterns(greys, window) for window in WINDOWS])
    queries = np.concatenate([patterns[:count], patterns[:count, _TRANSPOSED]])
    # Without their signs, the waves are the same however a picture is flipped.
    found = nearest(np.abs(queries), np.abs(patterns), len(WINDOWS) + _PER_PRINT, tick)[0]
    flipped = np.stack([(queries * patterns[each]) @ _FLIPS.T for each in found.T], axis=1)
    agreement, copies = flipped.max(axis=2), np.arange(2 * count) % count
    asked, rank = np.nonzero((agreement > _LEAST_AGREEMENT) & (found % count != copies[:, None]))
    windows, originals = np.divmod(found[asked, rank], count)
    turns = flipped[asked, rank].argmax(axis=1) + 4 * (asked >= count)
    columns = np.stack([copies[asked], originals, windows, turns])
    columns = columns[:, np.argsort(-agreement[asked, rank], kind="stable")]
    names = (columns[:2].min(axis=0) * count + columns[:2].max(axis=0)) * 8 + columns[3]
    return Pairs(*columns[:, np.sort(np.unique(names, return_index=True)[1])])


def _patterns(greys: Pixels, window: Floats) -> Floats:
    across, down = (_waves(window[0], offset) for offset in window[1:])
    parts = (greys[start : start + _CHUNK] for start in range(0, len(greys), _CHUNK))
    amounts = np.concatenate([(down @ (each @ across.T))[:, _KEPT] for each in parts]) * _WEIGHTS
    return unit_length(np.where(np.abs(amounts) < 0.1, 0, amounts))  # a blank has no pattern


def _waves(share: float, offset: float) -> Floats:
    """Cosines that fade towards the window's edges, where a crop changes most."""
    places = np.clip((PLACES - offset) / share, -1, 1)
    waves = np.cos(np.arange(_WAVES)[:, None] * np.pi * (places + 1) / 2)
    waves *= np.cos(np.pi / 2 * places)
    waves[1:] -= waves[1:].sum(axis=1, keepdims=True) / waves[0].sum() * waves[0]
    return np.asarray(waves, np.float32)
