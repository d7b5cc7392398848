import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from gridlens.core.engines import ENGINES
from gridlens.core.engines.contract import Scores
from gridlens.core.errors import GridlensError
from gridlens.core.evaluation import similarity_map
from gridlens.core.evaluation.confusion import Confusion, cross_validate, deal_folds, learner_of
from gridlens.core.evaluation.episodes import draw_episodes
from gridlens.core.evaluation.roc import Roc
from support import clusters

COUNTS = st.lists(st.integers(1, 25), min_size=2, max_size=8)


class Spy:
    """A space whose codes are item numbers, and whose heads refuse an item that they have seen."""

    def __init__(self, seen=(), classes=0):
        self.seen, self.classes = set(seen), classes

    def fit(self, codes, labels):
        return Spy(codes[:, 0], len(set(labels)))

    def score(self, codes):
        assert not self.seen & set(codes[:, 0])
        chances = np.zeros((len(codes), self.classes))
        chances[:, -1] = 1
        return Scores(chances, np.ones(len(codes)))


@given(COUNTS.filter(lambda counts: max(counts) > 1))
def test_every_example_with_a_classmate_is_scored_once_by_a_head_that_never_saw_it(counts):
    labels, ids = np.arange(len(counts)).repeat(counts), np.arange(sum(counts))
    confusion = cross_validate(
        learner_of(Spy(), ids[:, None]), labels, ids, tuple(map(str, counts)), ids
    )
    assert sorted(confusion.ids) == [i for i in ids if counts[labels[i]] > 1]
    assert (confusion.predicted == len(counts) - 1).all()  # every head knew every class


@given(COUNTS, st.integers(2, 6), st.integers(1, 6))
def test_episodes_keep_examples_and_queries_apart(counts, ways, shots):
    labels, usable = np.arange(len(counts)).repeat(counts), sum(n > shots for n in counts)
    groups = np.arange(len(labels))
    if usable < 2:
        with pytest.raises(GridlensError, match=f"at least {shots + 1}"):
            next(draw_episodes(labels, groups, ways, shots, 1))
        return
    for examples, example_labels, queries, query_labels in draw_episodes(
        labels, groups, ways, shots, 3
    ):
        assert len({*examples, *queries}) == len(examples) + len(queries)
        assert np.bincount(example_labels).tolist() == [shots] * min(ways, usable)
        real = dict(zip(example_labels, labels[examples], strict=True))
        assert [real[each] for each in query_labels] == labels[queries].tolist()


GROUPED = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=8, max_size=80)


@given(GROUPED, st.integers(2, 10))
def test_no_group_is_in_a_fold_and_outside_it_and_no_fold_takes_a_whole_class(items, most):
    labels, groups = np.array(items).T
    labels = np.unique(labels, return_inverse=True)[1]
    folds = deal_folds(labels, groups, most)
    assert len({row for fold in folds for row in fold}) == sum(map(len, folds))
    for fold in folds:
        assert not set(groups[fold]) & set(np.delete(groups, fold))
        assert set(np.delete(labels, fold)) == set(labels)


@given(st.integers(3, 8), st.integers(0, 50))
def test_no_query_shares_a_group_with_an_example_even_among_a_few_frames(frames, seed):
    labels, groups = np.tile([0, 0, 0, 1, 1, 1, 2, 2, 2], frames), np.arange(frames).repeat(9)
    for episode in draw_episodes(labels, groups, 3, 5, 5, seed):
        assert len(episode.queries)
        assert not set(groups[episode.examples]) & set(groups[episode.queries])


def test_random_labels_score_no_better_than_chance():
    engine = ENGINES["instant"]
    features, _ = clusters([200], engine.backbone.feature_count)
    space, ids = engine.study(features), np.arange(200)
    assert (
        cross_validate(
            learner_of(space, space.encode(features)), ids % 4, ids, tuple("abcd"), ids
        ).accuracy
        < 0.35
    )


def test_the_figures_match_scikit_learn():
    chance = np.random.default_rng(0)
    actual, predicted, ids = chance.integers(0, 4, 90), chance.integers(0, 4, 90), np.arange(90)
    confusion = Confusion(tuple("abcd"), ids, actual, predicted, np.ones(90, int), None)
    precision, recall, _, items = metrics.precision_recall_fscore_support(
        actual, predicted, average=None
    )
    assert (confusion.matrix == metrics.confusion_matrix(actual, predicted)).all()
    ours = [(s.precision, s.recall, s.items) for s in confusion.class_scores]
    assert np.allclose(ours, np.column_stack([precision, recall, items]))
    assert confusion.balanced_accuracy == pytest.approx(recall.mean())
    worst = confusion.mixups()[0]
    assert worst.mistakes == (confusion.matrix * (1 - np.eye(4))).max()
    assert len(confusion.ids_behind(worst.actual, worst.predicted)) == worst.mistakes


def test_the_interval_of_a_perfect_small_score_is_still_wide():
    same = np.zeros(10, int)
    assert Confusion(("a",), same, same, same, same, None).interval == pytest.approx(
        (0.7225, 1), abs=1e-3
    )


@pytest.mark.parametrize("counts", [[2, 1], [20, 20]])
def test_the_map_keeps_classes_together(counts):
    features, labels = clusters(counts, 30, spread=0.2)
    places = similarity_map.lay_out(features)
    distances = np.linalg.norm(places[:, None] - places, axis=2) + np.diag([np.inf] * len(labels))
    assert (labels[distances.argmin(axis=1)] == labels)[: counts[0]].all()


def test_a_crowded_map_keeps_the_rare_class(monkeypatch):
    monkeypatch.setattr(similarity_map, "MAX_POINTS", 10)
    labels = np.array([0] * 50 + [1] * 2 + [-1] * 50)
    chosen = similarity_map.choose_points(np.arange(102), labels)
    assert np.bincount(labels[chosen]).tolist() == [8, 2]


@pytest.mark.parametrize("items", [12, 3000])
def test_roc_areas_match_scikit_learn_also_with_ties(items):
    chance, actual = np.random.default_rng(0), np.arange(items) % 3
    chances = (chance.random((items, 4)) + 0.3 * np.eye(4)[actual]).round(2)
    roc = Roc.of(chances, actual)
    areas = [metrics.roc_auc_score(actual == c, chances[:, c]) for c in range(3)]
    assert [each.area for each in roc.curves.values()] == pytest.approx(areas, abs=1e-5)
    for curve in (*roc.curves.values(), roc.mean):
        assert np.trapezoid(curve.found, curve.false_alarms) == pytest.approx(curve.area, abs=0.01)
    assert Roc.of(chances, actual * 0).area is None


def test_a_lead_counts_only_beyond_noise():
    def wrong_on(count):
        actual = np.arange(100) % 2
        predicted = np.where(np.arange(100) < count, 1 - actual, actual)
        return Confusion(("a", "b"), np.arange(100), actual, predicted, actual, None)

    assert wrong_on(5).beats(wrong_on(15))
    assert not wrong_on(5).beats(wrong_on(7))
    assert not wrong_on(15).beats(wrong_on(5))
