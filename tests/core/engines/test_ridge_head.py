import numpy as np

from gridlens.core.engines import ridge_head
from support import clusters

WIDTH = 24


def codes_of(counts, seed):
    codes, labels = clusters(counts, WIDTH + 1, seed, spread=2.5)
    codes[:, -1] = np.abs(codes[:, -1])
    return codes / 12, labels


def head_of(codes, labels):
    return ridge_head.fit_head(codes, labels, codes_of([99] * 3, 5)[0], np.ones(WIDTH, np.float32))


def test_a_large_set_is_learned_whole_and_calibrated_as_well_from_a_part(monkeypatch):
    (codes, labels), (queries, truth) = codes_of([20_000, 6000, 30], 0), codes_of([900] * 3, 1)
    order = np.random.default_rng(0).permutation(len(labels))
    head, shuffled = head_of(codes, labels), head_of(codes[order], labels[order])
    monkeypatch.setattr(ridge_head, "_CALIBRATED", 10**6)
    whole = head_of(codes, labels)
    assert np.allclose(head.weights, whole.weights, atol=1e-4)
    ours, theirs = head.score(queries), whole.score(queries)
    assert np.allclose(ours.chances, shuffled.score(queries).chances, atol=1e-3)
    losses = [-np.log(e.chances[np.arange(len(truth)), truth]).mean() for e in (ours, theirs)]
    assert losses[0] < 1.02 * losses[1]
    assert np.abs(ours.familiarity - theirs.familiarity).mean() < 0.05
