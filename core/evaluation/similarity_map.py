"""A t-SNE map of the photos. It is drawn from their looks alone; labels only colour it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, in_turns
from ..jobs.progress import usable_cores
from ..neighbours import point_near
from ..project.snapshot import UNLABELLED, Snapshot

MAX_POINTS = 1500


class Group(NamedTuple):
    """Points that are drawn alike. `middle` is the one nearest to their median."""

    class_index: int
    labelled: bool
    positions: Floats
    middle: Floats

    @classmethod
    def of(cls, class_index: int, labelled: bool, points: Floats) -> Group:
        middle = np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()
        return cls(class_index, labelled, points, points[middle])


@dataclass(frozen=True, eq=False)
class SimilarityMap:
    """A position for each of some rows of a snapshot."""

    rows: Ints
    positions: Floats

    @classmethod
    def of_ids(
        cls, snapshot: Snapshot, ids: Sequence[int], positions: Sequence[Sequence[float]]
    ) -> SimilarityMap | None:
        """A stored map, without the items that have been removed since."""
        rows = snapshot.items.rows_of(np.array(ids))
        kept = rows >= 0
        return cls(rows[kept], np.array(positions, np.float32)[kept]) if kept.any() else None

    def groups(self, classes: Ints, labels: Ints) -> Iterator[Group]:
        """Predictions first, so that examples are drawn over them."""
        for labelled in (False, True):
            kind = (labels[self.rows] != UNLABELLED) == labelled
            for index in np.unique(classes[self.rows][kind]).tolist():
                yield Group.of(
                    index, labelled, self.positions[kind & (classes[self.rows] == index)]
                )

    def row_near(self, place: tuple[float, float], reach: tuple[float, float]) -> int | None:
        near = point_near(self.positions, place, reach)
        return None if near is None else int(self.rows[near])

    def table(self, snapshot: Snapshot) -> Iterator[tuple[object, ...]]:
        yield "path", "label", "x", "y", "box"
        names = snapshot.label_names
        for row, (x, y) in zip(self.rows.tolist(), self.positions.tolist(), strict=True):
            photo, box, _ = snapshot.items[row]
            yield photo.path, names[row], x, y, box and " ".join(map(str, box.corner_and_size))


def choose_points(rows: Ints, labels: Ints) -> Ints:
    """The items to draw: examples first, taking turns by class, then a fair draw of the rest."""
    items = np.random.default_rng(0).permutation(np.flatnonzero(rows >= 0))
    items = items[in_turns(labels[items])]
    return np.sort(items[np.argsort(labels[items] < 0, kind="stable")][:MAX_POINTS])


def lay_out(directions: Floats) -> Floats:
    """A position in the plane for each row."""
    count = len(directions)
    centred = directions - directions.mean(axis=0)
    left, lengths, _ = np.linalg.svd(centred, full_matrices=False)
    reduced: Floats = np.pad((left * lengths)[:, :50], ((0, 0), (0, 2)))
    if count < 8 or not lengths.size or lengths[0] < 1e-6:
        return reduced[:, :2]
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    layout = TSNE(perplexity=min(30, (count - 1) / 3), max_iter=500, random_state=0)
    # With every core, its threads spend their time waiting for each other on a busy computer.
    with threadpool_limits(max(usable_cores() // 2, 1), "openmp"):
        return np.asarray(layout.fit_transform(reduced), np.float32)
