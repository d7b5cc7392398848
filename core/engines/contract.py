"""What every engine provides.

Fitting has two parts, because labels change far more often than photos do. A `Space` is learned
from the pool without labels and turns features into codes. A `Head` is learned from the examples'
codes. Once both exist, a prediction depends only on the photo.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ..arrays import Floats, Ints
from ..features.backbones import AnyBackbone

type Arrays = Mapping[str, Floats]


class Scores(NamedTuple):
    """`chances` sum to 1 over classes. `familiarity` is negative for a photo unlike them all."""

    chances: Floats
    familiarity: Floats


class Head(Protocol):
    def score(self, codes: Floats) -> Scores: ...

    def arrays(self) -> Arrays: ...


class Space(Protocol):
    def encode(self, features: Floats) -> Floats: ...

    def directions(self, codes: Floats) -> Floats:
        """Unit vectors whose dot product says how alike two photos look."""

    def fit(self, codes: Floats, labels: Ints) -> Head:
        """`labels` run from 0 without gaps. Classes may have unequal counts."""

    def arrays(self) -> Arrays: ...


class Engine(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def version(self) -> int:
        """Raised when the engine changes, so that models stored before are not misread."""

    @property
    def backbone(self) -> AnyBackbone: ...

    @property
    def pool_limit(self) -> int:
        """How many photos `study` wants at most."""

    def study(self, pool: Floats) -> Space: ...

    def restore(self, arrays: Arrays) -> tuple[Space, Head]:
        """The inverse of both `arrays` methods, which is all that prediction needs."""


@dataclass(frozen=True, eq=False)
class Model:
    """`classes` names the head's columns."""

    engine: Engine
    space: Space
    head: Head
    classes: tuple[str, ...]

    def score(self, features: Floats) -> Scores:
        return self.head.score(self.space.encode(features))
