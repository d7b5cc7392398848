"""The GPU runtime: torch on CUDA or Apple's GPU, in half precision."""

import threading

import numpy as np
import torch

from ..arrays import Floats, Pixels
from ..errors import GpuUnusable
from ..jobs.progress import Progress
from .backbones import Backbone, Composite
from .composite import CompositeRuntime
from .network import FeatureNetwork
from .runtime import Device, is_faithful, probe_pixels
from .timm_models import TimmModel
from .weights import load_weights

_BATCH = 16


class _Placed:
    """A network on the GPU. It gives a list of outputs."""

    def __init__(self, network: torch.nn.Module, side: int, target: str) -> None:
        """Raises `GpuUnusable` unless `target` reproduces the CPU's full-precision features."""
        probes = probe_pixels(side)
        exact = _listed(network(torch.from_numpy(probes)))[-1].numpy()
        self._target, self._busy = target, threading.Lock()
        try:
            self.name = torch.cuda.get_device_name() if target == "cuda" else "Apple GPU"
            self._network = network.to(target)
        except RuntimeError as error:
            raise gpu_failure(error) from error
        if not is_faithful(self(probes)[-1], exact):
            raise GpuUnusable(
                f"{self.name} gives wrong results in half precision. Update its driver."
            )

    def __call__(self, pixels: Pixels) -> list[Floats]:
        try:
            with self._busy, torch.autocast(self._target, torch.float16):
                outputs = _listed(self._network(torch.tensor(pixels, device=self._target)))
                return [np.asarray(each.float().cpu()) for each in outputs]
        except RuntimeError as error:
            raise gpu_failure(error) from error


def _listed(outputs: torch.Tensor | list[torch.Tensor]) -> list[torch.Tensor]:
    return outputs if isinstance(outputs, list) else [outputs]


class TorchRuntime:
    batch = _BATCH

    def __init__(self, backbone: Backbone, weights: dict[str, Floats], target: str) -> None:
        self._network = _Placed(FeatureNetwork(backbone, weights), backbone.side, target)
        self.backbone, self.device = backbone, Device(self._network.name, "fp16")

    def embed(self, pixels: Pixels) -> Floats:
        return self._network(pixels)[0]


def composite_runtime(backbone: Composite, target: str, progress: Progress) -> CompositeRuntime:
    placed = []
    for network, layers in backbone.sources:
        weights = load_weights(network.weights, progress)
        model = TimmModel(network.weights, weights, network.layered, layers)
        placed.append(_Placed(model, network.side, target))
    layered = any(network.layered for network, _ in backbone.sources)  # maps take 50 MB a photo
    device = Device(placed[0].name, "+".join(["fp16"] * len(placed)))
    return CompositeRuntime(backbone, device, placed, 1 if layered else _BATCH)


def usable_target(vendor: str) -> str:
    """torch's name for the GPU that the system reports."""
    if vendor == "apple":
        if not torch.backends.mps.is_available():
            raise GpuUnusable("Apple's GPU is not available to PyTorch. Update macOS.")
        return "mps"
    if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
        raise GpuUnusable(
            "This computer has an NVIDIA card, but the CPU build of PyTorch is installed. "
            "To get the GPU build, run: python packaging/bootstrap.py --torch gpu"
        )
    if not torch.cuda.is_available():
        raise GpuUnusable("PyTorch cannot use the NVIDIA card. Update the NVIDIA driver.")
    return "cuda"


def gpu_failure(error: RuntimeError) -> GpuUnusable:
    cause = str(error).strip().partition("\n")[0]
    return GpuUnusable(f"The GPU failed ({cause}). Close other programs, or update its driver.")
