"""Checkpoints, Stop, low memory and divergence, on a network that trains in milliseconds."""

import numpy as np
import pytest
import torch

from gridlens.core.errors import Diverged, GpuUnusable, GridlensError
from gridlens.core.jobs.progress import SILENT, Progress
from gridlens.core.training import hardware, loop
from gridlens.core.training.hardware import Hardware, with_hardware
from gridlens.core.training.loop import Loop, Mark, Schedule

INPUTS = torch.randn(64, 3, 6, 6, generator=torch.Generator().manual_seed(0))


class Ears(Progress):
    def __init__(self, at=None, then=None):
        self.notices, self.at, self.then, self.first = [], at, then, None

    def update(self, step, done=0, total=0):
        self.first = done if self.first is None else self.first
        if self.at is not None and done >= self.at:
            self.then(self)

    def notice(self, message):
        self.notices.append(message)


def made(path, *, rate=0.02, paper=False, fits=1000, judge=None, chip=None):
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(3, 4, 3), torch.nn.BatchNorm2d(4), torch.nn.Conv2d(4, 1, 4)
    chip = chip or Hardware.cpu()
    model = chip.place(torch.nn.Sequential(*layers))

    def losses(rows, chance):
        if len(rows) > fits:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        inputs = (INPUTS[rows] + 0.01 * chance.normal()).to(chip.target)
        error = (model(inputs).flatten() - inputs[:, 0, 2, 2]).square().mean()
        return error, {"Error": error}

    schedule = Schedule(64 * 25, 16, rate, 0, checks=10)
    schedule = schedule.with_sgd() if paper else schedule
    return Loop("Training", model, np.arange(64), 64, losses, judge, schedule, path)


def run(training, progress=SILENT, crashes=0):
    return training.run(progress, lambda _: None, crashes)


def interrupt(_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("paper", [False, True])
def test_a_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path, monkeypatch, paper):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    whole = made(tmp_path / "whole", paper=paper)
    history = run(whole)
    with pytest.raises(KeyboardInterrupt):
        run(made(tmp_path / "broken", paper=paper), Ears(700, interrupt))
    resumed, ears = made(tmp_path / "broken", paper=paper), Ears()
    assert np.array_equal(run(resumed, ears).losses["Error"], history.losses["Error"])
    assert 650 < ears.first < 750
    for name, value in whole.model.state_dict().items():
        assert torch.equal(value, resumed.model.state_dict()[name])
    assert history.losses["Error"][-1][1] < history.losses["Error"][0][1] / 5


def test_a_damaged_checkpoint_starts_again(tmp_path):
    (tmp_path / "c").write_bytes(b"half a file")
    assert run(made(tmp_path / "c"), ears := Ears()).seen == 1600
    assert ears.first == 0


def test_stop_keeps_the_best_weights_not_the_last(tmp_path):
    seen = []

    def judge():
        seen.append(training.model[0].weight.clone())
        return Mark(-abs(len(seen) - 3), 0.5)

    training = made(tmp_path / "c", judge=judge)
    history = run(training, Ears(900, lambda ears: setattr(ears, "stopping", True)))
    assert 900 <= history.seen < 950
    assert len(seen) > 4
    assert torch.equal(training.model[0].weight, seen[2])
    assert history.best_epoch == history.scores[2][0]


def test_low_memory_halves_the_batch_until_it_fits(tmp_path):
    history = run(made(tmp_path / "c", fits=5), ears := Ears())
    assert (history.batch, history.seen, len(ears.notices)) == (4, 1600, 2)
    with pytest.raises(GridlensError, match="not enough memory"):
        run(made(tmp_path / "d", fits=1))


def test_each_crash_halves_the_batch(tmp_path):
    assert run(made(tmp_path / "c"), crashes=1).batch == 8


@pytest.mark.parametrize("paper", [False, True])
def test_a_diverging_loss_ends_with_a_message(tmp_path, paper):
    with pytest.raises(Diverged, match="learning rate below 500"):
        run(made(tmp_path / "c", rate=500, paper=paper))


@pytest.mark.parametrize("error", [RuntimeError("CUDA error: launch failed"), GpuUnusable("Old.")])
def test_the_cpu_takes_over_from_a_failing_gpu(monkeypatch, error):
    monkeypatch.setattr(hardware, "gpu_vendor", lambda: "nvidia")
    monkeypatch.setattr(Hardware, "gpu", lambda _: Hardware("cuda", "Test GPU", True))

    def work(chip):
        if chip.target == "cuda":
            raise error
        return chip.name

    assert with_hardware(work, ears := Ears()) == "CPU"
    assert ears.notices[0].startswith("Training on the CPU.")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_a_gpus_checkpoint_resumes_on_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        run(made(tmp_path / "c", chip=Hardware.gpu("nvidia")), Ears(700, interrupt))
    curve = run(made(tmp_path / "c"), ears := Ears()).losses["Error"]
    assert ears.first > 650
    assert curve[-1][1] < curve[0][1] / 5
