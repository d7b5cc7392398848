"""A list of items, and the columns that are asked of it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Bools, Ints
from ..errors import counted
from ..imaging.item import Item
from ..imaging.photo import Photo
from ..imaging.scan import natural_key

_ARRAYS = ("hash_numbers", "is_region", "photo_areas", "areas")


def counted_items(count: int, regions: int) -> str:
    return counted(count, "photo" if not regions else "region" if regions == count else "item")


@dataclass(frozen=True, eq=False)
class Items:
    """Items in the order added. `ids` ascend; a position in any column is an item's row."""

    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    entries: tuple[Item, ...] = ()
    photo_ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, row: int) -> Item:
        return self.entries[row]

    @property
    def newest_id(self) -> int:
        return int(self.ids[-1]) if len(self) else 0

    def where(self, keep: Bools) -> Items:
        if keep.all():
            return self
        entries = tuple(self.entries[row] for row in np.flatnonzero(keep).tolist())
        kept = Items(self.ids[keep], entries, self.photo_ids[keep])
        vars(kept).update({name: vars(self)[name][keep] for name in _ARRAYS if name in vars(self)})
        return kept

    def followed_by(self, added: Items) -> Items:
        """Its columns are carried on, so that a batch of an import costs only its own rows."""
        ids, photo_ids = np.append(self.ids, added.ids), np.append(self.photo_ids, added.photo_ids)
        both = Items(ids, self.entries + added.entries, photo_ids)
        for name in vars(self).keys() & {*_ARRAYS, "photos", "hashes"}:
            ours, theirs = vars(self)[name], getattr(added, name)
            vars(both)[name] = np.append(ours, theirs) if name in _ARRAYS else ours + theirs
        return both

    def prepare_for_search(self) -> None:
        """So that the window's thread finds that done."""
        _ = self.name_ranks, self._searchable

    @cached_property
    def frames(self) -> Items:
        return self.where(~self.is_region)

    @cached_property
    def photos(self) -> tuple[Photo, ...]:
        return tuple(each.photo for each in self.entries)

    @cached_property
    def hashes(self) -> list[str]:
        return [each.hash for each in self.entries]

    @cached_property
    def hash_numbers(self) -> Ints:
        return np.array([int(each[-15:], 16) for each in self.hashes], np.int64)

    @cached_property
    def is_region(self) -> Bools:
        return np.array([each.box is not None for each in self.entries], bool)

    @cached_property
    def photo_areas(self) -> Ints:
        return np.array([each.width * each.height for each in self.photos], np.int64)

    @cached_property
    def areas(self) -> Ints:
        areas = self.photo_areas.copy()
        areas[self.is_region] = [each.box.area for each in self.entries if each.box]
        return areas

    @cached_property
    def name_ranks(self) -> Ints:
        keys = [natural_key(each.name) for each in self.entries]
        return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))

    @cached_property
    def short_paths(self) -> list[str]:
        """Without the folders that all share."""
        paths = [photo.path for photo in self.photos]
        shared = os.path.commonprefix(paths).rfind(os.sep)  # noqa: RUF071
        return [path[shared + 1 :] for path in paths]

    @cached_property
    def _searchable(self) -> list[str]:
        return [path.casefold() for path in self.short_paths]

    def matching(self, text: str) -> Bools:
        wanted = text.strip().casefold()
        return np.array([wanted in path for path in self._searchable], bool)

    def counted(self, rows: Ints) -> str:
        """'3 photos', '1 region', or '4 items' for both."""
        return counted_items(len(rows), int(self.is_region[rows].sum()))

    def first(self, ids: Sequence[int], rows: Ints) -> Ints:
        """`rows`, with those that are among `ids` first, and in that order."""
        leading = self.rows_of(np.array(ids, np.int64))
        return np.append(leading[np.isin(leading, rows)], rows[~np.isin(rows, leading)])

    def in_photos(self, rows: Ints, photo_ids: Ints | None) -> Ints:
        return rows if photo_ids is None else rows[np.isin(self.photo_ids[rows], photo_ids)]

    def with_hashes(self, hashes: Iterable[str]) -> list[Item]:
        wanted = set(hashes)
        return [each for each in self.entries if each.hash in wanted]

    def get(self, item_id: int) -> Item | None:
        return self.entries[row] if (row := self.row_of(item_id)) >= 0 else None

    def row_of(self, item_id: int) -> int:
        return int(self.rows_of(np.array([item_id]))[0])

    def rows_of(self, ids: Ints) -> Ints:
        """The row of each id, or -1 where there is no such item."""
        if not len(self):
            return np.full(len(ids), -1)
        rows = np.searchsorted(self.ids, ids).clip(max=len(self) - 1)
        return np.where(self.ids[rows] == ids, rows, -1)
