"""Refitting after every edit."""

from dataclasses import replace

import numpy as np

from ..chosen import Chosen
from ..engines.pool import Pool, build_pool
from ..features.pipeline import FeatureStore
from ..fitting import Fit
from ..project.items import Items
from ..project.snapshot import Snapshot


class LiveModel:
    """Keeps the pool between edits, so that a change of labels only refits the head."""

    def __init__(self, chosen: Chosen) -> None:
        self.chosen = chosen
        self._pool: Pool | None = None
        self._rows = np.empty(0, np.int64)
        self._built_for: tuple[FeatureStore, Items, int, bool] | None = None
        self._last: Fit | None = None

    def refit(
        self, snapshot: Snapshot, store: FeatureStore, arrivals: int, settled: bool
    ) -> Fit | None:
        """`arrivals` changes whenever the cache may have gained features."""
        items = snapshot.items
        if self._built_for != (store, items, arrivals, settled):
            earlier = self._pool if self._built_for and self._built_for[0] == store else None
            self._pool = build_pool(
                self.chosen.engine, store, items.hashes, earlier, settled=settled
            )
            self._built_for = store, items, arrivals, settled
            if self._pool:
                self._rows = self._pool.rows_of(items.hashes)
        pool, last = self._pool, self._last
        if pool is None:
            return None
        if not (last and last.pool is pool and last.holds_for(snapshot)):
            self._last = Fit.of(self.chosen, snapshot, pool, self._rows)
        elif last.snapshot is not snapshot:
            self._last = replace(last, snapshot=snapshot)
        return self._last
