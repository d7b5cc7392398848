"""LIBLINEAR's one-versus-rest SVM, solved for all classes at once from the examples' products.

VLAD vectors are far longer than there are examples, so this is faster and needs less memory.
"""

import numpy as np

from ...arrays import Floats, Halves, Ints

_COLUMNS_AT_ONCE = 4096
_E_FOLDINGS = 12  # of the error


def products(rows: Halves) -> Floats:
    total = np.zeros((len(rows), len(rows)), np.float32)
    for start in range(0, rows.shape[1], _COLUMNS_AT_ONCE):
        some = rows[:, start : start + _COLUMNS_AT_ONCE].astype(np.float32)
        total += some @ some.T
    return total


def mixed(rows: Halves, coefficients: Floats) -> Floats:
    """The weight of each column for each class."""
    starts = range(0, rows.shape[1], _COLUMNS_AT_ONCE)
    blocks = (rows[:, each : each + _COLUMNS_AT_ONCE].astype(np.float32) for each in starts)
    return np.concatenate([each.T @ coefficients for each in blocks])


def solve(gram: Floats, labels: Ints, cost: float) -> Floats:
    """Coefficients of the examples. A query's votes are `(its products + 1) @ coefficients`.

    Every class carries the same total weight, or at a low cost the largest would always win.
    """
    counts = np.bincount(labels)
    roots = np.sqrt(2 * cost * counts.mean() / counts[labels]).astype(np.float32)[:, None]
    signs = np.where(labels[:, None] == np.arange(len(counts)), np.float32(1), np.float32(-1))
    curvature = gram + 1
    curvature *= roots
    curvature *= roots.T
    # Projected gradient with momentum, on the dual of the squared hinge loss.
    steepest = 1 + float(curvature.sum(axis=1).max())  # unit vectors' products are at least -1
    momentum = (steepest**0.5 - 1) / (steepest**0.5 + 1)
    point = ahead = np.zeros_like(signs)
    for _ in range(int(_E_FOLDINGS * steepest**0.5)):
        moved = ahead - (curvature @ ahead + ahead - roots * signs) / steepest
        before, point = point, signs * np.maximum(signs * moved, 0)
        ahead = point + momentum * (point - before)
    return np.asarray(roots * point, np.float32)
