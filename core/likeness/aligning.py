"""Laying one print over another, to see whether they are the same picture."""

import numpy as np

from ..arrays import Floats, unit_length
from ..imaging.prints import SIDE, Prints
from .candidates import PLACES, WINDOWS, Pairs

_COMPARED = 0.8  # of each side of the copy
_COARSE, _FINE = (20, 3), (36, 2)  # points a side, and steps
_LEAST_COARSE_CORRELATION, _LEAST_SHARE = 0.93, 0.7
# What saving again may change, in grey levels: in any picture, and more in one of few pixels.
_NOISE, _NOISE_PIXELS = 0.7, 36
_GRAIN_SHARE, _RELIT_GRAIN_SHARE, _CONTRAST_SHARE = 0.65, 0.5, 0.3


def differences(prints: Prints, pairs: Pairs) -> Floats:
    """For each pair, what is left once shift and scale are undone. Under 1, it is a copy."""
    copies, sizes = prints["grey"][pairs.copies], prints["size"][pairs.copies]
    sizes[pairs.turns >= 4] = sizes[pairs.turns >= 4, ::-1]
    for bit, turned in ((4, copies.mT), (2, copies[:, ::-1]), (1, copies[:, :, ::-1])):
        copies[pairs.turns & bit > 0] = turned[pairs.turns & bit > 0]
    sizes = np.minimum(sizes, prints["size"][pairs.originals]).astype(np.float32)
    given = copies.astype(np.float32), prints["grey"][pairs.originals].astype(np.float32), sizes
    windows = WINDOWS[pairs.windows]
    frames = np.stack([windows[:, [0, 0]], windows[:, 1:]], axis=1)
    copy, original, frames = _aligned(*given, frames, *_COARSE)
    close = _correlation(copy, original) > _LEAST_COARSE_CORRELATION
    copy, original, _ = _aligned(
        given[0][close], given[1][close], sizes[close], frames[close], *_FINE
    )
    result = np.full(len(close), np.inf, np.float32)
    result[close] = _difference(copy, original, np.sqrt(sizes[close].prod(axis=1)))
    return result


def _difference(copy: Floats, original: Floats, side: Floats) -> Floats:
    """Parts of one make look alike, and smooth. So only grain all over a picture buys slack."""
    contrast, grain = copy.std(axis=(1, 2)), _grain(copy)
    allowed = _NOISE + _NOISE_PIXELS / side + _GRAIN_SHARE * grain
    allowed = np.minimum(allowed, _CONTRAST_SHARE * contrast)
    as_it_is = np.sqrt(np.square(copy - original).mean(axis=(1, 2)))
    relit = contrast * np.sqrt(np.maximum(1 - np.square(_correlation(copy, original)), 1e-4))
    least = np.minimum(as_it_is / (allowed + 1e-6), relit / (_RELIT_GRAIN_SHARE * grain + 1e-6))
    return np.asarray(least, np.float32)


def _aligned(
    copies: Floats, originals: Floats, sizes: Floats, frames: Floats, points: int, steps: int
) -> tuple[Floats, Floats, Floats]:
    """Both pictures after Gauss-Newton steps on `frames`: scales, then offsets, across and down."""
    grid = np.linspace(-_COMPARED, _COMPARED, points, dtype=np.float32)
    # Neither is looked at more closely than the smaller one's own pixels allow.
    softness = np.maximum(1.2 / sizes.clip(1, SIDE), 0.55 * (grid[1] - grid[0]))
    whole = np.broadcast_to(np.array([[1, 1], [0, 0]], np.float32), frames.shape)
    target = _sampled(copies, whole, grid, softness)
    down, across = np.gradient(target, grid[1] - grid[0], axis=(1, 2))
    moves = target, across * grid, down * grid[:, None], across, down
    basis = np.stack([_centred(np.asarray(each)) for each in moves], axis=1)
    square = (basis @ basis.mT).astype(np.float64)
    square += (1e-5 * square.trace(axis1=1, axis2=2) + 1e-2)[:, None, None] * np.eye(len(moves))
    solver = np.linalg.inv(square).astype(np.float32) @ basis
    for _ in range(steps):
        amounts = np.vecdot(solver, _centred(_sampled(originals, frames, grid, softness))[:, None])
        step = (amounts[:, 1:] / amounts[:, :1].clip(0.2)).clip(-0.05, 0.05).reshape(-1, 2, 2)
        frames = frames - step * frames[:, :1]
        frames[:, 0] = frames[:, 0].clip(_LEAST_SHARE, 1 / _LEAST_SHARE)
    return target, _sampled(originals, frames, grid, softness), frames


def _sampled(greys: Floats, frames: Floats, grid: Floats, softness: Floats) -> Floats:
    scales, offsets = frames[:, 0, :, None], frames[:, 1, :, None]
    weights = (scales * grid + offsets)[..., None] - PLACES
    weights /= (scales * softness[..., None])[..., None]
    weights = np.exp(-0.5 * np.square(weights).clip(max=40))
    weights /= weights.sum(axis=-1, keepdims=True)
    sampled: Floats = weights[:, 1] @ greys @ weights[:, 0].mT
    return sampled


def _centred(pictures: Floats) -> Floats:
    rows = pictures.reshape(len(pictures), pictures.shape[1] ** 2)
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))


def _correlation(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.vecdot(unit_length(_centred(one)), unit_length(_centred(other))))


def _grain(pictures: Floats) -> Floats:
    """The typical size of what is neither smooth shading nor a whole line."""
    lines = np.arange(pictures.shape[1], dtype=np.float32)
    blur = np.exp(-0.5 * np.square((lines - lines[:, None]) / 2).clip(max=40))
    blur /= blur.sum(axis=1, keepdims=True)
    details = pictures - blur @ pictures @ blur.T
    details -= details.mean(axis=1, keepdims=True)
    details -= details.mean(axis=2, keepdims=True)
    return np.asarray(np.abs(details).mean(axis=(1, 2)))
