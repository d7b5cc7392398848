"""What makes a project's predictions: an engine that refits on every edit, or a run's model."""

from dataclasses import dataclass, field

import numpy as np

from .arrays import Bools, Floats, Ints
from .engines.contract import Arrays, Engine, Head, Model, Scores
from .engines.pool import Pool
from .errors import GridlensError
from .predictions import Examples
from .project.snapshot import UNLABELLED, Snapshot


def _none() -> Ints:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Chosen:
    """`head` is there if training fixed it, with a column for each of `class_ids`.

    `seen` are the examples that training used, as hash numbers, and `seen_as` their class ids.
    """

    engine: Engine
    run_id: int = 0
    head: Head | None = None
    class_ids: Ints = field(default_factory=_none)
    seen: Ints = field(default_factory=_none)
    seen_as: Ints = field(default_factory=_none)

    def has_seen(self, snapshot: Snapshot) -> Bools:
        """The items that cannot test this model."""
        return np.isin(snapshot.items.hash_numbers, self.seen)

    def fit(self, snapshot: Snapshot, pool: Pool, examples: Examples) -> tuple[Head, Ints]:
        """A head, and the snapshot's class for each of its columns."""
        return self.trained_head(snapshot) or (examples.fit(pool), examples.classes)

    def trained_head(self, snapshot: Snapshot) -> tuple[Head, Ints] | None:
        """It follows the renames, merges and deletions since it was trained."""
        if self.head is None:
            return None
        now = self.heirs(snapshot)
        classes = np.unique(now[now != UNLABELLED])
        if not len(classes):
            raise GridlensError(
                f"None of the classes of run {self.run_id} is left. Choose another model."
            )
        if len(classes) == len(now):
            return self.head, now
        return _Regrouped(self.head, (now[:, None] == classes).astype(np.float32)), classes

    def heirs(self, snapshot: Snapshot) -> Ints:
        """For each column of the head, the snapshot's class that it now stands for, if any."""
        index = {each.id: number for number, each in enumerate(snapshot.classes)}
        return np.array(
            [index[i] if i in index else self._heir(i, snapshot) for i in self.class_ids.tolist()]
        )

    def trained_model(self, snapshot: Snapshot) -> Model | None:
        if (trained := self.trained_head(snapshot)) is None:
            return None
        space = self.engine.study(np.empty((0, self.engine.backbone.feature_count), np.float32))
        names = tuple(snapshot.classes[each].name for each in trained[1])
        return Model(self.engine, space, trained[0], names)

    def _heir(self, class_id: int, snapshot: Snapshot) -> int:
        """The class that now holds most of a vanished class's examples."""
        theirs = np.isin(snapshot.items.hash_numbers, self.seen[self.seen_as == class_id])
        return int(np.bincount(snapshot.labels[theirs] + 1, minlength=1).argmax()) - 1


@dataclass(frozen=True, eq=False)
class _Regrouped:
    """Merged classes add their chances. What belongs to a deleted class is unknown."""

    head: Head
    groups: Floats

    def score(self, codes: Floats) -> Scores:
        chances, familiarity = self.head.score(codes)
        grouped = chances @ self.groups + 1e-9
        kept = grouped.sum(axis=1)
        return Scores(grouped / kept[:, None], np.minimum(familiarity, kept - 0.5))

    def arrays(self) -> Arrays:
        return {**self.head.arrays(), "groups": self.groups}
