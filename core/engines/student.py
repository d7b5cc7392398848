"""A distilled student as an engine: its own network, and the head that was trained with it."""

from dataclasses import dataclass, fields

import numpy as np

from ..arrays import Floats, Ints, unit_length
from ..features.backbones import OnnxBackbone
from . import calibration
from .contract import Arrays, Scores

DISTANCE_DEVIATIONS = 3.0


@dataclass(frozen=True, eq=False)
class StudentHead:
    """A linear classifier, which doubts what its teacher would doubt, and what lies far away."""

    weights: Floats
    offsets: Floats
    familiarity_weights: Floats
    familiarity_offset: Floats
    means: Floats
    distance_limit: Floats
    distance_spread: Floats

    def score(self, codes: Floats) -> Scores:
        taught = codes @ self.familiarity_weights + self.familiarity_offset
        near = (self.distance_limit - log_distance(codes, self.means)) / self.distance_spread
        chances = calibration.softmax(codes @ self.weights + self.offsets)
        return Scores(chances, np.minimum(taught, near))

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False)
class StudentSpace:
    """The network's features serve as codes just as they are."""

    head: StudentHead

    def encode(self, features: Floats) -> Floats:
        return features

    def directions(self, codes: Floats) -> Floats:
        return unit_length(codes)

    def fit(self, codes: Floats, labels: Ints) -> StudentHead:
        """Examples no longer move it; only training again does."""
        return self.head

    def arrays(self) -> Arrays:
        return {}


@dataclass(frozen=True, eq=False)
class StudentEngine:
    name: str
    backbone: OnnxBackbone
    head: StudentHead
    version: int = 1
    pool_limit: int = 8  # it learns nothing from the pool

    def study(self, pool: Floats) -> StudentSpace:
        return StudentSpace(self.head)

    def restore(self, arrays: Arrays) -> tuple[StudentSpace, StudentHead]:
        head = StudentHead(**arrays)
        return StudentSpace(head), head


def log_distance(codes: Floats, means: Floats) -> Floats:
    """The logarithm of each code's squared distance to the nearest class mean."""
    nearest = (np.vecdot(means, means) - 2 * (codes @ means.T)).min(axis=1)
    logarithms: Floats = np.log(np.maximum(nearest + np.vecdot(codes, codes), 1e-6))
    return logarithms
