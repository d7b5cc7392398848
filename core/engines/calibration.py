"""Turning votes into chances and limits, from how each example fares when it is left out."""

import numpy as np

from ..arrays import Floats, Ints
from ..jobs.progress import map_rows

USUAL_SHARPNESS = 6.5
SHARPNESS_DOUBT = 0.3  # standard deviation of its logarithm
PAIRED_DOUBT = 0.1  # the same, once pairs have their own: only many examples move it then
USUAL_SPREAD = 0.3  # of support and of log distance, assumed until examples say otherwise
SUPPORT_DEVIATIONS = 1.8


def chances(votes: Floats, sharpness: Floats) -> Floats:
    return softmax(_logits(votes, sharpness))


def pair_sharpness(
    left_out: Floats,
    offsets: Floats,
    labels: Ints,
    averaging: Floats,
    doubt: float = SHARPNESS_DOUBT,
) -> Floats:
    """The factor that turns a lead in votes into log odds, for each two classes."""
    counts = np.bincount(labels, minlength=len(offsets))
    testable = counts[labels] > 1
    tested = (left_out + offsets)[testable], labels[testable]
    usual = np.full((len(counts), len(counts)), USUAL_SHARPNESS, np.float32)
    overall = float(_rescaled(usual, doubt, *tested)[0, 0])
    return _rescaled(_per_pair(overall, left_out, averaging, counts), PAIRED_DOUBT, *tested)


def support_limit(support: Floats, labels: Ints) -> tuple[float, float]:
    """The support below which a photo is unknown, and how much support varies."""
    if len(support) < 4:
        return -10.0, 1.0
    spread = spread_of(support - support.mean(), doubt=3)
    # The class that fills the pool has the least support, and must not be called unknown for it.
    weakest = np.quantile([support[labels == each].mean() for each in np.unique(labels)], 0.05)
    return float(weakest) - SUPPORT_DEVIATIONS * (1 + 2 / len(support)) * spread, spread


def class_reach(codes: Floats, labels: Ints, means: Floats) -> tuple[Floats, float]:
    """Each class's expected squared distance to a new member, and how much its logarithm varies."""

    def inside(part: slice) -> Floats:
        apart = codes[part, :-1] - means[labels[part]]
        return np.asarray(np.vecdot(apart, apart))

    counts = np.bincount(labels)
    testable = counts[labels] > 1
    squared = (np.concatenate(list(map_rows(inside, len(labels)))) + codes[:, -1]) * testable
    overall = (squared.sum() + 1) / (len(labels) - len(counts) + 1)  # the pool's variance is 1
    variances = (np.bincount(labels, squared) + 4 * overall) / (counts - 1 + 4)
    own = labels[testable]
    ratios = squared[testable] * counts[own] / (counts[own] - 1) / variances[own]
    reaches = (variances * (1 + 1 / counts)).astype(np.float32)
    return reaches, spread_of(np.log(ratios + 0.05), doubt=8)


def class_offsets(mean_votes: Floats, counts: Ints) -> Floats:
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


def _rescaled(expected: Floats, doubt: float, votes: Floats, labels: Ints) -> Floats:
    """`expected`, scaled towards what fits the left-out examples, the further the more they are."""
    if not len(labels):
        return expected
    share = len(labels) / len(np.unique(labels)) / np.bincount(labels)[labels]
    # Plenty for one number; sorted, so that the choice does not follow the examples' order.
    some = np.argsort(votes[np.arange(len(labels)), labels])[:: votes.size // 20_000 + 1]
    steps = np.linspace(-1.5, 1.5, 25, dtype=np.float32)
    trials = softmax(np.multiply.outer(np.exp(steps), _logits(votes[some], expected)))
    fit = np.log(trials[:, np.arange(len(some)), labels[some]] + 1e-3) @ share[some]
    return np.asarray(
        expected * np.float32(np.exp(softmax(fit - steps**2 / (2 * doubt**2)) @ steps))
    )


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


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares


def spread_of(deviations: Floats, doubt: int) -> float:
    """Their root mean square, as if `doubt` more of the usual size had been seen."""
    total = np.square(deviations).sum() + doubt * USUAL_SPREAD**2
    return float(np.sqrt(total / (len(deviations) + doubt)))
