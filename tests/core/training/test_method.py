"""The paper's equations and networks, against values worked out independently."""

import numpy as np
import pytest
import torch

from gridlens.core.evaluation.episodes import nearest_mean, score_episodes
from gridlens.core.training.distil import losses
from gridlens.core.training.distil.networks import Conv4, ResNet12
from gridlens.core.training.distil.shipping import class_axes
from gridlens.core.training.distil.views import jittered
from gridlens.core.training.loop import Schedule
from support import clusters


def test_the_global_loss_is_the_linear_kernel_mmd():
    student, teacher = torch.randn(2, 7, 5, generator=torch.Generator().manual_seed(0))
    mmd = (
        (teacher @ teacher.T).mean()
        + (student @ student.T).mean()
        - 2 * (teacher @ student.T).mean()
    )
    assert losses.global_loss(student, teacher) == pytest.approx(mmd.item(), rel=1e-5)


def test_only_the_local_loss_sees_which_feature_belongs_to_which_photo():
    teacher = torch.tensor([[0.0, 0.0], [3.0, 4.0]])
    assert losses.global_loss(teacher.flip(0), teacher) == 0
    assert losses.local_loss(teacher.flip(0), teacher) == 25
    assert losses.local_loss(teacher, teacher) == 0


def test_each_rotation_carries_its_own_label():
    pixels = torch.arange(2 * 2 * 2 * 3).reshape(2, 2, 2, 3)
    turned, turns = losses.rotated(pixels)
    assert turns.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    for number, turn in enumerate(turns.tolist()):
        assert (turned[number].numpy() == np.rot90(pixels[number % 2].numpy(), turn)).all()


@pytest.mark.parametrize(("network", "count"), [(Conv4, 445_760), (ResNet12, 12_424_320)])
def test_the_networks_have_the_papers_sizes(network, count):
    made = network().eval()
    assert sum(each.numel() for each in made.parameters()) == count
    assert made(torch.zeros(2, 32, 32, 3, dtype=torch.uint8)).shape == (2, 640)


def test_the_backbones_map_plays_down_what_varies_within_classes():
    features, labels = clusters([100] * 12, 640, spread=0.5)
    features[:, :3] += 30 * np.random.default_rng(1).normal(size=(1200, 3))  # such as lighting
    features -= features.mean(axis=0)
    axes = class_axes(features[::2], labels[::2])
    plain, mapped = (
        score_episodes(nearest_mean, codes, labels[1::2], np.arange(len(codes)), 5, 1, 100).accuracy
        for codes in (features[1::2], features[1::2] @ axes)
    )
    assert mapped > plain + 0.05


def test_the_papers_rate_is_halved_after_60_of_100_epochs():
    schedule = Schedule(100 * 640, 64, 0.025, 0).with_sgd()
    assert [schedule.rate_at(epoch * 640, 64) for epoch in (0, 59, 60, 99)] == [
        0.025,
        0.025,
        0.0125,
        0.0125,
    ]


@pytest.mark.parametrize("mirror", [False, True])
def test_jitter_mirrors_only_when_asked(mirror):
    ramp = np.broadcast_to(np.arange(32, dtype=np.uint8)[:, None], (8, 32, 32, 3))
    moved = jittered(ramp, np.random.default_rng(0), mirror)
    assert (moved[:, 0, 8, 0] > moved[:, 0, 24, 0]).sum() == (4 if mirror else 0)
    assert len({each.tobytes() for each in moved}) > 2
