"""Splits, settings and a sweep's verdicts. Nothing here trains."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridlens.core.arrays import in_turns
from gridlens.core.errors import GridlensError
from gridlens.core.imaging.item import Item
from gridlens.core.imaging.photo import Photo
from gridlens.core.project.items import Items
from gridlens.core.project.snapshot import Class, Snapshot
from gridlens.core.training import running
from gridlens.core.training.distil.division import divide
from gridlens.core.training.distil.planning import amounts
from gridlens.core.training.distil.recipe import Recipe
from gridlens.core.training.distil.sweep import Sweep


def snapshot(counts, unlabelled=0, twins=0, order=None):
    labels = np.append(np.arange(len(counts)).repeat(counts), [-1] * unlabelled).astype(int)
    numbers = np.append(np.arange(len(labels)), np.arange(min(twins, len(labels)))).astype(int)
    if order is not None:
        numbers = np.random.default_rng(order).permutation(numbers)
    photos = tuple(Photo(f"/{r}.jpg", f"{n + 1:032x}", 1, 400, 300) for r, n in enumerate(numbers))
    classes = tuple(Class(n + 1, f"class {n}", "", "") for n in range(len(counts)))
    return Snapshot(
        classes,
        Items(ids := np.arange(len(photos)) + 1, tuple(map(Item.of, photos)), ids),
        labels[numbers],
    )


def plan(data, kind="train", **settings):
    return running.plan("distil", kind, data, settings, ())


def parts(data, **settings):
    division = divide(data, plan(data, **settings).settings)
    rows = division.train, division.validation, division.test
    return division, [[data.items.hashes[row] for row in each] for each in rows]


@given(st.lists(st.integers(1, 70), min_size=2, max_size=6), st.integers(4, 80), st.integers(0, 30))
def test_a_field_split_uses_each_photo_once_and_trains_on_every_class(counts, unlabelled, twins):
    data = snapshot(counts, unlabelled, twins)
    division, (train, held, _) = parts(data)
    assert sorted(train + held) == sorted(set(data.items.hashes))
    assert set(data.labels[division.train]) >= set(range(len(counts)))
    if division.by_labels:
        assert (data.labels[division.validation] >= 0).all()
        assert not set(division.taught_examples) & set(division.validation)
    assert parts(snapshot(counts, unlabelled, twins, order=1))[1] == [train, held, []]


@given(st.lists(st.integers(8, 70), min_size=2, max_size=4), st.integers(40, 80), st.integers(0, 9))
def test_no_group_is_both_trained_on_and_held_out(counts, unlabelled, seed):
    data = snapshot(counts, unlabelled)
    groups = np.random.default_rng(seed).integers(0, len(data.items) // 2, len(data.items))
    division = divide(data, plan(data).settings, groups=groups)
    assert len(division.validation) >= 4
    assert not set(groups[division.train]) & set(groups[division.validation])
    assert set(data.labels[division.train]) >= set(range(len(counts)))


@given(st.lists(st.integers(6, 12), min_size=6, max_size=40), st.integers(0, 9))
def test_base_classes_never_straddle_the_split(counts, seed):
    data = snapshot([*counts, 2], unlabelled=3, twins=5)
    division, _ = parts(data, use="base", seed=seed)
    classes = [set(data.labels[r]) for r in (division.train, division.validation, division.test)]
    assert sorted(c for each in classes for c in each) == list(range(len(counts) + 1))
    assert min(map(len, classes)) >= 2
    assert len(counts) in classes[0]


def test_any_first_part_of_the_training_order_holds_every_class():
    labels = np.arange(3).repeat([17_000, 1000, 4])
    assert np.bincount(labels[in_turns(labels)[:300]]).tolist() == [148, 148, 4]


def test_an_ablation_keeps_both_losses_when_an_alpha_is_zero():
    recipe = Recipe(**plan(snapshot([9, 9]), "sweep", alpha1=0).settings)
    assert len(set(recipe.ablation.values())) == 4


def test_automatic_amounts_follow_the_photos_that_arrive_later():
    small, large = (plan(snapshot([5, 5], count)).settings for count in (50, 6000))
    assert amounts(small, 5610, False) == {name: large[name] for name in ("views", "epochs")}
    assert amounts(plan(snapshot([5, 5], 50), epochs=7).settings, 5610, False)["epochs"] == 7


def test_a_hundred_classes_split_as_in_the_paper():
    summary = plan(snapshot([40] * 100), use="base").summary
    assert "2,560 photos of 64 classes; 16 more validate it and 20 test it" in summary


def test_few_labels_are_all_kept_for_training():
    data = snapshot([5] * 4, unlabelled=100)
    division, _ = parts(data)
    assert not division.by_labels
    assert (data.labels[division.validation] == -1).all()
    assert parts(snapshot([30] * 4))[0].by_labels


@pytest.mark.parametrize(
    ("counts", "unlabelled", "settings", "message"),
    [
        ([], 0, {}, "at least 2 classes; 0 have"),
        ([9], 50, {}, "at least 2 classes; 1 has"),
        ([2, 3], 1, {}, "Add 2 more photos"),
        ([9] * 5 + [5], 0, {"use": "base"}, "needs 6 classes with at least 6 .* 5 have"),
        ([9] * 6, 0, {"use": "base", "test_classes": ["x"]}, "no class “x”"),
        ([9] * 6, 0, {"use": "base", "test_classes": ["CLASS 1"]}, "each need at least 2"),
        ([9, 9], 0, {"teacher": "resnet12"}, "needs base classes"),
        ([9, 9], 0, {"epochs": 1.5}, "whole number from 1"),
        ([9, 9], 0, {"alpha1": "nan"}, "a number from 0"),
        ([9, 9], 0, {"student": "vgg"}, "one of mobilenet, conv4"),
        ([9, 9], 0, {"epoch": 3}, "no setting “epoch”"),
    ],
)
def test_what_cannot_be_trained_is_refused_with_the_need(counts, unlabelled, settings, message):
    with pytest.raises(GridlensError, match=message):
        plan(snapshot(counts, unlabelled), **settings)


@pytest.mark.parametrize("text", ["0.5 1", "0.5,1", "0,5; 1", "0,5 1", " 0.5, 1 ", ["0.5", 1]])
def test_numbers_are_read_as_people_type_them(text):
    settings = plan(snapshot([9, 9]), "sweep", alpha1_values=text, alpha2="0,25").settings
    assert (settings["alpha1_values"], settings["alpha2"]) == ([0.5, 1], 0.25)


def test_the_papers_teacher_brings_the_papers_settings():
    settings = plan(snapshot([9] * 6), use="base", teacher="resnet12").settings
    wanted = {"student": "conv4", "epochs": 100, "rate": 0.025, "alpha1": 0.5, "alpha2": 0.1}
    assert wanted.items() <= settings.items()


def swept(score):
    settings = plan(snapshot([9] * 6), "sweep", use="base").settings
    points = [
        point._asdict() | {part: {"1-shot": score(point, part)} for part in ("validation", "test")}
        for point in Recipe(**settings).points
    ]
    return Sweep(settings, {"points": points})


def test_a_sweep_says_when_its_differences_are_noise():
    sweep = swept(lambda point, _: (0.6 + 0.01 * point.alpha2, 0.02))
    assert [len(sweep.curves(alpha)["1-shot"]) for alpha in (1, 2)] == [5, 5]
    assert "All differences between the alphas are within noise" in sweep.verdict
    assert "no more than noise" in sweep.ablation_verdict


def test_a_sweep_chooses_on_validation_and_reports_on_test():
    def score(point, part):
        favourite = (0.25, 0.1, True) if part == "validation" else (0, 0.1, True)
        return 0.8 if point == favourite else 0.6, 0.01

    sweep = swept(score)
    assert sweep.verdict == "Best: α₁ = 0.25, α₂ = 0.1. It leads all others by more than noise."
    assert list(sweep.ablation) == ["No teacher", "Global", "Local", "Both"]
    assert sweep.ablation_verdict.startswith("“Local” beats")


def test_the_data_version_ignores_order_but_not_labels():
    data = snapshot([3, 3], 2)
    assert data.data_version == snapshot([3, 3], 2, order=4).data_version
    swapped = Snapshot(data.classes, data.items, data.labels[[3, 1, 2, 0, 4, 5, 6, 7]])
    assert swapped.label_version != data.label_version
    assert snapshot([3, 3], 3).label_version == data.label_version
