import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridlens.core.curating.atlas import Atlas
from gridlens.core.curating.splitting import deal_classes, deal_items, split_afresh
from gridlens.core.errors import GridlensError
from gridlens.core.imaging.item import Box
from gridlens.core.imaging.photo import Photo
from gridlens.core.jobs.progress import SILENT
from gridlens.core.likeness.groups import find_groups
from gridlens.core.project import edits, photo_edits, regions
from gridlens.core.project.history import Step
from gridlens.core.project.snapshot import SplitRule

ITEMS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 30), st.integers(0, 3)), min_size=1)


@given(ITEMS, st.integers(0, 9), st.sampled_from([deal_items, deal_classes]))
def test_no_group_straddles_whatever_was_stored(items, seed, deal):
    labels, groups, kept = np.array(items).T
    splits = deal(labels, groups, SplitRule(seed=seed), kept)
    for keys in (groups, labels) if deal is deal_classes else (groups,):
        assert all(len(set(splits[keys == each]) - {0}) <= 1 for each in keys)
    assert deal is deal_classes or splits.all()


@given(st.lists(st.integers(3, 90), min_size=1, max_size=8), st.integers(0, 9))
def test_each_class_is_in_every_part_in_its_share_and_stays_there_as_more_come(counts, seed):
    labels = np.arange(len(counts)).repeat(counts)
    rule, rows = SplitRule(seed=seed, validation=10, test=20), np.arange(len(labels))
    splits = deal_items(labels, rows, rule, 0 * rows)
    for label, count in enumerate(counts):
        parts = np.bincount(splits[labels == label])[1:]
        assert parts.all()
        assert np.abs(parts - np.multiply(count, (0.7, 0.1, 0.2))).max() < 2
    more = np.tile(labels, 2), np.arange(2 * len(rows)), rule, np.append(splits, 0 * rows)
    assert (deal_items(*more)[: len(rows)] == splits).all()


def test_a_hundred_classes_split_as_in_the_papers_and_the_seed_decides():
    labels, rows = np.arange(100).repeat(2), np.arange(200)
    one, other = (
        deal_classes(labels, rows, SplitRule("class", s, 16, 20), 0 * rows) for s in (0, 1)
    )
    assert np.bincount(one[::2]).tolist() == [0, 64, 16, 20]
    assert (one != other).any()


def test_shots_regions_twins_folders_and_assets_form_groups(project):
    names = ["a/DJI_20260504102030_0001_W.JPG", "a/DJI_20260504102031_0001_T.JPG"]
    names += [
        "a/DJI_20260504112030_0001_W.JPG",
        "b/frame.jpg",
        "b/twin.jpg",
        "c/twin.jpg",
        "d/x.jpg",
    ]
    photos = [
        Photo(f"/{n}", f"{h:032x}", 1, 40, 30)
        for n, h in zip(names, [1, 2, 3, 4, 5, 5, 6], strict=True)
    ]
    photo_edits.add_photos(project, Step(""), [(each, "one") for each in photos], {}, {})
    regions.add_regions(project, [regions.NewRegion(4, Box(0, 0, 9, 9), "two")])
    edits.remark(project, [3], asset="T-7")
    edits.remark(project, [7], asset="t-7")

    def groups(together):
        return find_groups(project, project.snapshot(), np.arange(8), SILENT, together).tolist()

    assert groups("") == [0, 0, 1, 2, 3, 3, 4, 2]
    assert groups("folder") == [0, 0, 0, 1, 1, 1, 2, 1]
    assert groups("asset") == [0, 0, 1, 2, 3, 3, 1, 2]
    with pytest.raises(GridlensError, match="Nothing is left for val"):
        split_afresh(project, SplitRule("class"), SILENT)


def test_a_lasso_takes_only_what_lies_inside_its_outline():
    atlas = Atlas(np.array([7, 8, 9]), np.array([(1, 1), (3, 3), (3, 1)], np.float32))
    assert atlas.within([(0, 0), (4, 0), (4, 2), (2, 2), (2, 4), (0, 4)]).tolist() == [7, 9]
