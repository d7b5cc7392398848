"""Choosing where features are computed: a GPU where one works, else the CPU."""

import os
import platform
import shutil
from collections.abc import Callable
from typing import NamedTuple

from gridlens import resources

from ..errors import GpuUnusable, GridlensError
from ..jobs.progress import SILENT, Progress
from .backbones import AnyBackbone, Backbone, Composite, OnnxBackbone
from .runtime import Device, Runtime

_loaded: dict[AnyBackbone, Runtime] = {}


class Choice(NamedTuple):
    """`vendor` is that of the GPU to try, if any."""

    vendor: str | None
    reason: str


def choose_device() -> Choice:
    """Asks the system rather than torch, whose import would add seconds to every CPU run."""
    wanted = os.environ.get("GRIDLENS_DEVICE", "auto").lower()
    if wanted not in ("auto", "cpu"):
        raise GridlensError(f"GRIDLENS_DEVICE is “{wanted}”. Set it to auto or cpu.")
    if wanted == "cpu":
        return Choice(None, "GRIDLENS_DEVICE is set to cpu.")
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return Choice("apple", "This Mac has a GPU, which is used if it gives the CPU's results.")
    if not shutil.which("nvidia-smi"):
        return Choice(None, "No NVIDIA card with its driver was found.")
    if resources.edition() == "cpu":
        return Choice(None, "This is the CPU edition. The CUDA edition would use the NVIDIA card.")
    return Choice(
        "nvidia", "An NVIDIA card was found, which is used if it gives the CPU's results."
    )


def gpu_vendor() -> str | None:
    return choose_device().vendor


def explain_device(device: Device | None) -> tuple[str, str]:
    """Its name, and why it was chosen. `device` is the one in use, once a photo has been read."""
    vendor, reason = choose_device()
    if device is None:
        return "Not started yet" if vendor else "CPU", reason
    if vendor and device.name == "CPU":
        reason = device.fallback or "A student is too small to gain from the GPU."
    return f"{device.name}, computing in {device.precision}", reason


def runtime_for(backbone: AnyBackbone, progress: Progress = SILENT) -> Runtime:
    """Loaded once per process. The first use on a computer downloads and prepares the network."""
    if backbone not in _loaded:
        if isinstance(backbone, Composite):  # there is no end to these, so only one is kept
            for other in [each for each in _loaded if isinstance(each, Composite)]:
                del _loaded[other]
        try:
            # A student is so small that a GPU would only wait for the photos to be decoded.
            if not isinstance(backbone, OnnxBackbone) and (vendor := gpu_vendor()):
                _loaded[backbone] = _gpu(backbone, vendor, progress)
            else:
                _loaded[backbone] = _cpu(backbone, progress)
        except GpuUnusable as error:
            _fall_back(backbone, error, progress)
    return _loaded[backbone]


def loaded_runtime(backbone: AnyBackbone) -> Runtime | None:
    return _loaded.get(backbone)


def with_runtime[Result](
    backbone: AnyBackbone, work: Callable[[Runtime], Result], progress: Progress = SILENT
) -> Result:
    """Run `work`, and run it again on the CPU if the GPU gives out part-way."""
    try:
        return work(runtime_for(backbone, progress))
    except GpuUnusable as error:
        _fall_back(backbone, error, progress)
        return work(_loaded[backbone])


def _gpu(backbone: Backbone | Composite, vendor: str, progress: Progress) -> Runtime:
    progress.update("Starting the GPU")
    from .gpu import TorchRuntime, composite_runtime, usable_target
    from .weights import load_weights

    target = usable_target(vendor)
    if isinstance(backbone, Composite):
        return composite_runtime(backbone, target, progress)
    return TorchRuntime(backbone, load_weights(backbone, progress), target)


def _cpu(backbone: AnyBackbone, progress: Progress) -> Runtime:
    from .cpu import cpu_runtime

    return cpu_runtime(backbone, progress)


def _fall_back(backbone: AnyBackbone, error: GpuUnusable, progress: Progress) -> None:
    progress.notice(f"Using the CPU. {error}")
    runtime = _cpu(backbone, progress)
    runtime.device = runtime.device._replace(fallback=str(error))
    _loaded[backbone] = runtime
