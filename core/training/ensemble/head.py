"""The paper's head in torch, and its training."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ...arrays import Floats, Ints
from ...engines.voters import ConvolutionalVoter
from ...jobs.progress import Progress
from ..hardware import Hardware
from ..loop import History, Loop, Schedule
from .recipe import Recipe

FILTERS = 512
OUTPUT_PENALTY, _PAPER_CLASSES = 0.5, 5
_NORMED_ON, _NORMED_AT_ONCE = 1024, 64


class Head(nn.Module):
    def __init__(self, width: int, block: int, hidden: Sequence[int], classes: int) -> None:
        super().__init__()
        self.block = block
        self.convolution = nn.Conv2d(width // block**2, FILTERS, 3, padding=1)
        self.norm = nn.BatchNorm2d(FILTERS, eps=1e-3, momentum=None)
        sizes = pairwise((FILTERS, FILTERS, *hidden, classes))
        self.layers = [nn.Linear(*pair) for pair in sizes]
        self.dense = nn.Sequential(*(m for each in self.layers for m in (each, nn.ReLU())))[:-1]
        for layer in (self.convolution, *self.layers):  # as in Keras, which the paper used
            nn.init.xavier_uniform_(layer.get_parameter("weight"))
            layer.get_parameter("bias").data.zero_()

    def forward(self, features: Tensor) -> Tensor:
        stack = features.reshape(len(features), -1, self.block, self.block)
        maps = self.norm(
            self.convolution(stack.contiguous(memory_format=torch.channels_last)).relu()
        )
        logits: Tensor = self.dense(maps.mean((2, 3)))
        return logits

    def voter(self) -> ConvolutionalVoter:
        state = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        names = ["convolution", *(f"dense.{2 * n}" for n in range(len(self.layers)))]
        offsets = [state[f"{name}.bias"] for name in names]
        weights = [
            state[f"{n}.weight"].reshape(len(b), -1).T for n, b in zip(names, offsets, strict=True)
        ]
        gain = state["norm.weight"] / np.sqrt(state["norm.running_var"] + self.norm.eps)
        offsets[1] = (
            offsets[1] + (state["norm.bias"] - gain * state["norm.running_mean"]) @ weights[1]
        )
        weights[1] = gain[:, None] * weights[1]
        return ConvolutionalVoter(self.block, tuple(weights), tuple(offsets))


def train_head(
    features: Floats,
    rows: Ints,
    labels: Ints,
    recipe: Recipe,
    hardware: Hardware,
    progress: Progress,
    show: Callable[[History], None] = lambda _: None,
    checkpoint: Path | None = None,
    crashes: int = 0,
) -> tuple[Head, History]:
    """`labels` go with `rows`. Every class weighs the same, however few its examples."""
    steps, batch, rate = recipe.pacing(len(rows))
    whole, counts = batch == len(rows), np.bincount(labels)
    # Rare classes are also drawn more often, or most batches would hold none of them.
    repeats = 1 if whole else np.sqrt(counts.max() / counts).astype(int)[labels]
    drawn = np.arange(len(rows)).repeat(repeats)
    emphasis = hardware.tensor(1 / np.bincount(labels[drawn]).astype(np.float32))
    strength = OUTPUT_PENALTY * min(_PAPER_CLASSES / len(counts), 1)  # it sums over the classes
    with torch.random.fork_rng([]):
        torch.manual_seed(recipe.seed)
        head = hardware.place(Head(features.shape[1], recipe.block, recipe.hidden, len(counts)))

    def losses(some: Ints, _: np.random.Generator) -> tuple[Tensor, dict[str, Tensor]]:
        with hardware.precision():
            logits = head(hardware.tensor(features[rows[some]]))
        error = nn.functional.cross_entropy(logits.float(), hardware.tensor(labels[some]), emphasis)
        penalty = strength * head.layers[-1].weight.square().sum()
        return error + penalty, {"Cross-entropy": error, "L2 penalty": penalty}

    shape = "constant" if whole else "peak"
    schedule = Schedule(steps * batch, batch, rate, recipe.seed, "adam", shape, checks=1)  # type: ignore[arg-type]
    loop = Loop("Training the head", head, drawn, len(drawn), losses, None, schedule, checkpoint)
    history = loop.run(progress, show, crashes)
    # A running mean over so few steps would still remember the first weights.
    head.train().norm.reset_running_stats()
    some = np.random.default_rng(recipe.seed).permutation(rows)[:_NORMED_ON]
    with torch.no_grad():
        for part in np.array_split(some, -(-len(some) // _NORMED_AT_ONCE)):
            head(hardware.tensor(features[part]))
    return head.eval(), history
