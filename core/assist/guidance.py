"""Which items to label next, which are like a given one, and which classes lack variety."""

import numpy as np

from ..arrays import Floats, Ints
from ..fitting import Fit
from ..predictions import Status
from ..project.snapshot import UNLABELLED

_CANDIDATES = 1500
_PENALTY = 0.6
_LIKE_PENALTY, _PASSED_WEIGHT, _POOL_WEIGHT = 2.5, 0.3, 3
_RARE_UP_TO = 30  # examples. A larger class says too little about one of its members
_LEAST_EXAMPLES, _LEAST_MEMBERS = 3, 10
_NARROW_SHARE, _NEARLY_SAME = 0.5, 0.1


def most_useful(fit: Fit, count: int, passed: Ints | None = None) -> Ints:
    """Rows of unlabelled items, each chosen as if those before it had been labelled.

    A label is worth the doubt that it takes out of a ridge model, most of all on close calls.
    Without classes, that picks a typical item of each kind in turn.
    """
    rows = _candidates(fit) if passed is None else np.setdiff1d(_candidates(fit), passed)
    rows = rows[np.argsort(fit.snapshot.items.hash_numbers[rows])]  # a fair draw comes first
    chances = fit.verdicts.chances[rows]
    doubt = np.where(fit.verdicts.status[rows] == Status.UNKNOWN, 1, 1 - chances @ [1, -1, 0])
    some = np.arange(len(rows))
    if len(rows) > _CANDIDATES:
        half = _CANDIDATES // 2
        some = np.append(some[:half], half + np.argsort(-doubt[half:], kind="stable")[:half])
    wanted = min(count, len(some))
    picked = some[_picks(fit.directions(rows[some]), fit.example_directions, doubt[some], wanted)]
    rest = np.setdiff1d(np.arange(len(rows)), picked) if count > wanted else picked[:0]
    return rows[np.append(picked, rest[np.argsort(-doubt[rest], kind="stable")])[:count]]


def _picks(candidates: Floats, examples: Floats, doubt: Floats, count: int) -> Ints:
    square = examples.T @ examples + _PENALTY * np.eye(examples.shape[1], dtype=np.float32)
    covariance = candidates @ np.linalg.solve(square, candidates.T)
    weights, picked = (doubt + 0.05).astype(np.float32), list[int]()
    for _ in range(count):
        spread = covariance.diagonal() + 1
        gains = np.einsum("ij,ij,j->i", covariance, covariance, weights) / spread
        gains[picked] = -1
        picked.append(best := int(gains.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / spread[best])
    return np.array(picked, np.int64)


def more_like(fit: Fit, row: int, passed: Ints) -> Ints:
    """Rows of unlabelled items, the likest first. Labels given since sharpen the search.

    `passed` are rows that were seen and left unlabelled, which counts a little against them.
    """
    rows, labels, examples = _candidates(fit), fit.snapshot.labels, fit.examples.items
    if fit.rows[row] < 0:
        return rows[:0]
    same = examples[labels[examples] == labels[row]]
    like = np.union1d(same if len(same) <= _RARE_UP_TO else same[:0], [row])
    unlike = examples[labels[examples] != labels[row]]
    if labels[row] == UNLABELLED:  # then nobody knows which examples are of its kind
        unlike = unlike[:0]
    rows = rows[rows != row]
    passed, drawn = np.intersect1d(passed, rows), rows[:: len(rows) // _CANDIDATES + 1]
    groups = like, unlike[:_CANDIDATES], passed, drawn  # the pool is mostly something else
    weights = 1, 1, _PASSED_WEIGHT, min(_POOL_WEIGHT / max(len(drawn), 1), _PASSED_WEIGHT)
    roots = np.sqrt(np.repeat(weights, list(map(len, groups)))).astype(np.float32)
    known = fit.directions(np.concatenate(groups)) * roots[:, None]
    square = known.T @ known + _LIKE_PENALTY * np.eye(known.shape[1], dtype=np.float32)
    direction = np.linalg.solve(square, known[: len(like)].sum(axis=0))
    ranked: Ints = rows[np.argsort(-(fit.directions(rows) @ direction), kind="stable")]
    return ranked


def too_alike(fit: Fit) -> frozenset[int]:
    """Ids of classes whose examples vary far less than the items that are taken for them."""
    examples, narrow = fit.examples, set()
    rows = np.flatnonzero((fit.snapshot.labels == UNLABELLED) & (fit.rows >= 0))
    rows = rows[fit.verdicts.status[rows] != Status.UNKNOWN]
    rows = rows[:: len(rows) // _CANDIDATES + 1]
    directions, taken_for = fit.directions(rows), fit.verdicts.top[rows, 0]
    for number, index in enumerate(examples.classes.tolist()):
        own, members = fit.example_directions[examples.labels == number], taken_for == index
        if len(own) >= _LEAST_EXAMPLES:
            usual = _variety(directions[members]) if members.sum() >= _LEAST_MEMBERS else 0
            if _variety(own) < max(_NARROW_SHARE * usual, _NEARLY_SAME):
                narrow.add(fit.snapshot.classes[index].id)
    return frozenset(narrow)


def _variety(directions: Floats) -> float:
    """One less the mean likeness of any two."""
    count, total = len(directions), directions.sum(axis=0)
    return 1 - float(total @ total - count) / (count * (count - 1))


def _candidates(fit: Fit) -> Ints:
    """Unlabelled items with features. Identical files count once."""
    labelled = fit.snapshot.labels != UNLABELLED
    usable = (fit.rows >= 0) & ~np.isin(fit.rows, fit.rows[labelled]) & ~fit.snapshot.too_wide
    rows = np.flatnonzero(usable)
    return np.sort(rows[np.unique(fit.rows[rows], return_index=True)[1]])
