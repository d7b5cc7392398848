"""Cross-validation, and the figures that follow from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..engines.contract import Space
from ..errors import GridlensError
from ..jobs.progress import SILENT, Progress
from ..predictions import Status, statuses

FOLDS = 10


class ClassScore(NamedTuple):
    """Recall rests on `items` and precision on `predicted`; each is None where that is 0."""

    name: str
    items: int
    predicted: int
    precision: float | None
    recall: float | None


class Mixup(NamedTuple):
    """`mistakes` of the `items` labelled as class `actual` were taken for class `predicted`."""

    actual: int
    predicted: int
    mistakes: int
    items: int


@dataclass(frozen=True, eq=False)
class Confusion:
    """One entry per scored item. `ids` are whatever the caller knows the items by."""

    classes: tuple[str, ...]
    ids: Ints
    actual: Ints
    predicted: Ints
    status: Ints

    @cached_property
    def matrix(self) -> Ints:
        """Rows are labels, columns are predictions."""
        size = len(self.classes)
        cells = np.bincount(self.actual * size + self.predicted, minlength=size * size)
        return cells.reshape(size, size)

    @cached_property
    def row_shares(self) -> Floats:
        totals = np.maximum(self.matrix.sum(axis=1, keepdims=True), 1)
        return np.asarray(self.matrix / totals, np.float32)

    @property
    def accuracy(self) -> float:
        return float((self.actual == self.predicted).mean())

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean([s.recall for s in self.class_scores if s.recall is not None]))

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.accuracy, len(self.ids))

    @property
    def confident_count(self) -> int:
        return int((self.status == Status.CONFIDENT).sum())

    @property
    def confident_precision(self) -> float | None:
        right = (self.actual == self.predicted) & (self.status == Status.CONFIDENT)
        return _share(int(right.sum()), self.confident_count)

    @cached_property
    def class_scores(self) -> list[ClassScore]:
        totals = self.matrix.diagonal(), self.matrix.sum(axis=1), self.matrix.sum(axis=0)
        return [
            ClassScore(name, items, predicted, _share(right, predicted), _share(right, items))
            for name, right, items, predicted in zip(
                self.classes, *(column.tolist() for column in totals), strict=True
            )
        ]

    @property
    def unscored_classes(self) -> list[str]:
        return [score.name for score in self.class_scores if not score.items]

    def mixups(self, most: int = 20) -> list[Mixup]:
        """The commonest mistakes first."""
        found = [
            Mixup(row, column, int(self.matrix[row, column]), self.class_scores[row].items)
            for row, column in np.argwhere(self.matrix).tolist()
            if row != column
        ]
        return sorted(found, key=lambda each: (-each.mistakes, each.items))[:most]

    def most_confused(self, most: int) -> list[int]:
        """Up to `most` classes, taken pair by pair from the commonest mistakes."""
        pairs = ((each.actual, each.predicted) for each in self.mixups(most * most))
        return list(dict.fromkeys(index for pair in pairs for index in pair))[:most]

    def title(self, actual: int, predicted: int | None = None) -> str:
        """Names the items that `ids_behind` returns."""
        examples = f"Examples of “{self.classes[actual]}”"
        if predicted is None:
            return examples
        if predicted == actual:
            return f"{examples} that were predicted right"
        return f"{examples} that were taken for “{self.classes[predicted]}”"

    def table(self) -> Iterator[tuple[object, ...]]:
        yield "labelled as", *self.classes, "items", "recall", "precision"
        for score, counts in zip(self.class_scores, self.matrix.tolist(), strict=True):
            yield score.name, *counts, score.items, score.recall, score.precision

    def ids_behind(self, actual: int, predicted: int | None = None) -> Ints:
        chosen: Bools = self.actual == actual
        return self.ids[chosen if predicted is None else chosen & (self.predicted == predicted)]


def wilson_interval(share: float, items: int) -> tuple[float, float]:
    """The 95% interval for a share, which stays honest for few items."""
    pull = 1.96**2 / items
    half = float(np.sqrt(pull * share * (1 - share) + pull**2 / 4))
    return (share + pull / 2 - half) / (1 + pull), (share + pull / 2 + half) / (1 + pull)


def cross_validate(
    space: Space,
    codes: Floats,
    labels: Ints,
    classes: tuple[str, ...],
    ids: Ints,
    progress: Progress = SILENT,
) -> Confusion:
    """Predict each example with a head fitted without it. A class's only example is not scored."""
    scored = np.flatnonzero(np.bincount(labels)[labels] > 1)
    if len(classes) < 2 or not len(scored):
        raise too_few_to_score()
    # Dealt out class by class, so that every fold leaves some of every class to learn from.
    scored = np.random.default_rng(0).permutation(scored)
    scored = scored[np.argsort(labels[scored], kind="stable")]
    predicted, status = np.empty_like(labels), np.empty_like(labels)
    folds = min(FOLDS, len(scored))
    for fold in range(folds):
        progress.update("Cross-validating", fold, folds)
        held_out = scored[fold::folds]
        head = space.fit(np.delete(codes, held_out, axis=0), np.delete(labels, held_out))
        scores = head.score(codes[held_out])
        predicted[held_out], status[held_out] = scores.chances.argmax(axis=1), statuses(scores)
    return Confusion(classes, ids[scored], labels[scored], predicted[scored], status[scored])


def too_few_to_score() -> GridlensError:
    return GridlensError(
        "Scoring needs examples in two classes, and at least two different examples in one of "
        "them, so that one can be held back. Label more photos first."
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
