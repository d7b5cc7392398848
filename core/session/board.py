"""The latest labels joined with the latest predictions, and the questions a window asks of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..assist.review import Review
from ..fitting import Fit, Judged
from ..predictions import Prediction, Status, Verdicts, prediction_rows
from ..project.captures import Captures
from ..project.runs import Run
from ..project.snapshot import UNLABELLED, Class, Snapshot
from ..training.running import is_stale

_FAR_LARGER, _LARGE_PIXELS = 16, 8_000_000


class Order(Enum):
    ADDED = "As added"
    NAME = "File name"
    CLASS = "Class"
    STATUS = "Status"
    LEAST_SURE = "Least sure first"
    MOST_SURE = "Most sure first"


@dataclass(frozen=True)
class View:
    """Which items to show, and in what order. `only` lists item ids, in order if `ranked`."""

    status: Status | None = None
    class_id: int | None = None
    confidence: tuple[float, float] | None = None
    text: str = ""
    only: tuple[int, ...] | None = None
    order: Order = Order.ADDED
    ranked: bool = False


@dataclass(frozen=True, eq=False)
class Board:
    """A label shows as soon as it is committed, so `fit` may be an edit behind `snapshot`."""

    snapshot: Snapshot = field(default_factory=Snapshot)
    fit: Fit | None = None
    missing: frozenset[int] = frozenset()
    runs: tuple[Run, ...] = ()
    active_id: int = 0
    captures: Captures = field(default_factory=dict)
    too_alike: frozenset[int] = frozenset()  # class ids

    @property
    def active_run(self) -> Run | None:
        """The run whose model predicts; None while the Instant engine does."""
        return next((run for run in self.runs if run.id == self.active_id), None)

    @property
    def is_stale(self) -> bool:
        return (run := self.active_run) is not None and is_stale(run, self.snapshot)

    @cached_property
    def verdicts(self) -> Verdicts:
        if self.fit is None:
            return Verdicts.pending(len(self.snapshot.items))
        earlier = self.fit.snapshot
        if earlier is self.snapshot:
            return self.fit.verdicts
        index = {each.id: number for number, each in enumerate(self.snapshot.classes)}
        classes = np.array([index.get(each.id, -1) for each in earlier.classes], np.int64)
        return self.fit.verdicts.arranged(earlier.items.rows_of(self.snapshot.items.ids), classes)

    @property
    def is_current(self) -> bool:
        return self.fit is not None and self.fit.snapshot is self.snapshot

    @cached_property
    def review(self) -> Review:
        return Review(Judged(self.snapshot, self.verdicts))

    @property
    def status(self) -> Ints:
        return self.review.judged.status

    @property
    def shown_class(self) -> Ints:
        return self.review.judged.shown_class

    @property
    def confidence(self) -> Floats:
        return self.review.judged.confidence

    @cached_property
    def missing_count(self) -> int:
        return int((self.snapshot.frames.rows_of(np.array([*self.missing], np.int64)) >= 0).sum())

    @cached_property
    def too_wide(self) -> Bools:
        """Also unknown photos that are far larger than the examples, which are then close-ups."""
        snapshot, unknown = self.snapshot, self.status == Status.UNKNOWN
        if not (len(snapshot.example_rows) and unknown.any()):
            return snapshot.too_wide
        if self.active_run and self.active_run.is_pack:
            return snapshot.too_wide
        areas = snapshot.items.areas
        large = areas > _FAR_LARGER * np.median(areas[snapshot.example_rows])
        return np.asarray(snapshot.too_wide | (unknown & large & ~snapshot.items.is_region))

    def hides_small_parts(self, row: int) -> bool:
        """A large photo, while nobody has said whether such photos get a class or hold parts."""
        item, fresh = self.snapshot.items[row], not len(self.snapshot.example_rows)
        return fresh and not item.box and item.extent.area >= _LARGE_PIXELS

    def class_to_explain(self, row: int) -> str | None:
        """Its label if the model knows that class, else the best one."""
        known = self.fit.model.classes if self.fit and self.fit.model else ()
        wanted = (self.snapshot.labels[row], self.verdicts.top[row, 0])
        names = (self.snapshot.classes[each].name for each in wanted if each >= 0)
        return next((each for each in names if each in known and len(known) > 1), None)

    @property
    def classes_with_examples(self) -> int:
        return int(np.count_nonzero(self.snapshot.counts))

    def select(self, view: View, pinned_id: int = -1) -> tuple[Ints, list[int]]:
        """The rows to show, and how many of each status pass the view's other filters.

        A pinned item stays while it is unlabelled, so that a new prediction cannot swap the photo
        that the user is about to label.
        """
        items = self.snapshot.items
        keep = np.ones(len(items), bool)
        if view.class_id is not None:
            ids = np.array([*(each.id for each in self.snapshot.classes), -1])
            keep &= ids[self.shown_class] == view.class_id
        if view.confidence:
            low, high = view.confidence
            predicted = (self.status != Status.CONFIRMED) & (self.status != Status.PENDING)
            keep &= predicted & (self.confidence >= low) & (self.confidence < high)
        if view.only is not None:
            keep &= np.isin(items.ids, view.only)
        if view.text.strip():
            keep &= items.matching(view.text)
        counts = np.bincount(self.status[keep], minlength=len(Status)).tolist()
        if view.status is not None:
            keep &= self.status == view.status
        keep |= (items.ids == pinned_id) & (self.status != Status.CONFIRMED)
        rows = np.flatnonzero(keep)
        if view.ranked:
            return items.first(view.only or (), rows), counts
        keys = [key[rows] for key in reversed(self._sort_keys(view.order))]
        return (rows[np.lexsort(keys)] if keys else rows), counts

    def guesses(self, row: int) -> list[tuple[int, float]]:
        """The likeliest classes and their chances, best first."""
        pairs = zip(
            self.verdicts.top[row].tolist(), self.verdicts.chances[row].tolist(), strict=True
        )
        return [(index, chance) for index, chance in pairs if index >= 0]

    def accepted(self, rows: Ints) -> dict[int, str | None]:
        """The labels that accepting gives. Unknown items get none, and labels stay as they are."""
        rows = self._acceptable(rows)
        names = [*self.snapshot.class_names, self.snapshot.region_class]
        ids = self.snapshot.items.ids[rows].tolist()
        return {i: names[c] for i, c in zip(ids, self.shown_class[rows].tolist(), strict=True)}

    def count_acceptable(self, rows: Ints) -> int:
        return len(self._acceptable(rows))

    def proposals_among(self, rows: Ints) -> list[int]:
        ids: list[int] = self.snapshot.items.ids[rows[self.snapshot.is_proposed[rows]]].tolist()
        return ids

    def count_unknown(self, rows: Ints) -> int:
        return int((self.status[rows] == Status.UNKNOWN).sum())

    def examples_of(self, class_index: int, most: int) -> list[int]:
        rows = self.snapshot.example_rows
        found: list[int] = rows[self.snapshot.labels[rows] == class_index][:most].tolist()
        return found

    def nearest_examples(self, row: int, most: int) -> list[int]:
        fit, items = self.fit, self.snapshot.items
        position = fit.pool.positions.get(items[row].hash) if fit else None
        if fit is None or position is None or not len(fit.examples.rows):
            return []
        direction = fit.pool.directions(np.array([position]))[0]
        # Not `@`: the window calls this, and would queue behind a refit for the BLAS threads.
        similarity = np.einsum("ij,j->i", fit.example_directions, direction)
        best = np.argsort(-similarity)[: most + 2]
        rows = items.rows_of(fit.snapshot.items.ids[fit.examples.items[best]]).tolist()
        labels = self.snapshot.labels
        return [r for r in rows if r not in (row, -1) and labels[r] != UNLABELLED][:most]

    def predictions(self, engine: str) -> list[Prediction]:
        snapshot = self.snapshot
        return prediction_rows(
            snapshot.items.entries,
            snapshot.label_names,
            self.verdicts,
            snapshot.class_names,
            engine,
        )

    def _acceptable(self, rows: Ints) -> Ints:
        """With only one class, a region needs no prediction."""
        acceptable = np.isin(self.status[rows], (Status.CONFIDENT, Status.UNSURE))
        if len(self.snapshot.classes) == 1 and self.snapshot.region_class:
            acceptable |= (self.snapshot.items.is_region & (self.status == Status.PENDING))[rows]
        return rows[acceptable]

    def _sort_keys(self, order: Order) -> list[Ints | Floats]:
        # Under either confidence order, what still needs a decision comes first.
        decided = np.isin(self.status, (Status.CONFIRMED, Status.PENDING)).astype(np.int64)
        sureness = np.where(self.status == Status.UNKNOWN, np.float32(0), self.confidence)
        match order:
            case Order.ADDED:
                return [self.snapshot.is_lent.astype(np.int64)] if self.snapshot.lent_ids else []
            case Order.NAME:
                return [self.snapshot.items.name_ranks]
            case Order.CLASS:
                return [self.shown_class % (len(self.snapshot.classes) + 1), -sureness]
            case Order.STATUS:
                return [self.status, -sureness]
            case Order.LEAST_SURE:
                return [decided, sureness]
            case Order.MOST_SURE:
                return [decided, -sureness]


def matching_classes(classes: Iterable[Class], text: str) -> list[Class]:
    """Classes whose name holds every typed word: an exact name first, then those it begins."""
    words = text.casefold().split()
    typed = " ".join(words)
    found = [each for each in classes if all(word in each.name.casefold() for word in words)]
    return sorted(
        found, key=lambda c: (c.name.casefold() != typed, not c.name.casefold().startswith(typed))
    )
