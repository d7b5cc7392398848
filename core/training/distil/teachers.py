"""The teachers that need no training. Both work from the features that a project has cached."""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats, Ints
from ...classifying import Labelled
from ...engines import ENGINES
from ...engines.instant import DIMENSIONS
from ...features.pipeline import FeatureStore
from ...jobs.progress import Progress
from ...project.snapshot import Snapshot

# From Instant's features to targets, chances and familiarity.
type Teacher = Callable[[Floats], tuple[Floats, Floats, Floats]]


def pretrained_teacher(store: FeatureStore, hashes: list[str]) -> Teacher:
    """DINOv2-S as Instant reads it, middle blocks included. It knows no classes."""
    engine = ENGINES["instant"]
    space = engine.study(store.load(hashes[: engine.pool_limit])[1])
    return lambda features: (
        _padded(space.encode(features)[:, :-1]),
        features[:, :0],
        features[:, :0],
    )


def instant_teacher(
    store: FeatureStore, hashes: list[str], labels: Ints, snapshot: Snapshot, progress: Progress
) -> Teacher:
    engine = ENGINES["instant"]
    model = Labelled.build(engine, store, hashes, labels, snapshot.class_names, progress).fit()

    def teach(features: Floats) -> tuple[Floats, Floats, Floats]:
        codes = model.space.encode(features)
        return _padded(model.space.directions(codes)), *model.head.score(codes)

    return teach


def _padded(targets: Floats) -> Floats:
    """A few photos span few directions, and photos that all look the same span none."""
    return np.pad(targets, ((0, 0), (0, DIMENSIONS - targets.shape[1])))
