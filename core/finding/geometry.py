"""Rectangles as rows of left, top, right and bottom."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Floats
from ..imaging.item import Item


def shares_of_frame(regions: Iterable[Item]) -> Floats:
    """Their boxes, with the frame's width and height as 1."""
    rows = [np.divide(each.extent, (each.photo.width, each.photo.height) * 2) for each in regions]
    return np.array(rows, np.float32).reshape(-1, 4)


def areas(boxes: Floats) -> Floats:
    return np.asarray((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))


def inside(some: Floats, others: Floats) -> Floats:
    """The share of each of `some` that lies in each of `others`."""
    return _shared(some, others) / areas(some)[:, None]


def overlap(some: Floats, others: Floats) -> Floats:
    """Intersection over union, for each pair."""
    shared = _shared(some, others)
    return np.asarray(shared / (areas(some)[:, None] + areas(others) - shared))


def _shared(some: Floats, others: Floats) -> Floats:
    low = np.maximum(some[:, None, :2], others[:, :2])
    high = np.minimum(some[:, None, 2:], others[:, 2:])
    return np.asarray(np.maximum(high - low, 0).prod(axis=2))
