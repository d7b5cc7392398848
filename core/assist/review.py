"""The order in which items are reviewed, and which of them are findings."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..arrays import Bools, Ints
from ..fitting import Judged
from ..predictions import Status
from ..project.snapshot import SEVERITIES

_SUSPECT_FROM = 0.5


class Concern(IntEnum):
    DEFECT = 0
    UNKNOWN = 1
    PENDING = 2
    UNSURE = 3
    HEALTHY = 4
    DECIDED = 5


@dataclass(frozen=True, eq=False)
class Review:
    judged: Judged

    @cached_property
    def concerns(self) -> Ints:
        status, chance = self.judged.status, self.judged.verdicts.defect
        tiers = {
            Concern.DECIDED: status == Status.CONFIRMED,
            Concern.UNKNOWN: status == Status.UNKNOWN,
            Concern.PENDING: status == Status.PENDING,
            Concern.DEFECT: (self.class_severities > 0) | (chance >= _SUSPECT_FROM),
            # Until some class is a defect, nothing is known to be healthy.
            Concern.UNSURE: (status == Status.UNSURE) | ~self.judged.snapshot.is_defect.any(),
        }
        return np.select(list(tiers.values()), list(tiers), Concern.HEALTHY)

    def counts_among(self, rows: Ints) -> list[int]:
        """Of each concern."""
        counts: list[int] = np.bincount(self.concerns[rows], minlength=len(Concern)).tolist()
        return counts

    @cached_property
    def class_severities(self) -> Ints:
        usual = [*(each.severity for each in self.judged.snapshot.classes), 0]
        return np.array(usual)[self.judged.shown_class]

    @cached_property
    def severities(self) -> Ints:
        """The item's own, else its class's."""
        own = self._by_row({i: each.severity for i, each in self.judged.snapshot.remarks.items()})
        return np.where(own > 0, own, self.class_severities)

    @cached_property
    def is_finding(self) -> Bools:
        """Defects, confirmed or suspected, and whatever a person gave a severity."""
        found = (self.severities > 0) | (self.concerns == Concern.DEFECT)
        return np.asarray(found & ~self.judged.snapshot.is_lent)

    @cached_property
    def is_remarked(self) -> Bools:
        remarks = self.judged.snapshot.remarks
        return self._by_row({i: bool(r.note or r.severity) for i, r in remarks.items()}) > 0

    @cached_property
    def queue(self) -> Ints:
        """Rows that want a decision: by concern, then by the chance of any defect."""
        rows = np.flatnonzero(self.concerns != Concern.DECIDED)
        return rows[np.lexsort((-self.judged.verdicts.defect[rows], self.concerns[rows]))]

    @cached_property
    def findings(self) -> Ints:
        return self.worst_first(np.flatnonzero(self.is_finding))

    def next_severity(self, row: int) -> int:
        """One more than it has now, then round again. 0 stands for its class's."""
        usual, now = int(self.class_severities[row]), int(self.severities[row])
        following = now + 1 if now + 1 < len(SEVERITIES) else min(usual, 1)
        return 0 if following == usual else following

    def healthy_among(self, rows: Ints) -> Ints:
        """Those that may be confirmed unseen. One with a severity or a note may not."""
        return np.compress(((self.concerns == Concern.HEALTHY) & ~self.is_remarked)[rows], rows)

    def worst_first(self, rows: Ints) -> Ints:
        unconfirmed = self.judged.status[rows] != Status.CONFIRMED
        keys = -self.judged.confidence[rows], unconfirmed, -self.severities[rows]
        return rows[np.lexsort((*keys, ~self.is_finding[rows]))]

    def _by_row(self, values: dict[int, int]) -> Ints:
        items = self.judged.snapshot.items
        column = np.zeros(len(items) + 1, np.int64)  # the last takes those that are no item
        column[items.rows_of(np.array(list(values), np.int64))] = list(values.values())
        return column[:-1]
