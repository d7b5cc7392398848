"""The three entropy measures of each layer, over some photos."""

from typing import Any

import numpy as np

from ...arrays import Floats
from ...features.backbones import Network
from ...features.entropy import MapStatistics, layer_measures

MEASURES = ("layer_entropy", "relative_entropy", "score")


class Profile:
    def __init__(self, network: Network, rows: Floats) -> None:
        """`rows` are a `Profiler`'s features."""
        ends = np.cumsum([layer.channels for layer in network.layers])[:-1]
        entropies, deviations = (np.split(half, ends, 1) for half in np.split(rows[:, 1:], 2, 1))
        self._maps = [MapStatistics(*pair) for pair in zip(entropies, deviations, strict=True)]
        self._measures = layer_measures(rows[:, 0], entropies)
        self._flat = rows[:, 0] == 0

    def importance(self, layer: int) -> Floats:
        """Of each map, on average."""
        mean: Floats = self._maps[layer].importance.mean(axis=0)
        return mean

    def to_dict(self) -> dict[str, Any]:
        """Quartiles, since a nearly flat photo has a huge relative entropy. Flat ones have none."""
        usable = self._measures[:, ~self._flat]
        quartiles = {
            name: np.quantile(values.astype(float), (0.25, 0.5, 0.75), axis=0).T.round(4).tolist()
            for name, values in zip(MEASURES, (self._measures[0], *usable[1:]), strict=True)
            if len(values)
        }
        return {"photos": len(self._flat), "flat": int(self._flat.sum()), **quartiles}
