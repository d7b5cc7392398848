"""The paper's losses, by the numbers of its equations."""

import torch
from torch import Tensor, nn


def global_loss(student: Tensor, teacher: Tensor) -> Tensor:
    """Eq. 7, with the factor 2 on its cross term: the squared distance between batch means."""
    return (student - teacher).mean(dim=0).square().sum()


def local_loss(student: Tensor, teacher: Tensor) -> Tensor:
    """Eq. 8: the mean squared distance between paired features."""
    return (student - teacher).square().sum(dim=1).mean()


def class_loss(logits: Tensor, answers: Tensor) -> Tensor:
    """Eq. 6, and each half of Eq. 3. `answers` are classes, or chances for every class."""
    return nn.functional.cross_entropy(logits.float(), answers)


def rotated(pixels: Tensor) -> tuple[Tensor, Tensor]:
    """The batch at 0°, 90°, 180° and 270°, and each copy's quarter turns."""
    turns = torch.arange(4, device=pixels.device).repeat_interleave(len(pixels))
    return torch.cat([pixels.rot90(turn, (1, 2)) for turn in range(4)]), turns
