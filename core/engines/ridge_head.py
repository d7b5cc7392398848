"""The Instant engine's head: ridge regression, calibrated by leaving each example out in turn."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, rows_by
from ..jobs.progress import map_rows
from . import calibration
from .contract import Arrays, Scores

PENALTY = 0.6
DISTANCE_DEVIATIONS = 2.5
_CALIBRATED, _CALIBRATED_A_CLASS = 8000, 50  # examples. More would hardly move the calibration


class _Points(NamedTuple):
    """Codes, with the squared lengths that every step needs: damped, and plain."""

    inside: Floats
    damped: Floats
    plain: Floats

    @classmethod
    def of(cls, codes: Floats, metric: Floats) -> _Points:
        inside, outside = codes[:, :-1], codes[:, -1]
        return cls(
            inside, np.square(inside) @ metric + outside, np.vecdot(inside, inside) + outside
        )

    def votes(self, centre: Floats, metric: Floats, weights: Floats) -> Floats:
        pull = centre * metric
        squared = self.damped - 2 * (self.inside @ pull) + centre @ pull
        lengths = np.sqrt(np.maximum(squared, 1e-6))[:, None]
        votes: Floats = (self.inside @ weights - centre @ weights) / lengths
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
    metric, by_class = damping**2, rows_by(labels)
    means = np.stack([codes[rows].mean(axis=0)[:-1] for rows in by_class])
    centre = _balanced_centre(pool[:, :-1], means, metric)
    tested = _to_leave_out(codes, by_class)
    weights, left_out = _ridge(codes, labels, tested, centre, damping)
    # Measured from the pool's own mean, an unnamed class points away from all the named ones.
    support_weights, backing = _ridge(codes, labels, tested, np.zeros_like(centre), damping)
    own = labels[tested]
    counts = np.bincount(own)
    averaging = np.diag(1 / counts).astype(np.float32)[:, own]
    offsets = calibration.class_offsets(averaging @ left_out, counts)
    sharpness = calibration.pair_sharpness(left_out, offsets, own, averaging)
    testable = counts[own] > 1  # a lone example leaves nothing of its class behind
    limit = calibration.support_limit(_support(backing)[testable], own[testable])
    parts = metric, centre, weights, offsets, sharpness, support_weights, *limit, means
    reach = calibration.class_reach(codes, labels, means)
    return RidgeHead(*(np.atleast_1d(np.asarray(part, np.float32)) for part in (*parts, *reach)))


def _to_leave_out(codes: Floats, by_class: list[Ints]) -> Ints:
    """All, or of a large class an even spread from plain to unusual, whatever their order."""
    most, chosen = max(_CALIBRATED // len(by_class), _CALIBRATED_A_CLASS), []
    for rows in by_class:
        if len(rows) > most:
            evenly = (2 * np.arange(most) + 1) * len(rows) // (2 * most)
            rows = rows[np.argsort(codes[rows, -1])[evenly]]
        chosen.append(rows)
    return np.concatenate(chosen)


def _ridge(
    codes: Floats, labels: Ints, tested: Ints, centre: Floats, damping: Floats
) -> tuple[Floats, Floats]:
    """The weights from all examples, and the votes that each tested one would get if left out."""
    rarity = 1 / np.bincount(labels).astype(np.float32)
    # Weighted so that a class with many examples cannot outvote one with few.
    emphasis = np.sqrt(rarity / rarity.mean())
    targets = np.diag(emphasis)

    def scaled(some: Ints | slice) -> Floats:
        part = codes[some]
        rows: Floats = part[:, :-1] - centre
        rows *= damping
        lengths = np.sqrt(np.maximum(np.vecdot(rows, rows) + part[:, -1], 1e-6))
        rows *= (emphasis[labels[some]] / lengths)[:, None]
        return rows

    def products(some: slice) -> Floats:
        rows = scaled(some)
        return np.hstack([rows.T @ rows, rows.T @ targets[labels[some]]])

    rows, own = scaled(tested), labels[tested]
    if len(tested) == len(labels) < len(centre):  # invert whichever side is smaller
        solver = _penalised_inverse(rows @ rows.T) @ rows
        weights = solver.T @ targets[own]
    else:
        square, sums = np.hsplit(np.asarray(sum(map_rows(products, len(labels)))), [len(centre)])
        inverse = _penalised_inverse(square)
        solver, weights = rows @ inverse, inverse @ sums
    leverage = np.vecdot(rows, solver)[:, None]
    left_out = (rows @ weights - leverage * targets[own]) / ((1 - leverage) * emphasis[own, None])
    return weights * damping[:, None], left_out


def _penalised_inverse(square: Floats) -> Floats:
    penalised = square + PENALTY * np.eye(len(square), dtype=np.float32)
    return np.asarray(np.linalg.inv(penalised), np.float32)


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
