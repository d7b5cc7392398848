"""Nearest neighbours, without a matrix of all pairs."""

from collections.abc import Callable, Sequence

import numpy as np

from .arrays import Floats, Ints, unit_length

_VALUES_AT_ONCE = 2**22
_EXACT_UP_TO = 2**26  # comparisons
_CELL_SIZE, _PROBED_CELLS = 400, 6


def point_near(points: Floats, place: Sequence[float], reach: Sequence[float]) -> int | None:
    """The row of the nearest, if that is within `reach` along each axis."""
    distances = np.square((points - place) / reach).sum(axis=1)
    return int(distances.argmin()) if distances.min(initial=2) <= 1 else None


def nearest(
    queries: Floats, points: Floats, count: int, tick: Callable[[], None] = lambda: None
) -> tuple[Ints, Floats]:
    """For each query, the rows of the likest points and their dot products, best first.

    Many points are sorted into cells, and only a query's nearest cells are searched.
    """
    count = min(count, len(points))
    if len(queries) * len(points) <= _EXACT_UP_TO or len(points) < 4 * _CELL_SIZE * _PROBED_CELLS:
        return _exact(queries, points, count)
    centre = points.mean(axis=0)
    cells = _cells(points, centre)
    homes = _exact(points, cells, 1, centre)[0][:, 0]
    tick()
    probes = _exact(queries, cells, _PROBED_CELLS, centre)[0].ravel()
    rows = np.zeros((len(probes), count), np.int64)
    products = np.full(rows.shape, -np.inf, np.float32)
    for members, asking in zip(_by_cell(homes, cells), _by_cell(probes, cells), strict=True):
        tick()
        if taken := min(count, len(members)):
            found = _exact(queries[asking // _PROBED_CELLS], points[members], taken)
            rows[asking, :taken], products[asking, :taken] = members[found[0]], found[1]
    best, products = _largest(products.reshape(len(queries), -1), count)
    return np.take_along_axis(rows.reshape(len(queries), -1), best, axis=1), products


def _exact(
    queries: Floats, points: Floats, count: int, origin: Floats | None = None
) -> tuple[Ints, Floats]:
    rows = np.empty((len(queries), count), np.int64)
    products = np.empty(rows.shape, np.float32)
    step = _VALUES_AT_ONCE // max(len(points), 16) + 1
    for start in range(0, len(queries), step):
        part = slice(start, start + step)
        some = queries[part] if origin is None else queries[part] - origin
        rows[part], products[part] = _largest(some @ points.T, count)
    return rows, products


def _largest(values: Floats, count: int) -> tuple[Ints, Floats]:
    """Spoils `values`. For a few, this is many times quicker than a partition."""
    columns, lines = np.empty((len(values), count), np.int64), np.arange(len(values))
    largest = np.empty(columns.shape, np.float32)
    for rank in range(count):
        columns[:, rank] = best = values.argmax(axis=1)
        largest[:, rank], values[lines, best] = values[lines, best], -np.inf
    return columns, largest


def _cells(points: Floats, centre: Floats) -> Floats:
    """Directions from `centre`, by a few rounds of k-means on a sample."""
    count = len(points) // _CELL_SIZE
    drawn = np.random.default_rng(0).permutation(len(points))[: 30 * count]
    sample = unit_length(points[drawn] - centre)
    cells = sample[:count].copy()
    for _ in range(3):
        np.add.at(cells, _exact(sample, cells, 1)[0][:, 0], sample)
        cells = unit_length(cells)
    return cells


def _by_cell(homes: Ints, cells: Floats) -> list[Ints]:
    ends = np.cumsum(np.bincount(homes, minlength=len(cells)))
    return np.split(np.argsort(homes, kind="stable"), ends[:-1])
