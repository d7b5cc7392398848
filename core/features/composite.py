"""Running a composite backbone, whatever runs its networks."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Floats, Pixels
from .backbones import Composite
from .runtime import Device

# From photos to an array for each wanted layer.
type Runner = Callable[[Pixels], list[Floats]]


def output_name(layer: int) -> str:
    return f"layer_{layer}"


class CompositeRuntime:
    def __init__(
        self, backbone: Composite, device: Device, runners: Sequence[Runner], batch: int = 1
    ) -> None:
        self.backbone, self.device, self.batch, self._runners = backbone, device, batch, runners

    def outputs(self, pixels: Pixels) -> list[Floats]:
        """For at most `batch` photos."""
        return [layer for run in self._runners for layer in run(pixels)]

    def embed(self, pixels: Pixels) -> Floats:
        rows = []
        for start in range(0, len(pixels), self.batch):
            photos = pixels[start : start + self.batch]
            for photo, *layers in zip(photos, *self.outputs(photos), strict=True):
                rows.append(np.concatenate(self.backbone.read(photo, layers)))
        return np.stack(rows)
