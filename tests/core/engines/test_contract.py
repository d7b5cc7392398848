"""What every engine must do, on made-up features."""

import numpy as np
import pytest

from gridlens.core.engines import ENGINES
from gridlens.core.engines.contract import Model
from gridlens.core.engines.storage import dump_model, load_model
from gridlens.core.predictions import Status, statuses
from support import clusters


@pytest.fixture(params=ENGINES)
def engine(request):
    return ENGINES[request.param]


def data(engine, counts, seed=0, spread=1.0):
    return clusters(counts, engine.backbone.feature_count, seed, spread)


def fitted(engine, examples, labels, unlabelled=None):
    space = engine.study(examples if unlabelled is None else np.vstack([examples, unlabelled]))
    names = tuple(f"class {n}" for n in range(labels.max() + 1))
    return Model(engine, space, space.fit(space.encode(examples), labels), names)


@pytest.mark.parametrize("counts", [[1, 1], [5, 5, 5], [1, 3, 40], [2] * 100])
def test_any_counts_of_examples_work(engine, counts):
    queries, truth = data(engine, [4] * len(counts), seed=1)
    scores = fitted(engine, *data(engine, counts)).score(queries)
    assert (scores.chances.argmax(axis=1) == truth).all()
    assert np.allclose(scores.chances.sum(axis=1), 1, atol=1e-4)
    assert np.isfinite(scores.familiarity).all()


def test_a_prediction_ignores_the_batch_and_the_order_of_the_examples(engine):
    examples, labels = data(engine, [4, 6, 9], spread=9)
    queries, _ = data(engine, [3, 3, 3], seed=1, spread=9)
    order = np.random.default_rng(0).permutation(len(labels))
    model, shuffled = (
        fitted(engine, examples, labels),
        fitted(engine, examples[order], labels[order]),
    )
    alone = np.vstack([shuffled.score(query[None]).chances for query in queries])
    assert np.allclose(model.score(queries).chances, alone, atol=1e-3)


def test_a_stored_model_predicts_the_same(engine):
    model, queries = fitted(engine, *data(engine, [3, 3])), data(engine, [5, 5], seed=1)[0]
    restored = load_model(engine, dump_model(model))
    assert restored.classes == model.classes
    for before, after in zip(model.score(queries), restored.score(queries), strict=True):
        assert np.allclose(before, after, atol=1e-5)


def test_a_pool_of_mostly_one_class_hides_neither_it_nor_the_rare_ones(engine):
    pool, truth = data(engine, [190, 5, 5], seed=1, spread=3)
    scores = fitted(engine, *data(engine, [5, 5, 5], spread=3), pool).score(pool)
    assert (scores.chances.argmax(axis=1) == truth).all()
    assert (statuses(scores) == Status.UNKNOWN).mean() <= 0.05


def test_a_class_nobody_named_is_unknown(engine):
    pool, truth = data(engine, [30, 30, 30, 30], seed=1)
    status = statuses(fitted(engine, *data(engine, [5, 5, 5]), pool).score(pool))
    assert (status[truth == 3] == Status.UNKNOWN).all()
    assert (status[truth < 3] == Status.CONFIDENT).all()


def test_meaningless_labels_earn_no_confidence(engine):
    features, _ = data(engine, [220])
    status = statuses(
        fitted(engine, features[:20], np.arange(20) % 4, features[20:]).score(features[20:])
    )
    assert (status == Status.CONFIDENT).mean() < 0.02


def test_photos_that_all_look_the_same_give_even_chances(engine):
    blank = np.ones((6, engine.backbone.feature_count), np.float32)
    assert np.allclose(fitted(engine, blank, np.arange(6) % 2).score(blank).chances, 0.5)
