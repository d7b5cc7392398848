"""Labels that the other examples speak against, and items that are unlike the rest."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, rows_by
from ..engines.calibration import softmax
from ..engines.ridge_head import PENALTY

SUSPECT_FROM = 0.015  # the chance that a label is wrong
_ERROR_RATES, _MEANS_SHARE = (0.03, 0.06, 0.12), 0.5
_LEAST_EXAMPLES = 4  # with fewer, one that is left out says little against its class
_OUTLYING_DEVIATIONS, _OUTLYING_RATIO = 3.5, 1.4
_NEIGHBOURS, _REFERENCES, _LEAST_COMPANY = 5, 1000, 10
_CHUNK, _CALIBRATED = 4096, 500_000


class Doubts(NamedTuple):
    """For each example: the chance that its label is wrong, and the likeliest other class."""

    chances: Floats
    rivals: Ints


def doubt_labels(directions: Floats, labels: Ints) -> Doubts:
    """Each example is predicted from all the others, in closed form.

    Ridge regression tells close classes apart, and the class means know which classes are close.
    """
    counts = np.bincount(labels)
    class_weights = np.sqrt(np.median(counts) / counts).astype(np.float32)
    weights = class_weights[labels]
    square = PENALTY * np.eye(directions.shape[1], dtype=np.float32)
    parts = [slice(start, start + _CHUNK) for start in range(0, len(labels), _CHUNK)]
    for part in parts:
        square += (directions[part].T * weights[part]) @ directions[part]
    inverse = np.linalg.inv(square)
    sums = np.stack([directions[each].sum(axis=0) for each in rows_by(labels)], axis=1)
    solved = inverse @ sums * class_weights

    def left_out(rows: Ints | slice) -> tuple[Floats, Floats]:
        some, own = directions[rows], (np.arange(len(labels[rows])), labels[rows])
        leverage, votes = np.vecdot(some @ inverse, some) * weights[rows], some @ solved
        votes[own] -= leverage
        products = some @ sums
        squared = np.tile(np.square(sums).sum(axis=0), (len(some), 1))
        squared[own] += 1 - 2 * products[own]
        products[own] -= 1
        return votes / (1 - leverage[:, None]), products / np.sqrt(squared.clip(1e-3))

    def likelihoods(votes: Floats, own: Ints, errors: float) -> tuple[Floats, Floats]:
        """Of each label, if it is right and if it is a slip."""
        chance = softmax(votes)[np.arange(len(own)), own]
        return (1 - errors) * chance, errors * (1 - chance) / (len(counts) - 1)

    some = np.arange(0, len(labels), len(labels) * len(counts) // _CALIBRATED + 1)
    by_ridge, by_means = left_out(some)
    share = _MEANS_SHARE * by_ridge.std() / (by_means.std() + 1e-6)
    tested = by_ridge + share * by_means

    def evidence(trial: tuple[float, float]) -> float:
        right, wrong = likelihoods(tested * trial[0], labels[some], trial[1])
        return float(np.log(right + wrong).sum())

    sharpnesses: list[float] = np.geomspace(1, 40, 16).tolist()
    sharpness, errors = max(product(sharpnesses, _ERROR_RATES), key=evidence)
    doubts = Doubts(np.empty(len(labels), np.float32), np.empty(len(labels), np.int64))
    for part in parts:
        by_ridge, by_means = left_out(part)
        votes = by_ridge + share * by_means
        right, wrong = likelihoods(votes * sharpness, labels[part], errors)
        doubts.rivals[part] = votes.argmax(axis=1)
        doubts.chances[part] = wrong / (right + wrong)
    doubts.chances[(doubts.rivals == labels) | (counts[labels] < _LEAST_EXAMPLES)] = 0
    return doubts


def remoteness(codes: Floats, labels: Ints) -> Floats:
    """For an outlier, how many times further than usual its class's nearest lie. Else 0."""
    ratios = np.full(len(labels), np.nan, np.float32)
    for rows in (each for each in rows_by(labels) if len(each) >= _LEAST_COMPANY):
        references = codes[rows[:: len(rows) // _REFERENCES + 1]]
        parts = np.array_split(rows, len(rows) // _CHUNK + 1)
        distances = np.concatenate([_distances(codes[each], references) for each in parts])
        ratios[rows] = np.log(distances) - np.median(np.log(distances))
    if np.isnan(ratios).all():
        return np.zeros_like(ratios)
    limit = _OUTLYING_DEVIATIONS * 1.48 * np.nanmedian(np.abs(ratios))
    outlying = ratios > max(limit, np.log(_OUTLYING_RATIO))
    return np.where(outlying, np.exp(ratios / 2), np.float32(0))


def _distances(codes: Floats, references: Floats) -> Floats:
    """Squared, to the nearest few but the very nearest, which may be the item itself."""
    lengths = [np.vecdot(e[:, :-1], e[:, :-1]) + e[:, -1] for e in (codes, references)]
    squared = lengths[0][:, None] + lengths[1] - 2 * codes[:, :-1] @ references[:, :-1].T
    nearest = np.sort(np.partition(squared, _NEIGHBOURS, axis=1)[:, : _NEIGHBOURS + 1], axis=1)
    return np.asarray(nearest[:, 1:].mean(axis=1).clip(1e-4))
