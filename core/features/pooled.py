"""The ensemble's backbone: the pooled features of several networks, one after another."""

from dataclasses import dataclass

from ..arrays import Floats, Pixels
from .backbones import Composite, Network, Segment


@dataclass(frozen=True, eq=False)
class Pooled(Composite):
    networks: tuple[Network, ...]

    @property
    def sources(self) -> list[tuple[Network, list[int]]]:
        return [(each, [0]) for each in self.networks]

    @property
    def segments(self) -> list[Segment]:
        return [
            Segment(each.key, each.layers[0].channels, n) for n, each in enumerate(self.networks)
        ]

    def read(self, pixels: Pixels, outputs: list[Floats]) -> list[Floats]:
        return outputs
