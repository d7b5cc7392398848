"""From a pool and its labels to a verdict on every item."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .arrays import Bools, Floats, Ints
from .engines.contract import Head, Scores
from .engines.pool import Pool
from .errors import GridlensError
from .imaging.item import Item
from .imaging.photo import REPLACED
from .jobs.progress import map_rows
from .project.snapshot import UNLABELLED

CONFIDENT_FROM = 0.85
TOP_CLASSES = 3


class Status(IntEnum):
    CONFIRMED = 0
    CONFIDENT = 1
    UNSURE = 2
    UNKNOWN = 3
    PENDING = 4  # no prediction yet


class Examples(NamedTuple):
    """What a head learns from: each distinct labelled photo that has features, once.

    `labels` index `classes`, which lists the caller's classes that have such a photo.
    """

    items: Ints
    rows: Ints
    labels: Ints
    classes: Ints

    @classmethod
    def among(cls, rows: Ints, labels: Ints) -> Examples:
        """`rows` gives each item's row in the pool. Identical files labelled apart are left out."""
        items = np.flatnonzero((labels != UNLABELLED) & (rows >= 0))
        _, first, twin = np.unique(rows[items], return_index=True, return_inverse=True)
        disputed = twin[labels[items] != labels[items[first]][twin]]
        items = items[np.delete(first, disputed)]
        classes, dense = np.unique(labels[items], return_inverse=True)
        return cls(items, rows[items], dense, classes)

    def fit(self, pool: Pool) -> Head:
        if len(self.classes) < 2:
            raise too_few_classes(len(self.classes))
        return pool.space.fit(pool.codes[self.rows], self.labels)


def too_few_classes(count: int) -> GridlensError:
    return GridlensError(
        f"Predictions need a readable example in at least two classes; {count} "
        f"{'class has' if count == 1 else 'classes have'} one. Label more photos first."
    )


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Per item: its likeliest classes (-1 where there is none), their chances, and its status.

    `defect` is the chance that it belongs to any class that is marked as one.
    """

    top: Ints
    chances: Floats
    status: Ints
    defect: Floats

    @classmethod
    def pending(cls, count: int) -> Verdicts:
        shape = count, TOP_CLASSES
        chances, status = np.zeros(shape, np.float32), np.full(count, Status.PENDING)
        return cls(np.full(shape, -1), chances, status, np.zeros(count, np.float32))

    @classmethod
    def of(cls, head: Head, codes: Floats, is_defect: Bools | None = None) -> Verdicts:
        verdicts = cls.pending(len(codes))

        def judge(part: slice) -> None:
            scores = head.score(codes[part])
            verdicts.status[part] = statuses(scores)
            if is_defect is not None:
                verdicts.defect[part] = scores.chances[:, is_defect].sum(axis=1)
            left, rows = scores.chances.copy(), np.arange(len(scores.chances))
            for rank in range(min(TOP_CLASSES, left.shape[1])):
                best = left.argmax(axis=1)
                verdicts.top[part, rank], verdicts.chances[part, rank] = best, left[rows, best]
                left[rows, best] = -1

        list(map_rows(judge, len(codes)))
        return verdicts

    def arranged(self, rows: Ints, classes: Ints) -> Verdicts:
        """The verdicts at `rows`, with class i renumbered to `classes[i]`; -1 in either is none."""
        result = Verdicts.pending(len(rows))
        found = np.flatnonzero(rows >= 0)
        top = np.append(classes, -1)[self.top[rows[found]]]
        found, top = found[top[:, 0] >= 0], top[top[:, 0] >= 0]
        result.top[found] = top
        result.chances[found] = self.chances[rows[found]]
        result.status[found] = self.status[rows[found]]
        result.defect[found] = self.defect[rows[found]]
        return result

    def doubting(self, too_wide: Bools) -> Verdicts:
        """What is said of a whole frame by a model that learned from parts of one means nothing."""
        doubted = too_wide & (self.status != Status.PENDING)
        status, defect = np.where(doubted, Status.UNKNOWN, self.status), self.defect * ~doubted
        return Verdicts(self.top, self.chances, status, defect)


def statuses(scores: Scores) -> Ints:
    sure = np.where(scores.chances.max(axis=1) >= CONFIDENT_FROM, Status.CONFIDENT, Status.UNSURE)
    return np.where(scores.familiarity < 0, Status.UNKNOWN, sure)


class Prediction(NamedTuple):
    """One row of results. `label` is the person's where there is one, else the best class."""

    path: str
    label: str
    confidence: float | None
    engine: str
    status: str
    note: str = ""
    x: int | None = None
    y: int | None = None
    width: int | None = None
    height: int | None = None


def prediction_rows(
    items: Sequence[Item],
    labels: list[str | None],
    verdicts: Verdicts,
    names: list[str],
    engine: str,
) -> list[Prediction]:
    rows = []
    columns = verdicts.top[:, 0].tolist(), verdicts.chances[:, 0].tolist(), verdicts.status.tolist()
    problems = {photo: photo.problem() for photo in {each.photo for each in items}}
    for (photo, box, _), label, best, chance, status in zip(items, labels, *columns, strict=True):
        note = problems[photo]
        verdict: tuple[str, float | None, str, str]
        if label is not None:
            verdict = label, 1.0, engine, "confirmed"
        elif status == Status.PENDING or note == REPLACED:  # it would be read as the new photo's
            verdict, note = ("", None, engine, "unknown"), note or "no prediction"
        else:
            verdict = names[best], chance, engine, Status(status).name.lower()
        rows.append(Prediction(photo.path, *verdict, note, *(box.corner_and_size if box else ())))
    return rows
