"""The ensemble's head and the entropy engine's SVM once trained, in NumPy."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats, Ints

_POSITIONS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class ConvolutionalVoter:
    """The convolution comes first in `weights`. Batch norm is folded into the layer after it."""

    block: int
    weights: tuple[Floats, ...]
    offsets: tuple[Floats, ...]

    def votes(self, features: Floats) -> Floats:
        votes: Floats = self.last_hidden(features) @ self.weights[-1] + self.offsets[-1]
        return votes

    def last_hidden(self, features: Floats) -> Floats:
        step, window = max(_POSITIONS_AT_ONCE // self.block**2, 1), self._window()
        parts = range(0, max(len(features), 1), step)
        values = np.concatenate([self._convolved(features[n : n + step], window) for n in parts])
        for weights, offsets in zip(self.weights[1:-1], self.offsets[1:-1], strict=True):
            values = np.maximum(values @ weights + offsets, 0)
        return values

    def looks(self, features: Floats) -> Floats:
        return features

    def _convolved(self, features: Floats, window: Ints) -> Floats:
        padded = np.column_stack([features, 0 * features[:, :1]])
        patches = np.take(padded, window, axis=1).reshape(-1, window.shape[1])
        maps = np.maximum(patches @ self.weights[0] + self.offsets[0], 0)
        pooled: Floats = maps.reshape(-1, len(window), len(self.offsets[0])).mean(axis=1)
        return pooled

    def _window(self) -> Ints:
        """For each position, the features under the filter. One past the last is padding."""
        width = len(self.weights[0]) // 9 * self.block**2
        stack = np.arange(width).reshape(-1, self.block, self.block)
        padded = np.pad(stack, ((0, 0), (1, 1), (1, 1)), constant_values=width)
        windows = sliding_window_view(padded, (3, 3), axis=(1, 2))
        rows: Ints = windows.transpose(1, 2, 0, 3, 4).reshape(self.block**2, -1)
        return rows


@dataclass(frozen=True, eq=False)
class LinearVoter:
    """`plain` lists the features that are means of maps, and that have no weight."""

    weights: Floats
    offsets: Floats
    plain: Ints

    def votes(self, features: Floats) -> Floats:
        votes: Floats = features @ self.weights + self.offsets
        return votes

    def looks(self, features: Floats) -> Floats:
        return np.take(features, self.plain, axis=1)
