"""The Instant engine: frozen features, a linear space learned from the pool, a closed-form head."""

from dataclasses import dataclass, fields

import numpy as np

from ..arrays import Floats, Ints, unit_length
from ..features.backbones import DINOV2_SMALL, AnyBackbone
from .contract import Arrays
from .ridge_head import RidgeHead, fit_head

DIMENSIONS = 384
NEIGHBOURS = 6


@dataclass(frozen=True, eq=False)
class InstantSpace:
    """A code is a photo's coordinates along `axes`, then its squared length outside them."""

    mean: Floats
    scale: Floats
    axes: Floats
    damping: Floats
    pool: Floats

    def encode(self, features: Floats) -> Floats:
        standard = (features - self.mean) * self.scale
        inside = standard @ self.axes
        outside = np.vecdot(standard, standard) - np.vecdot(inside, inside)
        return np.column_stack([inside, np.maximum(outside, 0)])

    def directions(self, codes: Floats) -> Floats:
        return unit_length(codes[:, :-1] * self.damping)

    def fit(self, codes: Floats, labels: Ints) -> RidgeHead:
        return fit_head(codes, labels, self.pool, self.damping)

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True)
class InstantEngine:
    name: str = "instant"
    version: int = 1
    backbone: AnyBackbone = DINOV2_SMALL
    pool_limit: int = 1536

    def study(self, pool: Floats) -> InstantSpace:
        mean, scale = pool.mean(axis=0), self._scale(pool)
        scale = self._favour_kinds((pool - mean) * scale) * scale
        standard = (pool - mean) * scale
        gram = standard @ standard.T
        energies, mixtures = np.linalg.eigh(gram)
        kept = np.flatnonzero(energies > 1e-5 * max(energies[-1], 1))[-DIMENSIONS:]
        lengths = np.sqrt(energies[kept])
        inside = mixtures[:, kept] * lengths
        rotation, damping = _damp_what_neighbours_differ_in(inside, gram)
        axes = standard.T @ (mixtures[:, kept] / lengths @ rotation)
        outside = np.maximum(gram.diagonal() - np.vecdot(inside, inside), 0)
        return InstantSpace(
            mean, scale, axes, damping, np.column_stack([inside @ rotation, outside])
        )

    def restore(self, arrays: Arrays) -> tuple[InstantSpace, RidgeHead]:
        return (
            InstantSpace(*(arrays[field.name] for field in fields(InstantSpace))),
            RidgeHead(*(arrays[field.name] for field in fields(RidgeHead))),
        )

    def _scale(self, pool: Floats) -> Floats:
        """Standardise, then give each tap its weight, so that a typical photo has length 1."""
        taps, count = self.backbone.parts, len(pool)
        variances = np.split(pool.var(axis=0), np.cumsum([tap.width for tap in taps])[:-1])
        total_weight = sum(tap.weight for tap in taps)
        scales = []
        for tap, variance in zip(taps, variances, strict=True):
            # A few photos say little about a single feature, so lean on the tap's average.
            steadied = (count * variance + 8 * variance.mean()) / (count + 8) + 1e-6
            scales.append(np.sqrt(tap.weight / total_weight / len(variance) / steadied))
        return np.concatenate(scales).astype(np.float32)

    def _favour_kinds(self, standard: Floats) -> Floats:
        """Factors that give the last block more say where it groups the pool more sharply.

        It does in a catalogue of many kinds of object. Among defects of one kind it does not.
        """
        taps = self.backbone.parts
        blocks = np.repeat([tap.block for tap in taps], [tap.width for tap in taps])
        last = blocks == blocks.max()
        if last.all():
            return np.ones(len(last), np.float32)
        ratio = _neighbour_contrast(standard[:, last]) / _neighbour_contrast(standard[:, ~last])
        share = sum(t.weight for t in taps if t.block == blocks.max())
        share /= sum(tap.weight for tap in taps)
        boost = np.clip(ratio, 1, 1.5) ** 4
        return np.asarray(
            np.sqrt(np.where(last, boost, 1) / (1 - share + share * boost)), np.float32
        )


def _neighbour_contrast(features: Floats) -> float:
    """How far a photo's likeness to its neighbours stands out from its likeness to any photo."""
    if len(features) <= 5 * NEIGHBOURS:
        return 1.0
    directions = unit_length(features)
    likeness = directions @ directions.T
    np.fill_diagonal(likeness, 0)
    nearest = np.partition(likeness, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]
    return float((nearest.mean() + 1e-6) / (likeness.std() + 1e-6))


def _damp_what_neighbours_differ_in(inside: Floats, gram: Floats) -> tuple[Floats, Floats]:
    """Axes, and a factor for each, that play down how a photo differs from its look-alikes.

    Neighbours mostly share a class, so their differences show lighting, pose and background.
    Unlike smoothing over neighbours, the result is a fixed linear map that suits new photos too.
    """
    count, dimensions = inside.shape
    if not dimensions:
        return np.eye(0, dtype=np.float32), np.ones(0, np.float32)
    lengths = np.sqrt(gram.diagonal()) + 1e-9
    distance = -gram / lengths / lengths[:, None]
    np.fill_diagonal(distance, np.inf)
    wanted = min(NEIGHBOURS, count - 1)
    neighbours = np.argpartition(distance, wanted - 1, axis=1)[:, :wanted]
    differences = (inside[:, None] - inside[neighbours]).reshape(-1, dimensions)
    variances, rotation = np.linalg.eigh(differences.T @ differences / (2 * len(differences)))
    floor = 0.003 + 8 / count**1.7  # small pools give noisy variances, and are damped less
    return rotation, np.sqrt(floor / (np.maximum(variances, 0) + floor))
