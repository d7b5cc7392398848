"""Backbones that read a convolutional network's layers: their entropy, descriptors and VLAD."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from blake3 import blake3

from ..arrays import Floats, Ints, Pixels, unit_length
from .backbones import Composite, Layer, Network, Segment
from .entropy import image_entropy, kept_count, map_statistics, top_maps

SAMPLED_POSITIONS, SAMPLED_MAPS = 48, 16
_LARGEST_FLATTENED = 28
_AT_ONCE = 784  # descriptors, whose distances stay in the processor's cache


def aggregate(descriptors: Floats, words: Floats) -> Floats:
    """VLAD: each word sums its descriptors' residuals. Unit length a word, then overall."""
    halves, starts = np.vecdot(words, words) / 2, range(0, len(descriptors), _AT_ONCE)
    scores = (descriptors[start : start + _AT_ONCE] @ words.T - halves for start in starts)
    members = _members(np.concatenate([each.argmax(axis=1) for each in scores]), len(words))
    residuals = members @ descriptors - members.sum(axis=1)[:, None] * words
    return unit_length(unit_length(residuals).reshape(-1))


def _members(nearest: Any, words: int) -> Any:
    """A row for each word, with a 1 at each of its descriptors."""
    if not isinstance(nearest, np.ndarray):  # it is being traced, and ONNX has no sparse product
        return (nearest[:, None] == np.arange(words)).astype(np.float32).T
    from scipy.sparse import csc_array

    ones, columns = np.ones(len(nearest), np.float32), np.arange(len(nearest) + 1)
    return csc_array((ones, nearest, columns), shape=(words, len(nearest)))


def flattened_maps(maps: Floats, share: float) -> Floats:
    """A photo's own top maps, a row each. Large maps are first averaged down."""
    kept = maps[top_maps(map_statistics(maps).importance, share)]
    factor, side = _reduction(maps.shape[1])
    cells = kept[:, : side * factor, : side * factor].reshape(-1, side, factor, side, factor)
    rows: Floats = cells.mean(axis=(2, 4)).reshape(len(kept), -1)
    return rows


def _reduction(side: int) -> tuple[int, int]:
    factor = -(-side // _LARGEST_FLATTENED)
    return factor, side // factor


@dataclass(frozen=True, eq=False)
class Profiler(Composite):
    """A photo's entropy, then the entropy of every map, then the deviation of every map."""

    network: Network

    @property
    def sources(self) -> list[tuple[Network, list[int]]]:
        return [(self.network, list(range(len(self.network.layers))))]

    @property
    def segments(self) -> list[Segment]:
        maps = sum(layer.channels for layer in self.network.layers)
        return [Segment(f"{self.network.key}-entropy", 1 + 2 * maps)]

    def read(self, pixels: Pixels, outputs: list[Floats]) -> list[Floats]:
        entropies, deviations = zip(*(map_statistics(each) for each in outputs), strict=True)
        return [np.concatenate([image_entropy(pixels), *entropies, *deviations])]


@dataclass(frozen=True, eq=False)
class Sampler(Profiler):
    """Also some descriptors of each layer: channel vectors or, with `map_share`, flattened maps."""

    map_share: float | None = None

    def shape(self, layer: Layer) -> tuple[int, int]:
        if self.map_share is None:
            return min(layer.side**2, SAMPLED_POSITIONS), layer.channels
        count = min(kept_count(layer.channels, self.map_share), SAMPLED_MAPS)
        return count, _reduction(layer.side)[1] ** 2

    @property
    def segments(self) -> list[Segment]:
        stem = f"{self.network.key}-sample-{self.map_share}"
        sizes = (np.prod(self.shape(layer)).item() for layer in self.network.layers)
        return super().segments + [
            Segment(f"{stem}-{n}-{size}", size) for n, size in enumerate(sizes)
        ]

    def read(self, pixels: Pixels, outputs: list[Floats]) -> list[Floats]:
        parts, chance = super().read(pixels, outputs), np.random.default_rng(int(pixels.sum()))
        for layer, maps in zip(self.network.layers, outputs, strict=True):
            share = self.map_share
            rows = maps.reshape(len(maps), -1).T if share is None else flattened_maps(maps, share)
            parts.append(rows[chance.choice(len(rows), self.shape(layer)[0], False)].ravel())
        return parts


class Codebook(NamedTuple):
    """`channels` are those that every photo keeps. Flattened maps have none in common."""

    layer: int
    channels: Ints
    words: Floats


@dataclass(frozen=True, eq=False)
class Vlad(Composite):
    """For each codebook, its layer's VLAD vector and then the mean of each of its maps."""

    network: Network
    books: tuple[Codebook, ...]
    map_share: float | None = None

    @property
    def exportable(self) -> bool:
        return self.map_share is None

    @property
    def sources(self) -> list[tuple[Network, list[int]]]:
        return [(self.network, [book.layer for book in self.books])]

    @cached_property
    def segments(self) -> list[Segment]:
        found = []
        for layer, channels, words in self.books:
            origin = repr((self.network.key, layer, self.map_share, channels.tolist())).encode()
            width = words.size + self.network.layers[layer].channels
            found.append(Segment(blake3(origin + words.tobytes()).hexdigest(8), width))
        return found

    def read(self, pixels: Pixels, outputs: list[Floats]) -> list[Floats]:
        parts = []
        for book, maps in zip(self.books, outputs, strict=True):
            rows = maps.reshape(len(maps), -1)
            if self.map_share is None:
                descriptors = np.take(rows, book.channels, axis=0).T
            else:
                descriptors = flattened_maps(maps, self.map_share)
            parts += [aggregate(descriptors, book.words), rows.mean(axis=1)]
        return parts
