"""Names for the NumPy arrays that pass between modules, and small steps that many take."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Halves = NDArray[np.float16]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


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


def in_turns(labels: Ints) -> Ints:
    """An order that takes one of each class in turn, so that any first part holds them all."""
    return np.argsort(places(labels)[0], kind="stable")
