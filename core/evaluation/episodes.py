"""Few-shot episodes: a few classes, K examples of each, and queries that the head has not seen."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, unit_length
from ..errors import GridlensError
from ..jobs.progress import SILENT, Progress

QUERIES = 15

# From examples' codes, their labels and queries' codes to a score for each query and class.
# The codes may also be row numbers, where the classifier holds the data itself.
Classifier = Callable[[Any, Ints, Any], Floats]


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
    labels: Ints, ways: int, shots: int, count: int, seed: int = 0
) -> Iterator[Episode]:
    """Uses the classes with more than `shots` items, and all of them if fewer than `ways`."""
    members = [np.flatnonzero(labels == each) for each in _large_classes(labels, shots)]
    chance = np.random.default_rng([seed, shots])
    for _ in range(count):
        picked = chance.permutation(len(members))[:ways]
        queries = min(QUERIES, *(len(members[each]) - shots for each in picked))
        rows = np.stack([chance.permutation(members[each])[: shots + queries] for each in picked])
        classes = np.arange(len(picked))
        yield Episode(
            rows[:, :shots].ravel(),
            classes.repeat(shots),
            rows[:, shots:].ravel(),
            classes.repeat(queries),
        )


def nearest_mean(examples: Floats, labels: Ints, queries: Floats) -> Floats:
    """The simple classifier for frozen features. It uses nothing but the episode's examples."""
    sums = examples.reshape(labels[-1] + 1, -1, examples.shape[1]).sum(axis=1)
    return queries @ unit_length(sums).T


def score_episodes(
    classify: Classifier,
    codes: Floats | Ints,
    labels: Ints,
    ways: int,
    shots: int,
    count: int,
    seed: int = 0,
    progress: Progress = SILENT,
) -> EpisodeScore:
    accuracies: list[float] = []
    for episode in draw_episodes(labels, ways, shots, count, seed):
        progress.update(f"{shots}-shot episodes", len(accuracies), count)
        scores = classify(codes[episode.examples], episode.example_labels, codes[episode.queries])
        accuracies.append(float((scores.argmax(axis=1) == episode.query_labels).mean()))
    classes = _large_classes(labels, shots)
    return EpisodeScore(
        ways=min(ways, len(classes)),
        shots=shots,
        episodes=count,
        items=int(np.isin(labels, classes).sum()),
        accuracy=float(np.mean(accuracies)),
        interval=float(1.96 * np.std(accuracies) / np.sqrt(count)),
    )


def supports_shots(labels: Ints, shots: int) -> bool:
    return bool((np.bincount(labels) > shots).sum() >= 2)


def check_shots(labels: Ints, shots: int) -> None:
    if not supports_shots(labels, shots):
        raise GridlensError(
            f"{shots}-shot episodes need two classes with at least {shots + 1} different "
            "examples each. Label more photos, or ask for fewer shots."
        )


def _large_classes(labels: Ints, shots: int) -> Ints:
    check_shots(labels, shots)
    return np.flatnonzero(np.bincount(labels) > shots)
