"""ROC curves: each class against the rest, as the threshold on its chance is lowered."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints

_POINTS = 200


class Curve(NamedTuple):
    """`area` is exact. The points are thinned to what a chart can show."""

    false_alarms: Floats
    found: Floats
    area: float


class Roc(NamedTuple):
    """By class number. A class has a curve if some items belong to it and some do not."""

    curves: dict[int, Curve]

    @classmethod
    def of(cls, chances: Floats, actual: Ints) -> Roc:
        present = np.unique(actual).tolist()
        return cls({c: _curve(chances[:, c], actual == c) for c in present if len(present) > 1})

    @property
    def area(self) -> float | None:
        """The mean over classes."""
        return float(np.mean([c.area for c in self.curves.values()])) if self.curves else None

    @property
    def mean(self) -> Curve | None:
        if self.area is None:
            return None
        grid = np.linspace(0, 1, _POINTS + 1, dtype=np.float32)
        found = np.mean([np.interp(grid, *each[:2]) for each in self.curves.values()], axis=0)
        return Curve(np.pad(grid, (1, 0)), np.pad(found, (1, 0)), self.area)


def _curve(chances: Floats, belongs: Bools) -> Curve:
    order = np.argsort(-chances)
    ends = np.append(np.flatnonzero(np.diff(chances[order])), len(order) - 1)  # ties move together
    false_alarms, found = (
        np.append(0, np.cumsum(side)[ends] / side.sum()).astype(np.float32)
        for side in (~belongs[order], belongs[order])
    )
    shown = np.unique(np.floor((false_alarms + found) * _POINTS / 2), return_index=True)[1]
    return Curve(false_alarms[shown], found[shown], float(np.trapezoid(found, false_alarms)))
