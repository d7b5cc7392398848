"""Few-shot episodes: a few classes, K examples of each, and queries that the head has not seen."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, unit_length
from ..errors import TooFewExamples
from ..jobs.progress import SILENT, Progress
from .confusion import AS_ONE

QUERIES = 15
_ATTEMPTS = 1000

# From examples' codes, their labels and queries' codes to a score for each query and class.
# The codes may also be row numbers, where the classifier holds the data itself.
type Classifier = Callable[[Any, Ints, Any], Floats]


class Episode(NamedTuple):
    """Rows of the data, with classes renumbered from 0."""

    examples: Ints
    example_labels: Ints
    queries: Ints
    query_labels: Ints


class EpisodeScore(NamedTuple):
    """`interval` is the half-width of the 95% interval; `items` is how many were drawn from."""

    ways: int
    shots: int
    episodes: int
    items: int
    accuracy: float
    interval: float


def draw_episodes(
    labels: Ints, groups: Ints, ways: int, shots: int, count: int, seed: int = 0
) -> Iterator[Episode]:
    """Uses the classes that have enough items, and all of them if fewer than `ways`.

    No query shares a group with an example.
    """
    check_shots(labels, groups, shots)
    members = [np.flatnonzero(labels == each) for each in _large_classes(labels, groups, shots)]
    groups = np.unique(groups, return_inverse=True)[1]
    grouped, chance = groups.max() + 1 < len(groups), np.random.default_rng([seed, shots])

    def draw(attempt: int) -> Episode | None:
        picked = chance.permutation(len(members))[:ways]
        orders = [chance.permutation(members[each]) for each in picked]
        if attempt:  # the examples then use up as few groups as they can
            turns = chance.random(len(groups))
            orders = [each[np.argsort(turns[groups[each]], kind="stable")] for each in orders]
        examples, rest = np.concatenate([e[:shots] for e in orders]), [e[shots:] for e in orders]
        if grouped:
            used = np.zeros(len(groups), bool)
            used[groups[examples]] = True
            rest = [chance.permutation(each[~used[groups[each]]]) for each in rest]
        if not (queries := min(QUERIES, *map(len, rest))):
            return None
        classes, asked = np.arange(len(picked)), np.concatenate([e[:queries] for e in rest])
        return Episode(examples, classes.repeat(shots), asked, classes.repeat(queries))

    for _ in range(count):
        if (episode := next(filter(None, map(draw, range(_ATTEMPTS))), None)) is None:
            raise _too_few(shots)
        yield episode


def nearest_mean(examples: Floats, labels: Ints, queries: Floats) -> Floats:
    """The simple classifier for frozen features. It uses nothing but the episode's examples."""
    sums = examples.reshape(labels[-1] + 1, -1, examples.shape[1]).sum(axis=1)
    likeness: Floats = queries @ unit_length(sums).T
    return likeness


def score_episodes(
    classify: Classifier,
    codes: Floats | Ints,
    labels: Ints,
    groups: Ints,
    ways: int,
    shots: int,
    count: int,
    seed: int = 0,
    progress: Progress = SILENT,
) -> EpisodeScore:
    accuracies: list[float] = []
    for episode in draw_episodes(labels, groups, ways, shots, count, seed):
        progress.update(f"{shots}-shot episodes", len(accuracies), count)
        scores = classify(codes[episode.examples], episode.example_labels, codes[episode.queries])
        accuracies.append(float((scores.argmax(axis=1) == episode.query_labels).mean()))
    classes = _large_classes(labels, groups, shots)
    return EpisodeScore(
        ways=min(ways, len(classes)),
        shots=shots,
        episodes=count,
        items=int(np.isin(labels, classes).sum()),
        accuracy=float(np.mean(accuracies)),
        interval=float(1.96 * np.std(accuracies) / np.sqrt(count)),
    )


def supports_shots(labels: Ints, groups: Ints, shots: int) -> bool:
    return len(_large_classes(labels, groups, shots)) >= 2


def check_shots(labels: Ints, groups: Ints, shots: int) -> None:
    if not supports_shots(labels, groups, shots):
        raise _too_few(shots)


def _too_few(shots: int) -> TooFewExamples:
    return TooFewExamples(
        f"{shots}-shot episodes need two classes with at least {shots + 1} different "
        f"examples each. Label more photos, or ask for fewer shots. {AS_ONE}"
    )


def _large_classes(labels: Ints, groups: Ints, shots: int) -> Ints:
    """Those that have `shots` items left once their smallest group is set aside for queries."""
    span, spare = groups.max(initial=0) + 1, np.bincount(labels)
    pairs, sizes = np.unique(labels * span + groups, return_counts=True)
    smallest = spare.copy()
    np.minimum.at(smallest, pairs // span, sizes)
    return np.flatnonzero(spare - smallest >= shots)
