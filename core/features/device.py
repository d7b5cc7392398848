"""Choosing where features are computed: a GPU where one works, else the CPU."""

import os
import platform
import shutil
from collections.abc import Callable
from typing import TypeVar

from ..errors import GpuUnusable, GridlensError
from ..jobs.progress import SILENT, Progress
from .backbones import AnyBackbone, Backbone, Composite, OnnxBackbone
from .runtime import Runtime

Result = TypeVar("Result")

_loaded: dict[AnyBackbone, Runtime] = {}


def gpu_vendor() -> str | None:
    """Asks the system rather than torch, whose import would add seconds to every CPU run."""
    wanted = os.environ.get("GRIDLENS_DEVICE", "auto").lower()
    if wanted not in ("auto", "cpu"):
        raise GridlensError(f"GRIDLENS_DEVICE is “{wanted}”. Set it to auto or cpu.")
    if wanted == "cpu":
        return None
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return "apple"
    return "nvidia" if shutil.which("nvidia-smi") else None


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


def with_runtime(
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
