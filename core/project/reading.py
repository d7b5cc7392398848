"""Rows into snapshots. What is unchanged since the last one is not read again."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Bools, Ints
from ..imaging.item import Box, Item
from ..imaging.photo import Photo
from .items import Items
from .snapshot import UNLABELLED, Regions, Remark, Snapshot

if TYPE_CHECKING:
    from .store import Project

# Of a class's items, the commonest split comes last.
_CLASS_SPLITS = (
    "SELECT class_id, split FROM items WHERE split AND class_id NOT NULL "
    "GROUP BY class_id, split ORDER BY count(*)"
)


class Reader:
    def __init__(self, project: Project, locate: Callable[[str, int], str]) -> None:
        """`locate` gives a photo's path from its stored path and its size."""
        self._project, self._locate = project, locate
        self._stored = self._classified = self._classified_from = Items()

    def forget_items(self) -> None:
        """After any change but the adding of items."""
        self._stored = Items()

    def snapshot(self) -> Snapshot:
        project = self._project
        if added := self.select_items("items.id > ?", self._stored.newest_id):
            self._stored = self._stored.followed_by(added)
        classes, rule, history = project.classes(), project.split_rule(), project.history
        labels = np.full(len(self._stored), UNLABELLED)
        rows, class_ids = self._column("class_id")
        labels[rows] = np.searchsorted([each.id for each in classes], class_ids)
        regions = Regions(self._stored, np.zeros_like(labels))
        rows, states = self._column("state")
        regions.states[rows] = states
        remarked = project.query(
            "SELECT id, severity, note, asset FROM items "
            "WHERE severity OR note != '' OR asset != ''"
        )
        remarks = {row[0]: Remark(*row[1:]) for row in remarked}
        kept = regions.classified(labels, remarks)
        return Snapshot(
            classes,
            self._kept_items(kept),
            labels[kept],
            project.goal(),
            history.done[-1].title if history.done else "",
            history.undone[-1].title if history.undone else "",
            history.just_undid,
            regions,
            remarks,
            rule,
            {r[0]: r[1] for r in project.query(_CLASS_SPLITS)} if rule.by == "class" else {},
            tuple(row[0] for row in project.query("SELECT id FROM items WHERE lent")),
        )

    def select_items(self, condition: str, value: int) -> Items:
        rows = self._project.query(
            "SELECT items.id, photo_id, path, hash, bytes, width, height, modified, "
            "region_hash, x0, y0, x1, y1 FROM items "
            f"JOIN photos ON photos.id = photo_id WHERE {condition} ORDER BY items.id",
            value,
        )
        entries = []
        photos: dict[int, Photo] = {}
        for row in rows:
            if (photo := photos.get(row[1])) is None:
                photo = photos[row[1]] = Photo(self._locate(os.fsdecode(row[2]), row[4]), *row[3:8])
            entries.append(Item(photo, Box(*row[9:]) if row[8] else None, row[8] or photo.hash))
        ids, photo_ids = np.array([row[:2] for row in rows], np.int64).reshape(-1, 2).T.copy()
        return Items(ids, tuple(entries), photo_ids)

    def _column(self, name: str) -> tuple[Ints, Ints]:
        """The rows where it is set, and its values there."""
        pairs = self._project.query(f"SELECT id, {name} FROM items WHERE {name}")
        ids, values = np.array(pairs, np.int64).reshape(-1, 2).T
        return self._stored.rows_of(ids), values

    def _kept_items(self, kept: Bools) -> Items:
        """The same object while they are unchanged, which is how others know that."""
        stored = self._stored
        if self._classified_from is not stored or not np.array_equal(
            self._classified.ids, stored.ids[kept]
        ):
            self._classified_from, self._classified = stored, stored.where(kept)
        return self._classified
