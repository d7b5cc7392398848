"""A project's items joined with what the chosen model makes of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Floats, Ints
from .chosen import Chosen
from .engines.contract import Head, Model
from .engines.pool import Pool
from .errors import GridlensError
from .predictions import Examples, Status, Verdicts
from .project.snapshot import UNLABELLED, Snapshot


@dataclass(frozen=True, eq=False)
class Judged:
    """Labels, and a verdict on every item."""

    snapshot: Snapshot
    verdicts: Verdicts

    def without_lent(self) -> Judged:
        rows, classes = (
            np.flatnonzero(~self.snapshot.is_lent),
            np.arange(len(self.snapshot.classes)),
        )
        return Judged(self.snapshot.without_lent(), self.verdicts.arranged(rows, classes))

    @cached_property
    def status(self) -> Ints:
        return np.where(self.snapshot.labels == UNLABELLED, self.verdicts.status, Status.CONFIRMED)

    @cached_property
    def shown_class(self) -> Ints:
        """The label, else the best class; -1 for an unknown item, which belongs under no class."""
        guess = np.where(self.status == Status.UNKNOWN, -1, self.verdicts.top[:, 0])
        return np.where(self.status == Status.CONFIRMED, self.snapshot.labels, guess)

    @cached_property
    def confidence(self) -> Floats:
        return np.where(self.status == Status.CONFIRMED, np.float32(1), self.verdicts.chances[:, 0])


@dataclass(frozen=True, eq=False)
class Fit:
    """The verdicts on one snapshot's items. `rows` gives each item's row in the pool.

    `head` is None while there are too few classes. `classes` are the snapshot's, by its columns.
    """

    snapshot: Snapshot
    pool: Pool
    rows: Ints
    examples: Examples
    verdicts: Verdicts
    chosen: Chosen
    head: Head | None = None
    classes: tuple[int, ...] = ()

    @classmethod
    def of(cls, chosen: Chosen, snapshot: Snapshot, pool: Pool, rows: Ints) -> Fit:
        examples = Examples.among(rows, snapshot.labels)
        try:
            head, classes = chosen.fit(snapshot, pool, examples)
        except GridlensError:
            return cls(snapshot, pool, rows, examples, Verdicts.pending(len(rows)), chosen)
        verdicts = Verdicts.of(head, pool.codes, snapshot.is_defect[classes])
        verdicts = verdicts.arranged(rows, classes).doubting(snapshot.too_wide)
        return cls(snapshot, pool, rows, examples, verdicts, chosen, head, tuple(classes.tolist()))

    def holds_for(self, later: Snapshot) -> bool:
        """As it does after a note, a new name or a split."""
        now = self.snapshot
        kinds = [[(each.id, each.severity > 0) for each in s.classes] for s in (now, later)]
        same_labels = later.items is now.items and np.array_equal(later.labels, now.labels)
        return same_labels and kinds[0] == kinds[1]

    @property
    def model(self) -> Model | None:
        names = tuple(self.snapshot.classes[each].name for each in self.classes)
        return Model(self.chosen.engine, self.pool.space, self.head, names) if self.head else None

    @cached_property
    def example_directions(self) -> Floats:
        return self.pool.directions(self.examples.rows)

    def directions(self, items: Ints) -> Floats:
        """Of these rows of the snapshot, which must have features."""
        return self.pool.directions(self.rows[items])
