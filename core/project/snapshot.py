"""A project's contents at one moment. Nothing here changes, so any thread may hold one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Ints
from .items import Items

UNLABELLED = -1
DEFAULT_GOAL, MAX_GOAL = 5, 10_000
SEVERITIES = ("", "low", "medium", "high", "critical")
_SMALL_SHARE = 1 / 4  # of a frame's area


class Class(NamedTuple):
    """A class with a `severity`, which indexes `SEVERITIES`, is a defect.

    Without a `target`, it aims at the project's goal.
    """

    id: int
    name: str
    colour: str
    hotkey: str
    severity: int = 0
    description: str = ""
    target: int = 0


class Remark(NamedTuple):
    """What a reviewer adds to an item. Without a `severity` it has its class's."""

    severity: int = 0
    note: str = ""
    asset: str = ""


class Split(IntEnum):
    """Stored in the project. In a split by class, these are base, validation and novel."""

    NONE = 0
    TRAIN = 1
    VALIDATION = 2
    TEST = 3


class SplitRule(NamedTuple):
    """`by` is 'item' or 'class'. Shares are in percent. `together` is '', 'folder' or 'asset'."""

    by: str = "item"
    seed: int = 0
    validation: int = 15
    test: int = 15
    together: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        """Of each `Split`."""
        return ("", "base", "val", "novel") if self.by == "class" else ("", "train", "val", "test")


class State(IntEnum):
    """How a region came about. Stored in the project."""

    DRAWN = 0
    PROPOSED = 1
    ACCEPTED = 2
    REJECTED = 3


@dataclass(frozen=True, eq=False)
class Regions:
    """Every stored item, with those that get no class: boxed frames and rejected proposals."""

    items: Items = field(default_factory=Items)
    states: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def in_state(self, *states: State) -> Bools:
        return self.items.is_region & np.isin(self.states, states)

    def classified(self, labels: Ints, remarks: Mapping[int, Remark]) -> Bools:
        """A frame with regions gets a class only if it has a label, a severity or a note."""
        items, standing = self.items, self.states != State.REJECTED
        boxed = np.isin(items.photo_ids, items.photo_ids[items.is_region & standing])
        noted = np.isin(items.ids, [i for i, each in remarks.items() if each.severity or each.note])
        kept: Bools = np.where(items.is_region, standing, ~boxed | noted | (labels != UNLABELLED))
        return kept

    def frames_with(self, *states: State) -> Bools:
        """For each frame: whether it has a region in one of these states."""
        return np.isin(self.items.frames.photo_ids, self.items.photo_ids[self.in_state(*states)])


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`labels` holds, for each item, an index into `classes` or `UNLABELLED`."""

    classes: tuple[Class, ...] = ()
    items: Items = field(default_factory=Items)
    labels: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    goal: int = DEFAULT_GOAL
    undo_title: str = ""
    redo_title: str = ""
    just_undid: bool = False
    regions: Regions = field(default_factory=Regions)
    remarks: Mapping[int, Remark] = field(default_factory=dict)
    split_rule: SplitRule = field(default_factory=SplitRule)
    class_splits: Mapping[int, int] = field(default_factory=dict)  # by id, in a split by class
    lent_ids: tuple[int, ...] = ()

    @property
    def stored(self) -> Items:
        return self.regions.items

    @property
    def frames(self) -> Items:
        """Each photo once, as a whole."""
        return self.stored.frames

    @cached_property
    def is_proposed(self) -> Bools:
        return np.isin(self.items.ids, self.stored.ids[self.regions.states == State.PROPOSED])

    @cached_property
    def is_lent(self) -> Bools:
        """The examples that came in a class pack."""
        return np.isin(self.items.ids, self.lent_ids)

    def without_lent(self) -> Snapshot:
        own, stored = ~self.is_lent, ~np.isin(self.stored.ids, self.lent_ids)
        regions = Regions(self.stored.where(stored), self.regions.states[stored])
        return replace(self, items=self.items.where(own), labels=self.labels[own], regions=regions)

    @cached_property
    def too_wide(self) -> Bools:
        open_wholes = ~self.items.is_region & (self.labels == UNLABELLED)
        return self.too_wide_among(self.items.photo_areas * open_wholes)

    def too_wide_among(self, areas: Ints) -> Bools:
        """Photos of a size in which the typical example is a small part."""
        items, rows = self.items, self.example_rows
        sizes, parts = items.photo_areas[rows], items.areas[rows]
        boxed = np.intersect1d(sizes[items.is_region[rows]], areas)
        return np.isin(areas, [s for s in boxed if np.median(parts[sizes == s]) < _SMALL_SHARE * s])

    @cached_property
    def is_defect(self) -> Bools:
        """For each class."""
        return np.array([each.severity > 0 for each in self.classes], bool)

    @cached_property
    def region_class(self) -> str | None:
        """The class of all labelled regions, if they have just one."""
        found = np.unique(self.labels[self.items.is_region & (self.labels != UNLABELLED)])
        return self.classes[found[0]].name if len(found) == 1 else None

    def class_with_key(self, hotkey: str) -> Class | None:
        return next((each for each in self.classes if each.hotkey == hotkey), None)

    def label_of(self, item_id: int) -> int:
        return int(self.labels[row]) if (row := self.items.row_of(item_id)) >= 0 else UNLABELLED

    def remark(self, row: int) -> Remark:
        """A region without an asset has its frame's."""
        own = self.remarks.get(int(self.items.ids[row]), Remark())
        if own.asset or not self.items.is_region[row]:
            return own
        return own._replace(asset=self.remarks.get(self.frame_id(row), Remark()).asset)

    def frame_id(self, row: int) -> int:
        frames = self.frames
        return int(frames.ids[np.searchsorted(frames.photo_ids, self.items.photo_ids[row])])

    def rows_in(self, frame_id: int) -> Ints:
        """The rows of a frame's regions."""
        row = self.frames.row_of(frame_id)
        same = self.items.photo_ids == (self.frames.photo_ids[row] if row >= 0 else -1)
        return np.flatnonzero(same & self.items.is_region)

    @cached_property
    def example_rows(self) -> Ints:
        return np.flatnonzero(self.labels != UNLABELLED)

    @cached_property
    def counts(self) -> Ints:
        """Examples per class."""
        return np.bincount(self.labels[self.example_rows], minlength=len(self.classes))

    @cached_property
    def targets(self) -> Ints:
        return np.array([each.target or self.goal for each in self.classes], np.int64)

    @cached_property
    def class_by_id(self) -> dict[int, Class]:
        return {each.id: each for each in self.classes}

    @cached_property
    def class_ids(self) -> Ints:
        """Each item's class id, or -1."""
        return np.array([*(each.id for each in self.classes), -1])[self.labels]

    @cached_property
    def label_version(self) -> str:
        """Changes when any photo's class does, but not when a class is only renamed."""
        rows = self.example_rows
        return _digest(self.items.hash_numbers[rows] * (2 * self.class_ids[rows] + 1))

    @property
    def data_version(self) -> str:
        """Names the photos and their labels, whatever their order and place."""
        return f"{_digest(self.items.hash_numbers)}-{self.label_version}"

    @property
    def class_names(self) -> list[str]:
        return [each.name for each in self.classes]

    @property
    def label_names(self) -> list[str | None]:
        names = [*self.class_names, None]
        return [names[label] for label in self.labels.tolist()]

    def commonest_class(self, rows: Ints) -> tuple[Class | None, Ints]:
        """Among these items' labels, with those of them that have it."""
        if not len(rows := rows[self.labels[rows] != UNLABELLED]):
            return None, rows
        label = int(np.bincount(self.labels[rows]).argmax())
        return self.classes[label], rows[self.labels[rows] == label]

    def hashes_of(self, class_id: int) -> list[str]:
        return [self.items.hashes[row] for row in np.flatnonzero(self.class_ids == class_id)]

    def step(self, item_id: int, by: int, class_id: int | None) -> int:
        """The item `by` places on, round all items or one class's examples. -1 if there is none."""
        ids = self.items.ids if class_id is None else self.items.ids[self.class_ids == class_id]
        return int(ids[(np.searchsorted(ids, item_id) + by) % len(ids)]) if len(ids) else -1

    def rows_changed_since(self, earlier: Snapshot) -> Ints:
        """Items that are new, or whose class is another."""
        before = np.append(earlier.class_ids, -2)[earlier.items.rows_of(self.items.ids)]
        return np.flatnonzero(self.class_ids != before)

    def regions_changed_since(self, earlier: Snapshot) -> Ints:
        """Also those that were moved, or are proposals again."""
        rows, items = earlier.items.rows_of(self.items.ids), self.items
        moved = np.append(earlier.items.hash_numbers, 0)[rows] != items.hash_numbers
        changed = moved | (np.append(earlier.is_proposed, False)[rows] != self.is_proposed)
        changed[self.rows_changed_since(earlier)] = True
        return np.flatnonzero(changed & items.is_region)


def _digest(numbers: Ints) -> str:
    return f"{int(numbers.sum()) % 16**10:010x}"  # the sum may wrap, which does no harm
