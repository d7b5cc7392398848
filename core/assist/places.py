"""Where the photos were taken, on a flat plan."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..project.captures import Captures
from ..project.items import Items

NEARBY_METRES = 50
_METRES_A_DEGREE = 111_195


@dataclass(frozen=True, eq=False)
class Places:
    """Metres east and north of the flight's middle, for each photo that has a position."""

    photo_ids: Ints
    metres: Floats

    @classmethod
    def of(cls, frames: Items, captures: Captures) -> Places:
        known = (captures.get(each) for each in frames.hashes)
        pairs = [(each.longitude, each.latitude) if each else (None, None) for each in known]
        degrees = np.array(pairs, float).reshape(-1, 2)
        placed = ~np.isnan(degrees).any(axis=1)
        if not placed.any():
            return cls(frames.photo_ids[:0], np.empty((0, 2), np.float32))
        degrees = degrees[placed]
        apart = (degrees - degrees[0] + 180) % 360 - 180  # a line may cross the date line
        apart[:, 0] *= np.cos(np.radians(np.median(degrees[:, 1])))
        metres = (apart - np.median(apart, axis=0)) * _METRES_A_DEGREE
        return cls(frames.photo_ids[placed], metres.astype(np.float32))

    def bounds(self, chosen: Bools) -> tuple[list[float], list[float]]:
        """The south-west and north-east corners, which are never one point."""
        some = self.metres[chosen] if chosen.any() else self.metres
        return (some.min(axis=0) - 2).tolist(), (some.max(axis=0) + 2).tolist()

    def near(self, photo_id: int) -> Ints:
        apart = np.linalg.norm(self.metres - self.metres[self.photo_ids == photo_id, None], axis=2)
        return np.compress((apart <= NEARBY_METRES).any(axis=0), self.photo_ids)

    def holding(self, items: Items, rows: Ints) -> Bools:
        """For each place: whether one of these items was taken there."""
        return np.isin(self.photo_ids, items.photo_ids[rows])

    def within(self, west: float, south: float, east: float, north: float) -> Ints:
        """The ids of the photos in a rectangle."""
        inside = (self.metres >= (west, south)) & (self.metres <= (east, north))
        return self.photo_ids[inside.all(axis=1)]
