"""An engine that training has fixed. Examples no longer move it; only training again does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from ..arrays import Floats, Ints
from ..features.backbones import AnyBackbone
from .contract import Arrays, Head


class FixedSpace(ABC):
    head: Head

    @abstractmethod
    def encode(self, features: Floats) -> Floats: ...

    @abstractmethod
    def directions(self, codes: Floats) -> Floats: ...

    def fit(self, codes: Floats, labels: Ints) -> Head:
        return self.head

    def arrays(self) -> Arrays:
        return {}


@dataclass(frozen=True, eq=False)
class FixedEngine:
    name: str
    backbone: AnyBackbone
    space: FixedSpace
    version: int = 1
    pool_limit: int = 8  # it learns nothing from the pool

    def study(self, pool: Floats) -> FixedSpace:
        return self.space

    def restore(self, arrays: Arrays) -> tuple[FixedSpace, Head]:
        return self.space, self.space.head
