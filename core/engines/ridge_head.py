"""The Instant engine's head: ridge regression, calibrated by leaving each example out in turn."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .contract import Arrays, Scores

PENALTY = 0.6
USUAL_SHARPNESS = 6.5
SHARPNESS_DOUBT = 0.3  # standard deviation of its logarithm
PAIRED_DOUBT = 0.1  # the same, once pairs have their own: only many examples move it then
USUAL_SPREAD = 0.3  # of support and of log distance, assumed until examples say otherwise
SUPPORT_DEVIATIONS = 1.8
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
        return np.asarray(votes, np.float32)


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
        backing = points.votes(np.zeros_like(self.centre), self.metric, self.support_weights)
        surplus = _support(backing) - self.support_limit
        squared = points.plain[:, None] - 2 * (points.inside @ self.means.T)
        nearest = ((squared + np.vecdot(self.means, self.means)) / self.reaches).min(axis=1)
        familiarity = np.minimum(
            surplus / self.support_spread,
            DISTANCE_DEVIATIONS - np.log(np.maximum(nearest, 1e-6)) / self.distance_spread,
        )
        return Scores(_softmax(_logits(votes, self.sharpness)), familiarity)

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
    offsets = _offsets(averaging @ left_out, counts)
    testable = counts[labels] > 1  # a lone example leaves nothing of its class behind
    tested = (left_out + offsets)[testable], labels[testable]
    overall = _sharpness(
        *tested, np.full((len(counts),) * 2, USUAL_SHARPNESS, np.float32), SHARPNESS_DOUBT
    )
    sharpness = _sharpness(
        *tested, _per_pair(float(overall[0, 0]), left_out, averaging, counts), PAIRED_DOUBT
    )
    # Measured from the pool's own mean, an unnamed class points away from all the named ones.
    support_weights, backing = _ridge(points, members, np.zeros_like(centre), metric)
    limit = _support_limit(_support(backing)[testable], labels[testable])
    parts = metric, centre, weights, offsets, sharpness, support_weights, *limit, means
    reach = _class_reach(codes, labels, means)
    return RidgeHead(*(np.atleast_1d(np.asarray(part, np.float32)) for part in (*parts, *reach)))


def _softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares


def _ridge(
    points: _Points, members: Floats, centre: Floats, metric: Floats
) -> tuple[Floats, Floats]:
    """The weights, and the votes that each example would get had it been left out."""
    rarity, damping = 1 / members.sum(axis=0), np.sqrt(metric)
    # Weighted so that a class with many examples cannot outvote one with few.
    emphasis = np.sqrt(members @ rarity / rarity.mean())[:, None]
    rows = (points.inside - centre) * damping * (emphasis / points.lengths(centre, metric))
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


def _offsets(mean_votes: Floats, counts: Ints) -> Floats:
    """Shift each class partway to the midpoint of its votes on its own examples and on others'."""
    offsets, tested = np.zeros(len(counts), np.float32), np.flatnonzero(counts > 1)
    if len(tested) > 1:
        votes = mean_votes[np.ix_(tested, tested)]
        own = votes.diagonal()
        midpoints = (own + (votes.sum(axis=0) - own) / (len(tested) - 1)) / 2
        offsets[tested] = -0.4 * (midpoints - midpoints.mean())
    return offsets


def _logits(votes: Floats, sharpness: Floats) -> Floats:
    logits: Floats = (votes - votes.max(axis=1, keepdims=True)) * sharpness[votes.argmax(axis=1)]
    return logits


def _sharpness(votes: Floats, labels: Ints, expected: Floats, doubt: float) -> Floats:
    """`expected`, scaled towards what fits the left-out examples, the further the more they are."""
    if not len(labels):
        return expected
    share = len(labels) / len(np.unique(labels)) / np.bincount(labels)[labels]
    # Plenty for one number; sorted, so that the choice does not follow the examples' order.
    some = np.argsort(votes[np.arange(len(labels)), labels])[:: votes.size // 20_000 + 1]
    steps = np.linspace(-1.5, 1.5, 25, dtype=np.float32)
    chances = _softmax(np.multiply.outer(np.exp(steps), _logits(votes[some], expected)))
    fit = np.log(chances[:, np.arange(len(some)), labels[some]] + 1e-3) @ share[some]
    return expected * np.float32(np.exp(_softmax(fit - steps**2 / (2 * doubt**2)) @ steps))


def _per_pair(overall: float, votes: Floats, averaging: Floats, counts: Ints) -> Floats:
    """The sharpness between each two classes: lower where their left-out examples overlap.

    Easy pairs raise the overall figure, which would then pass a subtle defect as plainly healthy.
    """
    own = (votes * (averaging.T > 0)).sum(axis=1, keepdims=True)
    lead = averaging @ (own - votes)
    variance = averaging @ np.square(own - votes) - np.square(lead)
    # For two bell curves, the log odds grow by their distance over their variance. Real
    # tails are heavier, so less than half of that is trusted.
    seen = (lead + lead.T) / np.maximum((variance + variance.T) / 2, 1e-6)
    evidence = np.minimum.outer(counts, counts) - 1
    weight = evidence / (evidence + 2)
    paired = overall + weight * (np.clip(0.45 * seen, 0, 1.2 * overall) - overall)
    return np.asarray(np.where(evidence > 0, paired, 0.75 * overall), np.float32)  # untested pairs


def _support(votes: Floats) -> Floats:
    support: Floats = votes.sum(axis=1) + votes.max(axis=1)
    return support


def _spread(deviations: Floats, doubt: int) -> float:
    """Their root mean square, as if `doubt` more of the usual size had been seen."""
    total = np.square(deviations).sum() + doubt * USUAL_SPREAD**2
    return float(np.sqrt(total / (len(deviations) + doubt)))


def _support_limit(support: Floats, labels: Ints) -> tuple[float, float]:
    """The support below which a photo is unknown, and how much support varies."""
    if len(support) < 4:
        return -10.0, 1.0
    spread = _spread(support - support.mean(), doubt=3)
    # The class that fills the pool has the least support, and must not be called unknown for it.
    weakest = np.quantile([support[labels == each].mean() for each in np.unique(labels)], 0.05)
    return float(weakest) - SUPPORT_DEVIATIONS * (1 + 2 / len(support)) * spread, spread


def _class_reach(codes: Floats, labels: Ints, means: Floats) -> tuple[Floats, float]:
    """Each class's expected squared distance to a new member, and how much its logarithm varies."""
    counts = np.bincount(labels)
    testable = counts[labels] > 1
    apart = codes[:, :-1] - means[labels]
    squared = (np.vecdot(apart, apart) + codes[:, -1]) * testable
    overall = (squared.sum() + 1) / (len(labels) - len(counts) + 1)  # the pool's variance is 1
    variances = (np.bincount(labels, squared) + 4 * overall) / (counts - 1 + 4)
    own = labels[testable]
    ratios = squared[testable] * counts[own] / (counts[own] - 1) / variances[own]
    return (variances * (1 + 1 / counts)).astype(np.float32), _spread(
        np.log(ratios + 0.05), doubt=8
    )
