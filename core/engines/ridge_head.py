"""The Instant engine's head: ridge regression, calibrated by leaving each example out in turn."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from . import calibration
from .contract import Arrays, Scores

PENALTY = 0.6
DISTANCE_DEVIATIONS = 2.5


class _Points(NamedTuple):
    """Codes, with the squared lengths that every step needs: damped, and plain."""

    inside: Floats
    damped: Floats
    plain: Floats

    @classmethod
    def of(cls, codes: Floats, metric: Floats) -> "_Points":
        inside, outside = codes[:, :-1], codes[:, -1]
        return cls(
            inside, np.square(inside) @ metric + outside, np.vecdot(inside, inside) + outside
        )

    def lengths(self, centre: Floats, metric: Floats) -> Floats:
        pull = centre * metric
        squared = self.damped - 2 * (self.inside @ pull) + centre @ pull
        lengths: Floats = np.sqrt(np.maximum(squared, 1e-6))[:, None]
        return lengths

    def votes(self, centre: Floats, metric: Floats, weights: Floats) -> Floats:
        votes = (self.inside @ weights - centre @ weights) / self.lengths(centre, metric)
        return votes.astype(np.float32, copy=False)


@dataclass(frozen=True, eq=False)
class RidgeHead:
    """Scores classes by direction from `centre`, and doubts photos that examples do not explain.

    A photo is unknown when it has too little support, which catches a class that the pool holds
    but nobody has named, or lies too far from every class mean, which catches a stray photo.
    """

    metric: Floats
    centre: Floats
    weights: Floats
    offsets: Floats
    sharpness: Floats
    support_weights: Floats
    support_limit: Floats
    support_spread: Floats
    means: Floats
    reaches: Floats
    distance_spread: Floats

    def score(self, codes: Floats) -> Scores:
        points = _Points.of(codes, self.metric)
        votes = points.votes(self.centre, self.metric, self.weights) + self.offsets
        backing = points.votes(0 * self.centre, self.metric, self.support_weights)
        surplus = _support(backing) - self.support_limit
        squared = points.plain[:, None] - 2 * (points.inside @ self.means.T)
        nearest = ((squared + np.vecdot(self.means, self.means)) / self.reaches).min(axis=1)
        familiarity = np.minimum(
            surplus / self.support_spread,
            DISTANCE_DEVIATIONS - np.log(np.maximum(nearest, 1e-6)) / self.distance_spread,
        )
        return Scores(calibration.chances(votes, self.sharpness), familiarity)

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def fit_head(codes: Floats, labels: Ints, pool: Floats, damping: Floats) -> RidgeHead:
    metric, counts = damping**2, np.bincount(labels)
    points = _Points.of(codes, metric)
    members = np.eye(len(counts), dtype=np.float32)[labels]
    averaging = members.T / members.sum(axis=0)[:, None]
    means = averaging @ points.inside
    centre = _balanced_centre(pool[:, :-1], means, metric)
    weights, left_out = _ridge(points, members, centre, metric)
    offsets = calibration.class_offsets(averaging @ left_out, counts)
    testable = counts[labels] > 1  # a lone example leaves nothing of its class behind
    sharpness = calibration.pair_sharpness(left_out, offsets, labels, averaging)
    # Measured from the pool's own mean, an unnamed class points away from all the named ones.
    support_weights, backing = _ridge(points, members, np.zeros_like(centre), metric)
    limit = calibration.support_limit(_support(backing)[testable], labels[testable])
    parts = metric, centre, weights, offsets, sharpness, support_weights, *limit, means
    reach = calibration.class_reach(codes, labels, means)
    return RidgeHead(*(np.atleast_1d(np.asarray(part, np.float32)) for part in (*parts, *reach)))


def _ridge(
    points: _Points, members: Floats, centre: Floats, metric: Floats
) -> tuple[Floats, Floats]:
    """The weights, and the votes that each example would get had it been left out."""
    rarity, damping = 1 / members.sum(axis=0), np.sqrt(metric)
    # Weighted so that a class with many examples cannot outvote one with few.
    emphasis = np.sqrt(members @ rarity / rarity.mean())[:, None]
    rows = points.inside - centre
    rows *= damping
    rows *= emphasis / points.lengths(centre, metric)
    few = len(rows) < rows.shape[1]  # invert whichever side is smaller
    square = rows @ rows.T if few else rows.T @ rows
    inverse = np.linalg.inv(square + PENALTY * np.eye(len(square), dtype=np.float32))
    solver = inverse @ rows if few else rows @ inverse
    weights = solver.T @ (members * emphasis) * damping[:, None]
    leverage = np.vecdot(rows, solver)[:, None]
    return weights, (points.votes(centre, metric, weights) - leverage * members) / (1 - leverage)


def _balanced_centre(pool: Floats, means: Floats, metric: Floats) -> Floats:
    """Most of the way from the pool's mean to where it would be were all classes equally common.

    The mean of a real flight sits on its healthy class, which then has no direction from it.
    """
    centre: Floats = means.mean(axis=0) / 2
    for _ in range(2):
        ways = means - centre
        ways = ways * metric / np.sqrt(np.vecdot(ways, ways * metric) + 1e-9)[:, None]
        nearest = (pool @ ways.T - ways @ centre).argmax(axis=1)
        members = np.eye(len(means), dtype=np.float32)[nearest]
        centre = ((members.T @ pool + means) / (members.sum(axis=0) + 1)[:, None]).mean(axis=0)
    return 0.8 * centre


def _support(votes: Floats) -> Floats:
    support: Floats = votes.sum(axis=1) + votes.max(axis=1)
    return support
