"""A set of photos as one engine sees it: the space that they shape, and a code for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np

from ..arrays import Floats, Ints
from ..features.pipeline import FeatureStore
from ..jobs.progress import map_rows
from .contract import Engine, Space

_VALUES_AT_ONCE, _CHUNK = 2**23, 512
_RESTUDY_GROWTH = 1.6


@dataclass(frozen=True, eq=False)
class Pool:
    """Identical files count once. `studied` are the photos that shaped the space."""

    space: Space
    studied: tuple[str, ...]
    positions: dict[str, int]
    codes: Floats

    def rows_of(self, hashes: Iterable[str]) -> Ints:
        """Each photo's row in `codes`, or -1 where it has no features yet."""
        return np.array([self.positions.get(each, -1) for each in hashes], np.int64)

    def directions(self, rows: Ints) -> Floats:
        found = np.empty((len(rows), self.space.directions(self.codes[:0]).shape[1]), np.float32)

        def fill(part: slice) -> None:
            found[part] = self.space.directions(self.codes[rows[part]])

        list(map_rows(fill, len(rows)))
        return found


def build_pool(
    engine: Engine,
    store: FeatureStore,
    hashes: Iterable[str],
    earlier: Pool | None = None,
    *,
    settled: bool = True,
) -> Pool | None:
    """None while no photo has features. A settled pool does not depend on order or on `earlier`.

    While photos still arrive (`settled=False`) the space is kept until it is well out of date.
    """
    wanted = set(hashes)
    known = wanted & earlier.positions.keys() if earlier else set()
    fresh = store.present(list(wanted - known))
    sample = tuple(sorted(known | fresh)[: engine.pool_limit])  # hash order is a fair draw
    if earlier and (
        sample == earlier.studied
        or (not settled and len(sample) < _RESTUDY_GROWTH * len(earlier.studied))
    ):
        return _extended(earlier, store, sorted(fresh))
    studied, features = store.load(sample)
    if not studied:
        return None
    space = engine.study(features)
    positions = {each: row for row, each in enumerate(studied)}
    pool = Pool(space, sample, positions, space.encode(features))
    return _extended(pool, store, sorted((known | fresh) - positions.keys()))


def encode_cached(
    space: Space, store: FeatureStore, hashes: Sequence[str]
) -> Iterator[tuple[list[str], Floats]]:
    """A chunk at a time: features are an order of magnitude larger than codes."""
    size = min(_VALUES_AT_ONCE // store.backbone.feature_count + 1, _CHUNK)
    for some in batched(hashes, size):
        found, features = store.load(some)
        yield found, space.encode(features)


def _extended(pool: Pool, store: FeatureStore, hashes: Sequence[str]) -> Pool:
    if not hashes:
        return pool
    positions, codes = dict(pool.positions), [pool.codes]
    for found, chunk in encode_cached(pool.space, store, hashes):
        positions.update({each: row for row, each in enumerate(found, len(positions))})
        codes.append(chunk)
    return Pool(pool.space, pool.studied, positions, np.concatenate(codes))
