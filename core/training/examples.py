"""Which of a project's photos an engine can learn from, and their features."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Ints
from ..classifying import analyse_items, refuse_lost_class, tell_if_disputed, with_reduced_copy
from ..errors import counted
from ..features.backbones import AnyBackbone
from ..features.pipeline import FeatureStore, make_previews
from ..imaging.scan import Skipped
from ..jobs.progress import Progress
from ..likeness.groups import find_groups
from ..predictions import Examples
from ..project.snapshot import Snapshot
from ..project.store import Project


@dataclass(frozen=True, eq=False)
class Material:
    """Each distinct readable example once, in the order of their hashes.

    `items` are rows of the snapshot. `labels` index `classes`, which index the snapshot's.
    """

    project: Project
    snapshot: Snapshot
    items: Ints
    labels: Ints
    classes: Ints
    groups: Ints
    skipped: list[Skipped]

    @classmethod
    def of(cls, project: Project, progress: Progress) -> Material:
        snapshot = project.snapshot()
        wanted = {snapshot.items.hashes[row] for row in snapshot.example_rows}
        usable = sorted(_readable(project, snapshot, wanted, progress))
        positions = {digest: row for row, digest in enumerate(usable)}
        rows = np.array([positions.get(each, -1) for each in snapshot.items.hashes], np.int64)
        examples = Examples.among(rows, snapshot.labels)
        refuse_lost_class(snapshot.labels, examples.classes, snapshot.class_names)
        unread = wanted - positions.keys()
        gone = (each.photo for each in snapshot.items.with_hashes(unread))
        skipped = [Skipped(Path(each.path), each.problem() or "unreadable") for each in gone]
        if skipped:
            progress.notice(f"Left out {counted(len(skipped), 'example')} that cannot be read.")
        tell_if_disputed(rows, snapshot.labels, examples, progress)
        groups = find_groups(project, snapshot, snapshot.example_rows, progress)
        groups = groups[np.searchsorted(snapshot.example_rows, examples.items)]
        return cls(
            project, snapshot, examples.items, examples.labels, examples.classes, groups, skipped
        )

    @property
    def hashes(self) -> list[str]:
        return [self.snapshot.items.hashes[row] for row in self.items]

    @property
    def ids(self) -> Ints:
        return self.snapshot.items.ids[self.items]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.snapshot.classes[each].name for each in self.classes)

    def sample(self, count: int, progress: Progress, unlabelled: bool = False) -> list[str]:
        """Readable photos in hash order, which is a fair draw that labels do not change."""
        hashes, found = self.snapshot.items.hashes, set[str]()
        labelled = {hashes[row] for row in self.snapshot.example_rows}
        queue = sorted(set(hashes) - labelled if unlabelled else set(hashes))
        while queue and len(found) < count:
            some, queue = queue[: count - len(found)], queue[count - len(found) :]
            found |= _readable(self.project, self.snapshot, set(some), progress)
        return sorted(found)

    def analyse(
        self, backbone: AnyBackbone, hashes: Iterable[str], progress: Progress
    ) -> FeatureStore:
        items = self.snapshot.items.with_hashes(hashes)
        return analyse_items(self.project, items, backbone, progress)[0]


def _readable(
    project: Project, snapshot: Snapshot, hashes: set[str], progress: Progress
) -> set[str]:
    """Those with a reduced copy, from which any backbone can get features at need."""
    lacking = hashes - with_reduced_copy(project, hashes)
    make_previews(snapshot.items.with_hashes(lacking), progress)
    return (hashes - lacking) | with_reduced_copy(project, lacking)
