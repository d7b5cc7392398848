"""A project frame by frame: what each holds, and which proposal comes next."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from ..arrays import Ints
from ..project.snapshot import Snapshot


class Holding(Enum):
    ANY = "All photos"
    PROPOSALS = "With proposals"
    BOXES = "With boxes"
    NOTHING = "Without regions"


@dataclass(frozen=True, eq=False)
class Frames:
    """Its rows are those of `snapshot.frames`."""

    snapshot: Snapshot

    @cached_property
    def proposals(self) -> Ints:
        return self._count(self.snapshot.items.photo_ids[self.snapshot.is_proposed])

    @cached_property
    def boxes(self) -> Ints:
        items = self.snapshot.items
        return self._count(items.photo_ids[items.is_region & ~self.snapshot.is_proposed])

    @property
    def boxed_count(self) -> int:
        return int(np.count_nonzero(self.boxes))

    def select(self, holding: Holding, pinned_id: int) -> Ints:
        keep = {
            Holding.ANY: self.boxes >= 0,
            Holding.PROPOSALS: self.proposals > 0,
            Holding.BOXES: self.boxes > 0,
            Holding.NOTHING: self.boxes + self.proposals == 0,
        }[holding]
        return np.flatnonzero(keep | (self.snapshot.frames.ids == pinned_id))

    def next_proposal(self, frame_id: int, decided: set[int]) -> int | None:
        """The row of the first that is still open, in this frame or else a later one."""
        items, frames = self.snapshot.items, self.snapshot.frames
        rows = np.flatnonzero(self.snapshot.is_proposed & ~np.isin(items.ids, list(decided)))
        if not len(rows):
            return None
        here = frames.photo_ids[frames.row_of(frame_id)]
        return int(rows[((items.photo_ids[rows] - here) % (frames.photo_ids[-1] + 1)).argmin()])

    def _count(self, photo_ids: Ints) -> Ints:
        every = self.snapshot.frames.photo_ids
        return np.bincount(np.searchsorted(every, photo_ids), minlength=len(every))
