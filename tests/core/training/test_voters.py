"""The ensemble's head, the SVM, and what turns their votes into statuses, on made-up features."""

import numpy as np
import pytest
import torch
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from gridlens.core.arrays import unit_length
from gridlens.core.jobs.progress import SILENT
from gridlens.core.predictions import Status, statuses
from gridlens.core.training.ensemble.head import Head, train_head
from gridlens.core.training.ensemble.recipe import HIDDEN, TRIOS, WIDTHS, Recipe
from gridlens.core.training.entropy import svm
from gridlens.core.training.hardware import Hardware
from gridlens.core.training.voting import Election
from support import clusters

CHIPS = [
    Hardware.cpu,
    pytest.param(
        lambda: Hardware.gpu("nvidia"),
        marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA"),
    ),
]


def test_the_papers_head_has_the_papers_parameter_count():
    head = Head(sum(WIDTHS[each] for each in TRIOS["paper"]), 4, HIDDEN, 5)
    assert head.convolution.in_channels == 376
    assert sum(each.numel() for each in head.parameters()) == 2_136_517


def test_three_hundred_steps_are_the_papers_schedule():
    assert Recipe("", [], [], steps=300).pacing(25) == (300, 25, pytest.approx(5e-5))


@pytest.mark.parametrize(("block", "hidden"), [(1, [8]), (4, [256, 32]), (8, [])])
def test_the_stored_head_votes_as_the_trained_one(block, hidden):
    features, labels = clusters([4, 4, 4], 128)
    recipe = Recipe("", [], hidden, block, steps=5)
    head, _ = train_head(features, np.arange(12), labels, recipe, Hardware.cpu(), SILENT)
    queries = clusters([20, 20, 20], 128, seed=1)[0]
    expected = head(torch.from_numpy(queries)).detach()
    assert np.allclose(head.voter().votes(queries), expected, atol=1e-4)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("counts", [[1, 1], [1, 3, 40], [2, 2, 300]])
def test_the_head_finds_rare_classes_too(counts, chip):
    features, labels = clusters(counts, 128, spread=0.7)
    recipe, rows = Recipe("", [], list(HIDDEN)), np.arange(len(labels))
    voter = train_head(features, rows, labels, recipe, chip(), SILENT)[0].voter()
    queries, truth = clusters([20] * len(counts), 128, seed=1, spread=0.7)
    assert (voter.votes(queries).argmax(axis=1) == truth).mean() > 0.85


@pytest.mark.parametrize("cost", [0.01, 5])
def test_the_svm_is_liblinears(cost):
    features, labels = clusters([3, 9, 30], 40, spread=2)
    features, queries = unit_length(features), unit_length(clusters([5] * 3, 40, 1, 2)[0])
    plain = LinearSVC(C=cost, tol=1e-8, dual=False)
    plain.fit(features, labels, compute_sample_weight("balanced", labels))
    coefficients = svm.solve(svm.products(features.astype(np.float16)), labels, cost)
    votes = queries @ svm.mixed(features.astype(np.float16), coefficients) + coefficients.sum(
        axis=0
    )
    assert np.allclose(votes, plain.decision_function(queries), atol=3e-3)


def learned(features, labels, queries):
    everything = np.vstack([features, queries])
    gram = svm.products(unit_length(everything).astype(np.float16))

    def fit(rows, known, _):
        assert rows.max() < len(features)
        coefficients = svm.solve(gram[np.ix_(rows, rows)], known, 1)
        return lambda asked: (gram[np.ix_(asked, rows)] + 1) @ coefficients

    learn = Election(fit, everything, np.arange(len(everything)), 5).contender({}, SILENT).learn
    return learn(np.arange(len(labels)), labels, np.arange(len(labels), len(everything)))


def test_clear_classes_are_confident_and_a_stranger_is_unknown():
    queries, truth = clusters([20] * 4, 200, seed=1, spread=0.6)
    status = statuses(learned(*clusters([5, 5, 5], 200, spread=0.6), queries))
    assert (status[truth < 3] == Status.CONFIDENT).all()
    assert (status[truth == 3] == Status.UNKNOWN).all()


def test_meaningless_labels_earn_no_confidence():
    features, _ = clusters([220], 200)
    scores = learned(features[:20], np.arange(20) % 4, features[20:])
    assert (statuses(scores) == Status.CONFIDENT).mean() < 0.02


@pytest.mark.parametrize("counts", [[1, 1, 1], [1, 1, 9]])
def test_lone_examples_predict_but_are_never_confident(counts):
    queries, truth = clusters([10] * 3, 200, seed=1, spread=0.3)
    scores = learned(*clusters(counts, 200, spread=0.3), queries)
    assert (scores.chances.argmax(axis=1) == truth).all()
    assert (statuses(scores) != Status.CONFIDENT).all()


def test_a_large_set_still_holds_out_its_rare_class():
    labels = np.arange(2).repeat([3002, 2])
    election = Election(
        lambda *_: lambda asked: np.zeros((len(asked), 2)), None, np.arange(10_000), 5
    )
    tested, _ = election.held_out(np.arange(len(labels)), labels, SILENT)
    assert set(labels[tested]) == {0, 1}
    assert len(tested) < len(labels)
