"""The one training loop: schedule, curves, checkpoints, Stop, low memory and divergence."""

import gc
import json
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from ..arrays import Ints
from ..errors import Diverged, GpuUnusable, GridlensError
from ..folders import save_bytes
from ..jobs.progress import Progress
from .hardware import is_out_of_memory

LOSS_POINTS = 100
CHECKPOINT_SECONDS = 15.0
SMALLEST_BATCH = 4
_BLOW_UP = 100  # times the first loss


class Schedule(NamedTuple):
    """The rate is `halved` after 60%, `constant`, or a `peak` that rises and falls to nothing."""

    samples: int
    batch: int
    rate: float
    seed: int
    optimiser: Literal["adamw", "adam", "sgd"] = "adamw"
    shape: Literal["peak", "constant", "halved"] = "peak"
    checks: int = 20

    def rate_at(self, seen: int, batch: int) -> float:
        share = (seen + batch / 2) / self.samples
        factors = {
            "peak": max(min(share * 10, (1 - share) / 0.9), 0),
            "constant": 1,
            "halved": 1 if share < 0.6 else 0.5,
        }
        return self.rate * factors[self.shape] * math.sqrt(batch / self.batch)

    def with_sgd(self) -> Schedule:
        """As in the distillation paper."""
        return self._replace(optimiser="sgd", shape="halved")


class Mark(NamedTuple):
    """`merit` picks the best weights; `shown` is what the curve plots."""

    merit: float
    shown: float


@dataclass
class History:
    """Curves are lists of (epoch, value)."""

    batch: int
    seen: int = 0
    seconds: float = 0.0
    losses: dict[str, list[tuple[float, float]]] = field(default_factory=dict)
    scores: list[tuple[float, float]] = field(default_factory=list)
    best_merit: float | None = None
    best_epoch: float = 0.0
    first_loss: float | None = None
    stopped: bool = False


class _AdamW(torch.optim.AdamW):
    def _accelerator_graph_capture_health_check(self) -> None:
        """No graph is captured here, and asking a GPU that has failed would stop the CPU too."""


@dataclass(eq=False)
class Loop:
    """`losses` returns the total and its terms. An epoch draws `epoch` of `rows`, shuffled."""

    step: str
    model: nn.Module
    rows: Ints
    epoch: int
    losses: Callable[[Ints, np.random.Generator], tuple[Tensor, dict[str, Tensor]]]
    judge: Callable[[], Mark] | None
    schedule: Schedule
    checkpoint: Path | None

    def run(self, progress: Progress, show: Callable[[History], None], crashes: int = 0) -> History:
        """Leaves the best weights in `model`; without a judge, the last."""
        self._optimiser = self._new_optimiser()
        self._best: dict[str, Tensor] = {}
        history = self._load() or History(self.schedule.batch)
        history.batch = min(history.batch, max(self.schedule.batch >> crashes, SMALLEST_BATCH))
        if not history.seen:
            self._judge(history)
        self._saved = time.monotonic()
        history.stopped |= progress.stopping
        while history.seen < self.schedule.samples and not history.stopped:
            show(history)
            began, checks = time.monotonic(), self._checks_due(history.seen)
            self._stretch(history, progress)
            history.stopped = progress.stopping and history.seen < self.schedule.samples
            if self._checks_due(history.seen) > checks or history.stopped:
                self._judge(history)
            history.seconds += time.monotonic() - began
        if self.judge:  # what follows takes a while, and must not undo a Stop if it is cut off
            self._save(history)
        if self._best:
            self.model.load_state_dict(self._best)
        self.model.eval()
        show(history)
        return history

    def _epoch_at(self, seen: int) -> float:
        return min(seen, self.schedule.samples) / self.epoch  # the last batch runs over

    def _checks_due(self, seen: int) -> int:
        return seen * self.schedule.checks // self.schedule.samples

    def _stretch(self, history: History, progress: Progress) -> None:
        """Train up to the next point of the loss curves."""
        samples = self.schedule.samples
        length = max(samples // LOSS_POINTS, 1)
        until = min((history.seen // length + 1) * length, samples)
        terms: defaultdict[str, list[Tensor]] = defaultdict(list)
        self.model.train()
        try:
            for rows in self._batches(history, until):
                if time.monotonic() - self._saved >= CHECKPOINT_SECONDS:
                    self._save(history)
                progress.update(self.step, history.seen, samples)
                for group in self._optimiser.param_groups:
                    group["lr"] = self.schedule.rate_at(history.seen, history.batch)
                chance = np.random.default_rng([self.schedule.seed, history.seen, 1])
                self._optimiser.zero_grad()
                total, parts = self.losses(rows, chance)
                total.backward()  # type: ignore[no-untyped-call]
                self._optimiser.step()
                if history.first_loss is None:
                    history.first_loss = total.item()
                history.seen += len(rows)
                for name, value in {"": total, **parts}.items():
                    terms[name].append(value.detach())  # read later: reading waits for the GPU
                if progress.stopping:
                    break
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            self._shrink(history, progress)
        means = {name: torch.stack(values).mean().item() for name, values in terms.items()}
        if not means.pop("", 0) < _BLOW_UP * ((history.first_loss or 0) + 1):  # also if NaN
            raise _diverged(self._epoch_at(history.seen), self.schedule.rate)
        for name, mean in means.items():
            history.losses.setdefault(name, []).append((self._epoch_at(history.seen), mean))

    def _batches(self, history: History, until: int) -> Iterator[Ints]:
        """They follow from the seed and the position alone, so a resumed run repeats exactly."""
        order, ordered_for = self.rows, -1
        while history.seen < until:
            epoch, position = divmod(history.seen, self.epoch)
            if epoch != ordered_for:
                chance = np.random.default_rng([self.schedule.seed, epoch])
                order, ordered_for = chance.permutation(self.rows), epoch
            yield order.take(range(position, position + history.batch), mode="wrap")

    def _shrink(self, history: History, progress: Progress) -> None:
        if history.batch <= SMALLEST_BATCH:
            on_cpu = next(self.model.parameters()).is_cpu
            raise (GridlensError if on_cpu else GpuUnusable)(
                f"There is not enough memory to train, even {history.batch} photos at a time. "
                "Close other programs, or choose a smaller input size."
            )
        history.batch = max(history.batch // 2, SMALLEST_BATCH)
        gc.collect()
        progress.notice(f"Memory ran short, so training goes on {history.batch} photos at a time.")

    def _judge(self, history: History) -> None:
        state, epoch = self.model.state_dict(), self._epoch_at(history.seen)
        if not all(value.isfinite().all() for value in state.values()):
            raise _diverged(epoch, self.schedule.rate)
        if self.judge is None:
            return
        self.model.eval()
        mark = self.judge()
        history.scores.append((epoch, mark.shown))
        if history.best_merit is None or mark.merit >= history.best_merit:
            history.best_merit, history.best_epoch = mark.merit, epoch
            self._best = {name: value.to("cpu", copy=True) for name, value in state.items()}

    def _new_optimiser(self) -> torch.optim.Optimizer:
        weights = [each for each in self.model.parameters() if each.requires_grad]
        rate, fused = self.schedule.rate, not weights[0].is_mps
        if self.schedule.optimiser == "sgd":
            return torch.optim.SGD(weights, rate, momentum=0.9, weight_decay=5e-4, fused=fused)
        decay = 0.05 if self.schedule.optimiser == "adamw" else 0
        return _AdamW(weights, rate, weight_decay=decay, fused=fused)

    def _save(self, history: History) -> None:
        if self.checkpoint is None:
            return
        groups = {"model": self.model.state_dict(), "best": self._best}
        groups |= {str(n): state for n, state in self._optimiser.state_dict()["state"].items()}
        flat = {
            f"{group}/{name}": value.cpu().contiguous()
            for group, values in groups.items()
            for name, value in values.items()
        }
        save_bytes(save(flat, {"history": json.dumps(asdict(history))}), self.checkpoint)
        self._saved = time.monotonic()

    def _load(self) -> History | None:
        if self.checkpoint is None:
            return None
        groups: defaultdict[str, dict[str, Tensor]] = defaultdict(dict)
        try:
            opened: Any = safe_open(self.checkpoint, "pt")
            with opened:
                history = History(**json.loads(opened.metadata()["history"]))
                for key in opened.keys():  # noqa: SIM118
                    group, _, name = key.partition("/")
                    groups[group][name] = opened.get_tensor(key).clone()
        except OSError, SafetensorError:
            return None
        self.model.load_state_dict(groups.pop("model"))
        self._best = groups.pop("best", {})
        state = {int(number): values for number, values in groups.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state})
        for weight, values in self._optimiser.state.items():
            for name in values.keys() - {"step"}:  # fused steps take the weight's layout on trust
                values[name] = torch.empty_like(weight).copy_(values[name])
        return history


def _diverged(epoch: float, rate: float) -> Diverged:
    return Diverged(
        f"Training diverged in epoch {math.ceil(epoch)}, so nothing was kept and the model in use "
        f"is unchanged. Try a learning rate below {rate:g} or, for a student, smaller alphas."
    )
