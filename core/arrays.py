"""Names for the NumPy arrays that pass between modules, and small steps that many take."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Halves = NDArray[np.float16]
type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]
type Pixels = NDArray[np.uint8]


def unit_length(rows: Floats) -> Floats:
    """Scale the last axis to length 1; a zero vector stays zero."""
    lengths = np.sqrt(np.vecdot(rows, rows))[..., None]
    scaled: Floats = rows / np.maximum(lengths, np.float32(1e-12))
    return scaled


def places(labels: Ints) -> tuple[Ints, Ints]:
    """For each entry: how many of its class come before it, and how many there are."""
    _, dense, counts = np.unique(labels, return_inverse=True, return_counts=True)
    rank = np.empty(len(labels), np.int64)
    rank[np.argsort(dense, kind="stable")] = np.arange(len(labels))
    return rank - (np.cumsum(counts) - counts)[dense], counts[dense]


def rows_by(labels: Ints) -> list[Ints]:
    """The rows of each value that occurs, in the order of the values."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(labels) else []


def connected(count: int, ones: Ints, others: Ints) -> Ints:
    """For each of `count` rows, the lowest row that it is linked to, directly or not."""
    roots = np.arange(count)
    while (roots[ones] != roots[others]).any():
        ends = roots[ones], roots[others]
        np.minimum.at(roots, np.maximum(*ends), np.minimum(*ends))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return roots


def first_alike(keys: Iterable[Hashable]) -> Ints:
    """For each row, the first with the same key. None is like nothing else."""
    firsts: dict[Hashable, int] = {}
    rows = (row if key is None else firsts.setdefault(key, row) for row, key in enumerate(keys))
    return np.fromiter(rows, np.int64)


def in_turns(labels: Ints) -> Ints:
    """An order that takes one of each class in turn, so that any first part holds them all."""
    return np.argsort(places(labels)[0], kind="stable")
