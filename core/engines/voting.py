"""A trained classifier that only votes, made into an engine that can also be unsure or unknown."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Floats, Ints, unit_length
from . import calibration
from .contract import Arrays, Scores
from .fixed import FixedSpace
from .ridge_head import DISTANCE_DEVIATIONS

DIRECTIONS = 48
_USUAL_SPREAD = 0.1  # held-out votes are scaled to this, which starts the calibration cautiously
_SHARPNESS_DOUBT = 0.5
_UNTESTED_LEAD = 1.5  # in log odds, which is short of confident


class Voter(Protocol):
    def votes(self, features: Floats) -> Floats: ...

    def looks(self, features: Floats) -> Floats:
        """The features that describe a photo plainly, whatever the classes."""


@dataclass(frozen=True, eq=False)
class Likeness:
    """How far a photo lies from the nearest class, beside how far that class's examples do."""

    mean: Floats
    scale: Floats
    means: Floats
    reaches: Floats
    spread: Floats

    @classmethod
    def fit(cls, looks: Floats, labels: Ints) -> Likeness:
        mean, variance = looks.mean(axis=0), looks.var(axis=0)
        steadied = variance + variance.mean() + 1e-9
        scale = 1 / np.sqrt(steadied * ((variance / steadied).sum() + 1e-3))
        standard = (looks - mean) * scale
        means = _averaging(labels, int(labels.max()) + 1) @ standard
        reaches, spread = calibration.class_reach(np.pad(standard, ((0, 0), (0, 1))), labels, means)
        return cls(mean, scale, means, reaches, np.array([spread], np.float32))

    def standard(self, looks: Floats) -> Floats:
        return (looks - self.mean) * self.scale

    def familiarity(self, standard: Floats) -> Floats:
        squared = np.vecdot(standard, standard)[:, None] - 2 * (standard @ self.means.T)
        nearest = ((squared + np.vecdot(self.means, self.means)) / self.reaches).min(axis=1)
        margin: Floats = DISTANCE_DEVIATIONS - np.log(np.maximum(nearest, 1e-6)) / self.spread
        return margin

    def axes(self, looks: Floats) -> Floats:
        """The directions in which these photos differ most."""
        standard = self.standard(looks[:: len(looks) // 512 + 1])
        mixtures = np.linalg.eigh(standard @ standard.T).eigenvectors[:, -DIRECTIONS:]
        return unit_length(mixtures.T @ standard).T


@dataclass(frozen=True, eq=False)
class VotingHead:
    """A code is a vote for each class, the familiarity, and a place on the likeness's axes."""

    sharpness: Floats

    @classmethod
    def calibrated(cls, held_out: Floats, labels: Ints) -> VotingHead:
        """From the votes that examples got from models that had not seen them."""
        count = held_out.shape[1]
        centred = held_out - held_out.mean(axis=1, keepdims=True)
        unit = np.float32(_USUAL_SPREAD / (centred.std() + 1e-6))
        given = np.zeros(count, np.float32), labels, _averaging(labels, count), _SHARPNESS_DOUBT
        return cls(unit * calibration.pair_sharpness(unit * centred, *given))

    @classmethod
    def untested(cls, own: Floats) -> VotingHead:
        """With one example a class none can be held out, so not even those earn confidence."""
        sharpness = _UNTESTED_LEAD / (np.ptp(own, axis=1).max() + 1e-6)
        return cls(np.full((own.shape[1],) * 2, sharpness, np.float32))

    def chances(self, votes: Floats) -> Floats:
        return calibration.chances(votes, self.sharpness)

    def score(self, codes: Floats) -> Scores:
        count = len(self.sharpness)
        return Scores(self.chances(codes[:, :count]), codes[:, count])

    def arrays(self) -> Arrays:
        return vars(self)


@dataclass(frozen=True, eq=False)
class VotingSpace(FixedSpace):
    """The heavy part is in `encode`, so that an edit does not repeat it for every photo."""

    voter: Voter
    likeness: Likeness
    axes: Floats
    head: VotingHead

    def encode(self, features: Floats) -> Floats:
        standard = self.likeness.standard(self.voter.looks(features))
        familiarity = self.likeness.familiarity(standard)
        return np.column_stack([self.voter.votes(features), familiarity, standard @ self.axes])

    def directions(self, codes: Floats) -> Floats:
        return unit_length(codes[:, len(self.head.sharpness) + 1 :])


def _averaging(labels: Ints, count: int) -> Floats:
    members = (labels == np.arange(count)[:, None]).astype(np.float32)
    shares: Floats = members / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return shares
