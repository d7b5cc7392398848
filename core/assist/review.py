"""The order in which items are reviewed, and which of them are findings."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..arrays import Bools, Ints
from ..fitting import Judged
from ..predictions import Status

_SUSPECT_FROM = 0.5


class Concern(IntEnum):
    DEFECT = 0
    UNKNOWN = 1  # also without a prediction
    UNSURE = 2
    HEALTHY = 3
    DECIDED = 4


@dataclass(frozen=True, eq=False)
class Review:
    judged: Judged

    @cached_property
    def concerns(self) -> Ints:
        status, chance = self.judged.status, self.judged.verdicts.defect
        tiers = {
            Concern.DECIDED: status == Status.CONFIRMED,
            Concern.UNKNOWN: (status == Status.UNKNOWN) | (status == Status.PENDING),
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
        """Defects, confirmed or suspected, and whatever a person gave a severity or a note."""
        remarks = self.judged.snapshot.remarks
        noted = self._by_row({i: bool(each.note) for i, each in remarks.items()}) > 0
        return np.asarray((self.severities > 0) | noted | (self.concerns == Concern.DEFECT))

    @cached_property
    def queue(self) -> Ints:
        """Rows that want a decision: by concern, then by the chance of any defect."""
        rows = np.flatnonzero(self.concerns != Concern.DECIDED)
        return rows[np.lexsort((-self.judged.verdicts.defect[rows], self.concerns[rows]))]

    @cached_property
    def findings(self) -> Ints:
        return self.worst_first(np.flatnonzero(self.is_finding))

    def healthy_among(self, rows: Ints) -> Ints:
        """Those that may be confirmed unseen. One with a severity or a note may not."""
        return np.compress(((self.concerns == Concern.HEALTHY) & ~self.is_finding)[rows], rows)

    def worst_first(self, rows: Ints) -> Ints:
        unconfirmed = self.judged.status[rows] != Status.CONFIRMED
        keys = -self.judged.confidence[rows], unconfirmed, -self.severities[rows]
        return rows[np.lexsort((*keys, ~self.is_finding[rows]))]

    def _by_row(self, values: dict[int, int]) -> Ints:
        items = self.judged.snapshot.items
        column = np.zeros(len(items) + 1, np.int64)  # the last takes those that are no item
        column[items.rows_of(np.array(list(values), np.int64))] = list(values.values())
        return column[:-1]
