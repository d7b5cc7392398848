"""Learning which patches belong to a part, from boxes that are mostly background."""

import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..errors import GridlensError
from .geometry import inside
from .lessons import Marked
from .tiles import Tile, Tokens

_PENALTIES = (1, 0.1, 0.1)  # a round each. The first must not learn the boxes' background
_PART_WEIGHT, _REJECTED_WEIGHT, _RIM_WEIGHT = 0.3, 0.15, 0.2
_PART_FROM, _BACKGROUND_TO = 0.5, 0.35  # of the way from the background to a box's best patches
_MOST_ROWS = 10_000  # of each sort
_AT_ONCE = 8192


class Spotter(NamedTuple):
    """Scores a patch: 0 is typical background, and 1 a typical part."""

    weights: Floats
    offset: float

    def score(self, tokens: Tokens) -> Floats:
        parts = np.split(tokens, range(_AT_ONCE, len(tokens), _AT_ONCE))
        return np.concatenate([each @ self.weights for each in parts]) + np.float32(self.offset)


class _Patches(NamedTuple):
    """`boxes` lists the rows in each box; the other fields are rows too."""

    tokens: Tokens
    boxes: list[Ints]
    outside: Ints
    rejected: Ints
    rims: Ints


def learn(seen: Iterable[tuple[Marked, list[Tile], list[Tokens]]]) -> Spotter:
    """At first all of a box counts as the part. Each round then keeps what stands out in it."""
    from sklearn.linear_model import LogisticRegression

    patches, chance = _sorted(seen), np.random.default_rng(0)
    if not len(patches.outside):
        raise GridlensError(
            "The boxes cover their frames, which leaves no background to tell them from. "
            "Box the parts in a wider frame."
        )
    sample = patches.tokens[:: len(patches.tokens) // _MOST_ROWS + 1].astype(np.float32)
    mean, deviation = sample.mean(axis=0), sample.std(axis=0) + 0.01
    model, scores = LogisticRegression(max_iter=30, warm_start=True), None
    for penalty in _PENALTIES:
        part, other = _weights(patches, scores)
        rows, weights = zip(*(_drawn(w, scores, chance) for w in (part, other)), strict=True)
        standard = (patches.tokens[np.concatenate(rows)] - mean) / deviation
        truth = np.repeat([1, 0], list(map(len, rows)))
        with warnings.catch_warnings(action="ignore"):  # that 30 steps do not converge
            model.set_params(alpha=penalty).fit(standard, truth, np.concatenate(weights))
        direction = (model.coef_[0] / deviation).astype(np.float32)
        scores = Spotter(direction, 0).score(patches.tokens)
        low = float(np.median(scores[patches.outside]))
        span = max(float(np.average(scores, weights=part)) - low, 1e-6)
        scores = (scores - low) / np.float32(span)
    return Spotter(direction / np.float32(span), -low / span)


def _sorted(seen: Iterable[tuple[Marked, list[Tile], list[Tokens]]]) -> _Patches:
    tokens, boxes, outside, rejected, rims, start = [], [], [], [], [], 0
    for frame, tiles, each in seen:
        if not tiles:
            continue
        places = np.concatenate([tile.patches for tile in tiles])
        free = np.ones(len(places), bool)
        for box in frame.parts:
            cover = inside(places, box[None])[:, 0]
            free &= cover == 0
            if cover.any():
                boxes.append(start + np.flatnonzero(cover >= min(0.5, 0.99 * cover.max())))
        decided = ~inside(places, frame.open).any(axis=1)
        free &= decided
        grown = frame.parts + np.tile(places[0, 2:] - places[0, :2], 2) * [-1, -1, 1, 1]
        near, covered = (inside(places, b).max(axis=1, initial=0) for b in (grown, frame.parts))
        rims.append(start + np.flatnonzero(decided & (near >= 0.5) & (covered < 0.3)))
        outside.append(start + np.flatnonzero(free & frame.whole))
        refused = inside(places, frame.rejected).max(axis=1, initial=0) > 0.25
        rejected.append(start + np.flatnonzero(free & refused))
        tokens += each
        start += len(places)
    return _Patches(np.concatenate(tokens), boxes, *map(np.concatenate, (outside, rejected, rims)))


def _weights(patches: _Patches, scores: Floats | None) -> tuple[Floats, Floats]:
    """Each patch's weight as a part, and as something else."""
    part, other = np.zeros((2, len(patches.tokens)), np.float32)
    for rows in patches.boxes:
        if scores is not None:
            best = np.quantile(scores[rows], 0.95)
            other[rows[scores[rows] < _BACKGROUND_TO * best]] = 0.3
            rows = rows[scores[rows] >= min(_PART_FROM * best, best)]
        part[rows] = np.maximum(part[rows], len(rows) ** -0.5)  # so that small parts count too
    other[patches.outside] = 1
    other *= (part == 0) * (1 - _PART_WEIGHT) / other.sum()
    other[patches.rejected] += _REJECTED_WEIGHT / max(len(patches.rejected), 40)
    if scores is not None:  # what lies just beside a part is what keeps two of them apart
        other[patches.rims] += _RIM_WEIGHT / max(len(patches.rims), 40)
    return part * (_PART_WEIGHT / part.sum()), other


def _drawn(
    weights: Floats, scores: Floats | None, chance: np.random.Generator
) -> tuple[Ints, Floats]:
    """Some rows that stand for all. Those that are heavy, or look like parts, are likelier."""
    rows = np.flatnonzero(weights)
    if len(rows) <= _MOST_ROWS:
        return rows, weights[rows]
    interest = weights[rows] * (1 if scores is None else 1 + 30 * scores[rows].clip(0, 1) ** 2)
    chances = np.minimum(interest * _MOST_ROWS / interest.sum(), 1)
    kept = chance.random(len(rows)) < chances
    return rows[kept], (weights[rows] / chances)[kept]
