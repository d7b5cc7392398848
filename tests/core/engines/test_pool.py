from dataclasses import replace

import numpy as np

from gridlens.core.engines import ENGINES
from gridlens.core.engines.pool import build_pool
from gridlens.core.features import cache
from gridlens.core.features.pipeline import FeatureStore
from gridlens.core.predictions import Examples
from support import clusters

ENGINE = replace(ENGINES["instant"], pool_limit=30)
STORE = FeatureStore(ENGINE.backbone, "made-up")


def test_a_settled_pool_does_not_depend_on_how_its_photos_arrived():
    features, _ = clusters([20, 20, 20], ENGINE.backbone.feature_count)
    hashes = [f"{n * 37 % 60:02}" for n in range(60)]
    pool = None
    for start in range(0, 60, 10):
        rows = features[start : start + 10].astype(np.float16)
        cache.store((STORE.key, hashes[start + n], row.tobytes()) for n, row in enumerate(rows))
        pool = build_pool(ENGINE, STORE, hashes, pool, settled=False)
        assert (pool.rows_of(hashes) >= 0).sum() == start + 10
    pool, direct = build_pool(ENGINE, STORE, hashes, pool), build_pool(ENGINE, STORE, hashes[::-1])
    assert np.allclose(
        pool.codes[pool.rows_of(hashes)], direct.codes[direct.rows_of(hashes)], atol=1e-4
    )


def test_identical_files_are_one_example_or_none_if_their_labels_differ():
    rows = np.array([0, 0, 1, 1, 2, -1, 3])
    labels = np.array([4, 4, 4, 7, 7, 7, -1])
    examples = Examples.among(rows, labels)
    assert examples.items.tolist() == [0, 4]
    assert examples.classes[examples.labels].tolist() == [4, 7]
