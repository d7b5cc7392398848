"""A distilled student as an engine: its own network, and the head that was trained with it."""

from dataclasses import dataclass, fields

from ..arrays import Floats, unit_length
from . import calibration
from .contract import Arrays, Scores
from .fixed import FixedSpace


@dataclass(frozen=True, eq=False)
class StudentHead:
    """A linear classifier. Each column of `doubt_weights` is one way to be unknown."""

    weights: Floats
    offsets: Floats
    doubt_weights: Floats
    doubt_offsets: Floats

    def score(self, codes: Floats) -> Scores:
        familiarity = (codes @ self.doubt_weights + self.doubt_offsets).min(axis=1)
        return Scores(calibration.softmax(codes @ self.weights + self.offsets), familiarity)

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False)
class StudentSpace(FixedSpace):
    """The network's features serve as codes. The last is how strange the photo looks to it."""

    head: StudentHead

    def encode(self, features: Floats) -> Floats:
        return features

    def directions(self, codes: Floats) -> Floats:
        return unit_length(codes[:, :-1])
