"""A project's items as the Instant engine sees them, whichever model makes the predictions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, rows_by
from ..classifying import analyse_items
from ..engines import DEFAULT_ENGINE, ENGINES
from ..engines.pool import Pool, build_pool
from ..features.pipeline import FeatureStore
from ..features.runtime import CPU_PRECISIONS
from ..jobs.progress import Progress
from ..project.snapshot import Snapshot
from ..project.store import Project

_CHOSEN_AMONG = 2000

_last_pool: dict[FeatureStore, Pool] = {}  # so that a worker's next job starts from it


@dataclass(frozen=True, eq=False)
class Looks:
    """`rows` has each item's row in the pool: -1 for a proposal, or one that cannot be read."""

    pool: Pool
    rows: Ints
    labels: Ints

    @cached_property
    def distinct(self) -> Ints:
        """The items that have features, but only one of identical files."""
        values, firsts = np.unique(self.rows, return_index=True)
        return firsts[values >= 0]

    @cached_property
    def by_class(self) -> list[Ints]:
        return [self.distinct[each] for each in rows_by(self.labels[self.distinct])]

    def directions(self, items: Ints) -> Floats:
        return self.pool.directions(self.rows[items])

    def representatives(self, items: Ints, count: int) -> Ints:
        """A few that together come closest to the mean of all, so they are typical yet differ."""
        directions = self.directions(items := items[:_CHOSEN_AMONG])
        mean, chosen = directions.mean(axis=0), list[int]()
        lacking = mean.copy()
        for _ in range(min(count, len(items))):
            gains = directions @ (lacking + 2 * mean)
            gains[chosen] = -np.inf
            chosen.append(int(gains.argmax()))
            lacking += mean - directions[chosen[-1]]
        return items[chosen]


def looks_of(project: Project, snapshot: Snapshot, progress: Progress) -> Looks | None:
    """None if no item can be read."""
    engine, items = ENGINES[DEFAULT_ENGINE], snapshot.items.where(~snapshot.is_proposed)
    if not len(items):
        return None
    # Features that are all there need no network to be loaded.
    stores = (FeatureStore(engine.backbone, each) for each in CPU_PRECISIONS)
    complete = (
        s
        for s in stores
        if s.originals(items.hashes[:1]) and s.originals(items.hashes) >= {*items.hashes}
    )
    store = (
        next(complete, None) or analyse_items(project, items.entries, engine.backbone, progress)[0]
    )
    progress.update("Comparing the photos")
    if (pool := build_pool(engine, store, items.hashes, _last_pool.get(store))) is None:
        return None
    _last_pool.clear()
    _last_pool[store] = pool
    rows = np.where(snapshot.is_proposed, -1, pool.rows_of(snapshot.items.hashes))
    return Looks(pool, rows, snapshot.labels)
