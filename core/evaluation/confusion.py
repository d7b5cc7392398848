"""Cross-validation, and the figures that follow from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, first_alike
from ..engines.contract import Scores, Space
from ..errors import GridlensError
from ..jobs.progress import SILENT, Progress
from ..predictions import Status, statuses
from .roc import Roc

FOLDS = 10
READABLE_CLASSES = 16
AS_ONE = "Duplicates, regions of one photo and whatever else the split keeps together count as one."

# From the rows of some examples, their labels and the rows of queries to the queries' scores.
type Learner = Callable[[Ints, Ints, Ints], Scores]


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
    """One entry per scored item. `ids` are whatever the caller knows the items by.

    `note` says which examples are not among them, and why.
    """

    classes: tuple[str, ...]
    ids: Ints
    actual: Ints
    predicted: Ints
    status: Ints
    roc: Roc
    note: str = ""

    @classmethod
    def of(cls, classes: tuple[str, ...], ids: Ints, actual: Ints, scores: Scores) -> Confusion:
        predicted, roc = scores.chances.argmax(axis=1), Roc.of(scores.chances, actual)
        return cls(classes, ids, actual, predicted, statuses(scores), roc)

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

    def beats(self, other: Confusion) -> bool:
        """Whether its balanced accuracy on the same items is higher by more than noise, at 95%."""
        gains = (self.predicted == self.actual).astype(float) - (other.predicted == other.actual)
        shares = gains / np.bincount(self.actual)[self.actual]
        return bool(shares.sum() > 1.96 * np.sqrt(np.square(shares).sum()))

    def mixups(self, most: int = 20) -> list[Mixup]:
        """The commonest mistakes first."""
        rows, columns = np.nonzero(self.matrix - np.diag(self.matrix.diagonal()))
        mistakes, items = self.matrix[rows, columns], self.matrix.sum(axis=1)[rows]
        found = np.column_stack([rows, columns, mistakes, items])[np.lexsort((items, -mistakes))]
        return [Mixup(*each) for each in found[:most].tolist()]

    def most_confused(self, most: int) -> list[int]:
        """Up to `most` classes, taken pair by pair from the commonest mistakes."""
        pairs = ((each.actual, each.predicted) for each in self.mixups(most * most))
        return list(dict.fromkeys(index for pair in pairs for index in pair))[:most]

    def readable_classes(self) -> list[int]:
        """All, or the most confused where a matrix of all would be too fine."""
        worst = self.most_confused(READABLE_CLASSES) if len(self.classes) > READABLE_CLASSES else []
        return worst or list(range(len(self.classes)))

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


def cautious_interval(share: float, items: int, over_episodes: float = 0) -> float:
    """Episodes reuse the same items, so few items widen the interval however many there are."""
    low, high = wilson_interval(share, items)
    return max((high - low) / 2, over_episodes)


def deal_folds(labels: Ints, groups: Ints, most: int) -> list[Ints]:
    """The rows to hold out in turn, whole groups at a time. A class's only group is in none."""
    firsts = first_alike(groups.tolist())
    spread = group_counts(labels, firsts)[labels]
    # A group counts as its rarest class.
    by_rarity = np.argsort(spread, kind="stable")
    names, rarest = np.unique(firsts[by_rarity], return_index=True)
    rarest = by_rarity[rarest]
    dealt = np.random.default_rng(0).permutation(np.flatnonzero(spread[rarest] > 1))
    # Dealt out class by class, so that every fold leaves some of every class to learn from.
    dealt = names[dealt[np.argsort(labels[rarest[dealt]], kind="stable")]]
    turns, folds = np.full(len(labels), -1), []
    turns[dealt] = np.arange(len(dealt))
    turns = turns[firsts]
    for number in range(min(most, len(dealt))):
        fold = np.flatnonzero((turns >= 0) & (turns % most == number))
        for lost in np.setdiff1d(labels, np.delete(labels, fold)):
            fold = fold[firsts[fold] != firsts[labels == lost][0]]
        folds += [fold[np.argsort(turns[fold], kind="stable")]] if len(fold) else []
    return folds


def group_counts(labels: Ints, groups: Ints) -> Ints:
    """For each class, in how many groups it occurs."""
    span = groups.max(initial=0) + 1
    return np.bincount(np.unique(labels * span + groups) // span)


def learner_of(space: Space, codes: Floats) -> Learner:
    return lambda rows, labels, queries: space.fit(codes[rows], labels).score(codes[queries])


def cross_validate(
    learn: Learner,
    labels: Ints,
    groups: Ints,
    classes: tuple[str, ...],
    ids: Ints,
    progress: Progress = SILENT,
) -> Confusion:
    """Predict each example with a model fitted without its group."""
    if len(classes) < 2 or not (folds := deal_folds(labels, groups, FOLDS)):
        raise too_few_to_score()
    results = []
    for number, held_out in enumerate(folds):
        progress.update("Cross-validating", number, len(folds))
        rows = np.delete(np.arange(len(labels)), held_out)
        results.append(learn(rows, labels[rows], held_out))
    scored, scores = np.concatenate(folds), Scores(*map(np.concatenate, zip(*results, strict=True)))
    return Confusion.of(classes, ids[scored], labels[scored], scores)


def too_few_to_score() -> GridlensError:
    return GridlensError(
        "Scoring needs examples in two classes, and at least two different examples in one of "
        f"them, so that one can be held back. Label more photos first. {AS_ONE}"
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
