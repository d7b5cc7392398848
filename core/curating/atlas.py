"""The whole set, or one class, on a map from which a lasso picks items."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, rows_by
from ..evaluation.similarity_map import Group, choose_points, lay_out
from ..jobs.progress import Progress
from ..neighbours import nearest, point_near
from ..project.snapshot import Snapshot
from ..project.store import Project
from .looks import looks_of

_ANCHORS = 5
_CHUNK = 8192
_ORDER_BITS = 8


@dataclass(frozen=True, eq=False)
class Atlas:
    """A position within the unit square for each id. Ids that follow each other lie close."""

    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    positions: Floats = field(default_factory=lambda: np.empty((0, 2), np.float32))

    def only(self, ids: Ints) -> Atlas:
        kept = np.isin(self.ids, ids)
        return Atlas(self.ids[kept], self.positions[kept])

    def on(self, snapshot: Snapshot) -> Plotted:
        """Without the items that have gone since."""
        rows = snapshot.items.rows_of(self.ids)
        atlas, rows = Atlas(self.ids[rows >= 0], self.positions[rows >= 0]), rows[rows >= 0]
        labels = snapshot.labels[rows]
        clusters = [Group.of(int(labels[e[0]]), True, atlas.positions[e]) for e in rows_by(labels)]
        return Plotted(snapshot, atlas, rows, clusters)

    def within(self, outline: Sequence[tuple[float, float]]) -> Ints:
        """The ids inside a closed outline, by the even-odd rule."""
        corners = np.array(outline, np.float32).reshape(-1, 2)
        if len(corners) < 3:
            return self.ids[:0]
        boxed = (self.positions >= corners.min(axis=0)) & (self.positions <= corners.max(axis=0))
        rows = np.flatnonzero(boxed.all(axis=1))
        rows = rows[np.argsort(self.positions[rows, 1])]
        (xs, ys), inside = self.positions[rows].T, np.zeros(len(rows), bool)
        for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            beside = slice(*np.searchsorted(ys, sorted((y0, y1))))
            inside[beside] ^= xs[beside] < x0 + (ys[beside] - y0) * (x1 - x0) / (y1 - y0)
        return self.ids[np.sort(rows[inside])]

    def id_near(self, place: tuple[float, float], reach: tuple[float, float]) -> int | None:
        near = point_near(self.positions, place, reach)
        return None if near is None else int(self.ids[near])

    def one_a_cell(
        self, corner: tuple[float, float], cell: tuple[float, float], cells: tuple[int, int]
    ) -> tuple[Ints, Ints]:
        """In a grid that begins at `corner`, the row nearest each cell's middle, and that cell."""
        places = (self.positions - corner) / cell
        rows = np.flatnonzero(((places >= 0) & (places < cells)).all(axis=1))
        rows = rows[np.argsort(np.square(places[rows] % 1 - 0.5).sum(axis=1))]
        numbers = places[rows].astype(np.int64)
        firsts = np.unique(numbers[:, 0] * cells[1] + numbers[:, 1], return_index=True)[1]
        return rows[firsts], numbers[firsts]


class Plotted(NamedTuple):
    """`rows` are the snapshot's, one for each of the atlas's ids."""

    snapshot: Snapshot
    atlas: Atlas
    rows: Ints
    clusters: list[Group]


def draw_atlas(project: Project, class_id: int | None, progress: Progress) -> Atlas:
    """t-SNE lays out a sample. Each other item goes among those of the sample that it is like."""
    snapshot = project.snapshot()
    if (looks := looks_of(project, snapshot, progress)) is None:
        return Atlas()
    wanted = (
        looks.rows if class_id is None else np.where(snapshot.class_ids == class_id, looks.rows, -1)
    )
    if not len(rows := np.flatnonzero(wanted >= 0)):
        return Atlas()
    progress.update("Drawing the map")
    sample = choose_points(wanted, np.zeros_like(wanted))
    anchors = looks.directions(sample)
    laid = lay_out(anchors)
    positions = np.empty((len(wanted), 2), np.float32)
    positions[sample], rest = laid, np.setdiff1d(rows, sample)
    reach = float(np.ptp(laid, axis=0).max()) / 30 + 1e-6
    for start in range(0, len(rest), _CHUNK):
        progress.update("Placing the rest", start, len(rest))
        some = rest[start : start + _CHUNK]
        positions[some] = _among(laid, *nearest(looks.directions(some), anchors, _ANCHORS), reach)
    positions[rest] += np.random.default_rng(0).normal(0, reach / 12, (len(rest), 2))
    low, span = positions[rows].min(axis=0), np.ptp(positions[rows], axis=0)
    square = np.where(span > 1e-6, (positions[rows] - low) / (span + 1e-6), 0.5).astype(np.float32)
    order = np.argsort(_along_a_curve(square), kind="stable")
    return Atlas(snapshot.items.ids[rows[order]], square[order])


def _among(laid: Floats, likest: Ints, likeness: Floats, reach: float) -> Floats:
    """Those that lie together count most, since the mean of two clusters is empty space."""
    places, weights = laid[likest], np.exp(6 * (likeness - likeness[:, :1]))
    close = np.exp(-np.square((places[:, None] - places[:, :, None]) / reach).sum(axis=3) / 2)
    leaders = np.vecdot(close, weights[:, None]).argmax(axis=1)
    weights = weights * close[np.arange(len(leaders)), leaders]
    return np.asarray(np.einsum("nk,nkd->nd", weights, places) / weights.sum(axis=1)[:, None])


def _along_a_curve(square: Floats) -> Ints:
    """Each point's place on a Hilbert curve."""
    x, y = (square.T * (2**_ORDER_BITS - 1)).astype(np.int64)
    places: Ints = np.zeros_like(x)
    for side in 2 ** np.arange(_ORDER_BITS)[::-1]:
        right, up = x & side > 0, y & side > 0
        places += side * side * ((3 * right) ^ up)
        x, y = (np.where(right & ~up, ~each, each) for each in (x, y))
        x, y = np.where(up, x, y), np.where(up, y, x)
    return places
