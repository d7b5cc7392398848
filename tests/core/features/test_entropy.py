"""The paper's equations, against cases small enough to work out on paper."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gridlens.core.features.entropy import image_entropy, layer_measures, map_statistics, top_maps
from gridlens.core.features.layered import aggregate, flattened_maps
from gridlens.core.features.winograd import Winograd

MAPS = np.float32(
    [
        [[5, 5], [5, 5]],  # flat
        [[0, 0], [8, 8]],  # halves
        [[0, 0], [0, 0.001]],  # a quarter, however faint
        [[0, 1], [2, 3]],  # four levels
        [[0, 0.001], [1, 1]],  # 0.001 rounds to level 0
    ]
)


def test_a_maps_entropy_deviation_and_importance():
    found = map_statistics(MAPS)
    assert found.entropy == pytest.approx([0, 1, 0.811278, 2, 1], abs=1e-5)
    assert found.deviation[[0, 1, 3]] == pytest.approx([0, 4, 1.25**0.5])
    assert found.importance[1] == pytest.approx(1.02)
    assert top_maps(found.importance, 0.6).tolist() == [3, 1, 4]


@given(st.integers(1, 700), st.integers(1, 30), st.integers(0, 9))
def test_many_maps_at_once_match_one_at_a_time(channels, side, seed):
    maps = np.random.default_rng(seed).integers(0, 256, (channels, side, side + 1))
    maps[:, 0, 0], maps[:, 0, 1] = 0, 255
    expected = [stats.entropy(np.bincount(each.ravel()), base=2) for each in maps[-3:]]
    assert map_statistics(np.float32(maps / 8 - 3)).entropy[-3:] == pytest.approx(
        expected, abs=1e-4
    )


def test_an_images_entropy_is_that_of_its_grey_levels():
    pixels = np.zeros((4, 4, 3), np.uint8)
    assert image_entropy(pixels) == 0
    pixels[0], pixels[1] = (255, 0, 0), (0, 0, 255)
    assert image_entropy(pixels) == pytest.approx(1.5)


def test_layer_entropy_relative_entropy_and_the_score():
    first, second = np.float32([[1, 3], [0, 0]]), np.float32([[2, 2, 2, 4], [1, 0, 0, 0]])
    totals, relative, score = layer_measures(np.float32([2, 0]), [first, second])
    assert totals.tolist() == [[4, 10], [0, 1]]
    assert relative[0].tolist() == [4 / (2 * 2), 10 / (2 * 4)]
    assert score[0].tolist() == [1 - 3 / 4 * 1, 1.25 - 3 / 8 * 2]  # 4 and 10 deviate by 3
    assert np.isnan([relative[1], score[1]]).all()


def test_vlad_sums_residuals_and_normalises_each_word_and_then_all():
    words = np.float32([[0, 0], [10, 10], [-50, 0]])
    descriptors = np.float32([[1, 1], [2, 3], [10, 8]])
    expected = np.array([0.6, 0.8, 0, -1, 0, 0]) / 2**0.5
    assert aggregate(descriptors, words) == pytest.approx(expected)
    assert not aggregate(words, words).any()


def test_flattened_maps_are_a_photos_own_best_and_never_large():
    assert flattened_maps(MAPS, 0.4).tolist() == [[0, 1, 2, 3], [0, 0, 8, 8]]
    assert flattened_maps(np.ones((4, 112, 112), np.float32), 0.5).shape == (2, 28 * 28)


@pytest.mark.parametrize("side", [4, 14, 17])
def test_winograd_gives_the_plain_convolution(side):
    torch.manual_seed(0)
    plain, maps = torch.nn.Conv2d(5, 7, 3, padding=1), torch.randn(1, 5, side, side)
    assert torch.allclose(Winograd(plain, side)(maps), plain(maps), atol=1e-4)
