"""Where torch trains, and in what precision."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
import torch

from ..arrays import Floats, Pixels
from ..errors import GpuUnusable
from ..features.device import gpu_vendor
from ..features.gpu import gpu_failure, usable_target
from ..jobs.progress import Progress


class Hardware(NamedTuple):
    """`reduced` is bfloat16, used only where the chip does it natively."""

    target: str
    name: str
    reduced: bool

    @classmethod
    def cpu(cls) -> Hardware:
        return cls("cpu", "CPU", torch.cpu._is_avx512_bf16_supported())

    @classmethod
    def gpu(cls, vendor: str) -> Hardware:
        if usable_target(vendor) == "mps":
            return cls("mps", "Apple GPU", False)
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return cls("cuda", torch.cuda.get_device_name(), native)

    @property
    def title(self) -> str:
        return f"{self.name}, {'bf16' if self.reduced else 'fp32'}"

    def precision(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.target, torch.bfloat16, enabled=self.reduced)

    def place[Module: torch.nn.Module](self, module: Module) -> Module:
        for layer in module.to(self.target).modules():
            if isinstance(layer, torch.nn.Conv2d):
                layer.weight.data = layer.weight.contiguous(memory_format=torch.channels_last)
        return module

    def tensor(self, array: np.ndarray[Any, Any]) -> torch.Tensor:
        return torch.from_numpy(array).to(self.target)

    def read(
        self, network: Callable[[torch.Tensor], torch.Tensor], pixels: Pixels, rows: Any
    ) -> Floats:
        """The network's output for some rows, a few at a time."""
        size = max(8, 2**18 // pixels.shape[1] ** 2)
        with torch.no_grad(), self.precision():
            parts = [
                network(self.tensor(np.array(pixels[rows[at : at + size]]))).float().cpu()
                for at in range(0, len(rows), size)
            ]
        return torch.cat(parts).numpy()


def with_hardware[Result](work: Callable[[Hardware], Result], progress: Progress) -> Result:
    """Run `work` on the GPU if there is one, and again on the CPU if that fails."""
    if vendor := gpu_vendor():
        try:
            return work(Hardware.gpu(vendor))
        except (GpuUnusable, RuntimeError) as error:
            cause = gpu_failure(error) if isinstance(error, RuntimeError) else error
            progress.notice(f"Training on the CPU. {cause}")
    return work(Hardware.cpu())


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA has an error class for it.
    words = ("out of memory", "allocate memory", "not enough memory")
    return isinstance(error, MemoryError) or any(each in str(error).lower() for each in words)
