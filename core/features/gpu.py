"""The GPU runtime: torch on CUDA or Apple's GPU, in half precision."""

import threading

import numpy as np
import torch

from ..arrays import Floats, Pixels
from ..errors import GpuUnusable
from .backbones import Backbone
from .network import FeatureNetwork
from .runtime import Device, is_faithful, probe_pixels


class TorchRuntime:
    batch = 16

    def __init__(self, backbone: Backbone, weights: dict[str, Floats], target: str) -> None:
        """Raises `GpuUnusable` unless `target` reproduces the CPU's full-precision features."""
        network, probes = FeatureNetwork(backbone, weights), probe_pixels(backbone.side)
        exact = network(torch.from_numpy(probes)).numpy()
        self.backbone, self._target, self._busy = backbone, target, threading.Lock()
        try:
            name = torch.cuda.get_device_name() if target == "cuda" else "Apple GPU"
            self._network = network.to(target)
        except RuntimeError as error:
            raise gpu_failure(error) from error
        self.device = Device(name, "fp16")
        if not is_faithful(self.embed(probes), exact):
            raise GpuUnusable(f"{name} gives wrong results in half precision. Update its driver.")

    def embed(self, pixels: Pixels) -> Floats:
        try:
            with self._busy, torch.autocast(self._target, torch.float16):
                features = self._network(torch.from_numpy(pixels).to(self._target))
                return np.asarray(features.float().cpu())
        except RuntimeError as error:
            raise gpu_failure(error) from error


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
