"""A project's contents at one moment. Nothing here changes, so any thread may hold one."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Ints
from ..imaging.photo import Photo
from ..imaging.scan import natural_key

UNLABELLED = -1
DEFAULT_GOAL = 5


class Class(NamedTuple):
    id: int
    name: str
    colour: str
    hotkey: str


@dataclass(frozen=True, eq=False)
class Items:
    """Items in the order added. `ids` ascend; a position in either column is an item's row."""

    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    photos: tuple[Photo, ...] = ()

    def __len__(self) -> int:
        return len(self.photos)

    @cached_property
    def hashes(self) -> list[str]:
        return [photo.hash for photo in self.photos]

    @cached_property
    def hash_numbers(self) -> Ints:
        return np.array([int(each[-15:], 16) for each in self.hashes], np.int64)

    @cached_property
    def name_ranks(self) -> Ints:
        keys = [natural_key(photo.name) for photo in self.photos]
        return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))

    @cached_property
    def _searchable(self) -> list[str]:
        """Paths without the folders that all share, where a search would match everything."""
        paths = [photo.path for photo in self.photos]
        shared = os.path.commonprefix(paths).rfind(os.sep)  # noqa: RUF071
        return [path[shared + 1 :].casefold() for path in paths]

    def matching(self, text: str) -> Bools:
        wanted = text.strip().casefold()
        return np.array([wanted in path for path in self._searchable], bool)

    def photo_of(self, item_id: int) -> Photo | None:
        row = self.rows_of(np.array([item_id]))[0]
        return self.photos[row] if row >= 0 else None

    def rows_of(self, ids: Ints) -> Ints:
        """The row of each id, or -1 where there is no such item."""
        if not len(self):
            return np.full(len(ids), -1)
        rows = np.searchsorted(self.ids, ids).clip(max=len(self) - 1)
        return np.where(self.ids[rows] == ids, rows, -1)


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

    @cached_property
    def example_rows(self) -> Ints:
        return np.flatnonzero(self.labels != UNLABELLED)

    @cached_property
    def counts(self) -> Ints:
        """Examples per class."""
        return np.bincount(self.labels[self.example_rows], minlength=len(self.classes))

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

    def hashes_of(self, class_id: int) -> list[str]:
        return [self.items.hashes[row] for row in np.flatnonzero(self.class_ids == class_id)]

    def step(self, item_id: int, by: int, class_id: int | None) -> int:
        """The item `by` places on, round all items or one class's examples. -1 if there is none."""
        ids = self.items.ids if class_id is None else self.items.ids[self.class_ids == class_id]
        return int(ids[(np.searchsorted(ids, item_id) + by) % len(ids)]) if len(ids) else -1

    def rows_changed_since(self, earlier: "Snapshot") -> Ints:
        """Items that are new, or whose class is another."""
        before = np.append(earlier.class_ids, -2)[earlier.items.rows_of(self.items.ids)]
        return np.flatnonzero(self.class_ids != before)


def _digest(numbers: Ints) -> str:
    return f"{int(numbers.sum()) % 16**10:010x}"  # the sum may wrap, which does no harm
