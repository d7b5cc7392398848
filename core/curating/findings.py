"""What the checks found, and which of it still stands after the curator's edits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..arrays import rows_by
from ..imaging.item import Item
from ..project.curation import Claim, Curation
from ..project.snapshot import UNLABELLED, Remark, Snapshot

SHOWN = 4  # pictures in a row of evidence


class Kind(StrEnum):
    """Stored in the project, with each dismissal."""

    CONFLICT = "conflicts"
    DUPLICATE = "duplicates"
    LABEL = "suspect_labels"
    OUTLIER = "outliers"
    BLURRED = "blurred"
    DARK = "dark"
    TINY = "tiny"


class Side(NamedTuple):
    """A class that an item may be of, who says so, and items to compare it with."""

    class_id: int | None
    source: str
    ids: tuple[int, ...]


class Finding(NamedTuple):
    """About one item or, for duplicates, several with the best first. `sides[0]` is its own."""

    kind: Kind
    ids: tuple[int, ...]
    score: float = 0
    sides: tuple[Side, ...] = ()


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one check saw. `typical` has each class's most typical items."""

    found: Sequence[Finding] = ()
    typical: Mapping[int | None, tuple[int, ...]] = field(default_factory=dict)
    version: str = ""
    unread: int = 0
    missing: frozenset[int] = frozenset()  # among the duplicates


@dataclass(frozen=True, eq=False)
class Findings:
    """Each list has the worst first."""

    curation: Curation = field(default_factory=Curation)
    evidence: Evidence = field(default_factory=Evidence)

    @property
    def snapshot(self) -> Snapshot:
        return self.curation.snapshot

    @cached_property
    def by_kind(self) -> dict[Kind, list[Finding]]:
        found: dict[Kind, list[Finding]] = {kind: [] for kind in Kind}
        for item_id, claims in groupby(self.curation.claims, lambda each: each.item_id):
            if item_id in self._class_ids:
                found[Kind.CONFLICT].append(self._conflict(item_id, list(claims)))
        for each in self.evidence.found:
            if standing := self._standing(each):
                found[each.kind].append(standing)
        return found

    @cached_property
    def plain_duplicates(self) -> list[tuple[int, ...]]:
        """Those of which all but the first can go without a decision or any work being lost."""
        found, busy = self.by_kind[Kind.DUPLICATE], self.region_counts.keys() | self._claimed
        return [f.ids for f in found if not self.labels_differ(f) and not busy & {*f.ids[1:]}]

    @cached_property
    def region_counts(self) -> dict[int, int]:
        """By the id of each photo that has any."""
        items, frames = self.snapshot.items, self.snapshot.frames
        drawn = items.photo_ids[items.is_region & ~self.snapshot.is_proposed]
        photo_ids, counts = np.unique(drawn, return_counts=True)
        ids = frames.ids[np.searchsorted(frames.photo_ids, photo_ids)]
        return dict(zip(ids.tolist(), counts.tolist(), strict=True))

    @cached_property
    def plain_claims(self) -> dict[int, str | None]:
        """The claimed label of each item that has just one."""
        single = (each for each in self.by_kind[Kind.CONFLICT] if len(each.sides) == 2)
        return {each.ids[0]: self.class_name(each.sides[1].class_id) for each in single}

    def item(self, item_id: int) -> Item:
        return self.snapshot.stored[self._stored_rows[item_id]]

    def short_path(self, item_id: int) -> str:
        return self.snapshot.stored.short_paths[self._stored_rows[item_id]]

    def existing(self, ids: Sequence[int]) -> tuple[int, ...]:
        return tuple(each for each in ids if each in self._stored_rows)

    def name_of(self, item_id: int) -> str | None:
        return self.class_name(self._class_ids.get(item_id))

    def class_name(self, class_id: int | None) -> str | None:
        return None if class_id is None else self.snapshot.class_by_id[class_id].name

    def labels_differ(self, finding: Finding) -> bool:
        return len({self._class_ids.get(each) for each in finding.ids} - {None}) > 1

    def hashes(self, finding: Finding) -> list[str]:
        return [self.item(each).hash for each in finding.ids]

    def summary(self, finding: Finding) -> str:
        """In a few words."""
        match finding.kind:
            case Kind.CONFLICT:
                names = (self.class_name(each.class_id) for each in finding.sides)
                return " or ".join(f"“{each}”" for each in names if each)
            case Kind.DUPLICATE:
                same = "identical files" if len({*self.hashes(finding)}) == 1 else "near duplicates"
                return f"{len(finding.ids)} {same}" + ", labelled apart" * self.labels_differ(
                    finding
                )
            case Kind.LABEL:
                own, rival = (self.class_name(each.class_id) for each in finding.sides)
                return f"“{rival}” rather than “{own}”?"
            case Kind.OUTLIER:
                name = self.name_of(finding.ids[0])
                return f"Unlike the rest of “{name}”" if name else "Unlike the other photos"
            case Kind.TINY:
                item = self.item(finding.ids[0])
                return f"Only {item.extent.width} × {item.extent.height} pixels"
        what = "sharp" if finding.kind == Kind.BLURRED else "bright"
        return f"{finding.score:.0%} less {what} than usual"

    @property
    def count(self) -> int:
        return sum(map(len, self.by_kind.values()))

    def _standing(self, finding: Finding) -> Finding | None:
        ids = self.existing(finding.ids)
        if all((finding.kind, self.item(each).hash) in self.curation.dismissed for each in ids):
            return None
        if finding.kind == Kind.DUPLICATE:
            return finding._replace(ids=tuple(sorted(ids, key=self._worth))) if ids[1:] else None
        if ids[0] not in self._class_ids:
            return None
        own = self._class_ids[ids[0]]
        is_same = not finding.sides or own == finding.sides[0].class_id
        if not finding.sides[1:]:
            side = Side(own, "", self._typical(own, ids[0]))
            return finding._replace(sides=(side,)) if is_same else None
        return (
            finding if is_same and finding.sides[1].class_id in self.snapshot.class_by_id else None
        )

    def _conflict(self, item_id: int, claims: list[Claim]) -> Finding:
        said = [(self._class_ids[item_id], ""), *((each.class_id, each.source) for each in claims)]
        sides = (Side(c, source, self._typical(c, item_id) if c else ()) for c, source in said)
        return Finding(Kind.CONFLICT, (item_id,), 1, tuple(sides))

    def _typical(self, class_id: int | None, besides: int) -> tuple[int, ...]:
        ids = (*self.evidence.typical.get(class_id, ()), *self._firsts.get(class_id, ()))
        kept = (e for e in ids if e != besides and self._class_ids.get(e, -1) == class_id)
        return tuple(dict.fromkeys(kept))[:SHOWN]

    def _worth(self, item_id: int) -> tuple[int, ...]:
        """Least for the one to keep: that with the most work in it, then the most pixels."""
        photo = self.item(item_id).photo
        noted = self.snapshot.remarks.get(item_id, Remark()) != Remark()
        work = self.region_counts.get(item_id, 0), noted
        sizes = photo.width * photo.height, photo.bytes
        return (
            item_id in self.evidence.missing,
            item_id in self._lent,  # a class pack's copy
            *(-each for each in (*work, *sizes)),
            len(photo.name),
            item_id,
        )

    @cached_property
    def _lent(self) -> set[int]:
        return set(self.snapshot.lent_ids)

    @cached_property
    def _claimed(self) -> set[int]:
        return {each.item_id for each in self.curation.claims}

    @cached_property
    def _class_ids(self) -> dict[int, int | None]:
        ids = [*(each.id for each in self.snapshot.classes), None]
        labels = self.snapshot.labels.tolist()
        return {i: ids[n] for i, n in zip(self.snapshot.items.ids.tolist(), labels, strict=True)}

    @cached_property
    def _stored_rows(self) -> dict[int, int]:
        return {item_id: row for row, item_id in enumerate(self.snapshot.stored.ids.tolist())}

    @cached_property
    def _firsts(self) -> dict[int | None, list[int]]:
        snapshot, firsts = self.snapshot, dict[int | None, list[int]]()
        for rows in rows_by(snapshot.labels):
            label = snapshot.labels[rows[0]]
            class_id = None if label == UNLABELLED else snapshot.classes[label].id
            firsts[class_id] = snapshot.items.ids[rows[: SHOWN + 1]].tolist()
        return firsts
