"""Which photos a student trains on, and which are kept back to judge it."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Ints, first_alike, in_turns, places
from ...errors import GridlensError, counted
from ...evaluation.confusion import AS_ONE, group_counts
from ...predictions import Examples
from ...project.names import class_named
from ...project.snapshot import UNLABELLED, Snapshot, Split
from ..contract import Settings
from .recipe import BASE

LEAST_HELD_OUT, MOST_HELD_OUT = 4, 400
LEAST_LABELS_HELD_OUT = 20
LEAST_CLASSES, LEAST_EXAMPLES = 6, 6  # two classes a part; five shots and a query
JUDGED_PER_CLASS = 100


@dataclass(frozen=True, eq=False)
class Division:
    """Rows of a snapshot's items, one for each distinct photo, in a seeded order.

    `labels` and `groups` have one entry an item. `by_labels` says whether `validation` is judged
    by labels that neither student nor teacher has seen, rather than by the teacher's answers.
    """

    train: Ints
    validation: Ints
    test: Ints
    labels: Ints
    groups: Ints
    by_labels: bool

    @property
    def rows(self) -> Ints:
        return np.concatenate([self.train, self.validation, self.test])

    @property
    def taught_examples(self) -> Ints:
        """The rows whose labels reach the student, directly or through its teacher."""
        rows = self.train if self.by_labels else self.rows
        return rows[np.flatnonzero(self.labels[rows] != UNLABELLED)]


def divide(
    snapshot: Snapshot, settings: Settings, usable: Bools | None = None, groups: Ints | None = None
) -> Division:
    """No group is on two sides. Without `groups`, as for an estimate, each photo is one."""
    _, first, twin = np.unique(snapshot.items.hash_numbers, return_index=True, return_inverse=True)
    examples = Examples.among(twin, snapshot.labels)
    labels = np.full(len(twin), UNLABELLED)
    labels[first[examples.rows]] = examples.classes[examples.labels]
    rows = np.random.default_rng(settings["seed"]).permutation(first)
    groups = snapshot.items.photo_ids if groups is None else groups
    rows = rows[np.argsort(first_alike(groups[rows].tolist()), kind="stable")]
    if usable is not None:
        rows = rows[usable[rows]]
    if settings["use"] == BASE:
        return _by_class(snapshot, rows[labels[rows] != UNLABELLED], labels, groups, settings)
    return _by_photo(rows, labels, groups, settings["photos"], settings["held_out"])


def _by_photo(rows: Ints, labels: Ints, groups: Ints, most: int, share: float) -> Division:
    labelled = labels[rows] != UNLABELLED
    rank, size = places(labels[rows])
    if (classes := len(np.unique(labels[rows][labelled]))) < 2:
        raise GridlensError(
            f"A field student needs an example in at least 2 classes; {classes} "
            f"{'has' if classes == 1 else 'have'} one. Label more photos first."
        )

    def free_of(anchors: Bools) -> Bools:
        """Each class must keep an example to train on."""
        return ~np.isin(groups[rows], groups[rows[labelled & anchors]])

    testing = labelled & (size >= 10) & (rank < size * max(share, 0.2) // 1)
    held = np.flatnonzero(testing & free_of(rank == size - 1))[:MOST_HELD_OUT]
    by_labels = len(held) >= LEAST_LABELS_HELD_OUT and len(np.unique(labels[rows[held]])) > 1
    if not by_labels:
        wanted = min(max(int(len(rows) * share), LEAST_HELD_OUT), MOST_HELD_OUT)
        held = np.flatnonzero(~labelled & free_of(rank < 2))[:wanted]
        spare = np.flatnonzero(labelled & (rank >= 2) & free_of(rank == 0))
        spare = spare[np.argsort((size - rank)[spare] / size[spare], kind="stable")]
        held = np.append(held, spare[: wanted - len(held)])
        if (lacking := LEAST_HELD_OUT - len(held)) > 0:
            raise GridlensError(
                f"A field student needs {LEAST_HELD_OUT} different photos to be checked on, beyond "
                f"2 examples a class. Add {counted(lacking, 'more photo')}, labelled or not. "
                + AS_ONE
            )
    rest = np.flatnonzero(~np.isin(groups[rows], groups[rows[held]]))
    examples = rest[labelled[rest]]
    examples = examples[in_turns(labels[rows[examples]])]
    train = np.append(examples, rest[~labelled[rest]])[:most]
    return Division(rows[train], rows[held], rows[:0], labels, groups, by_labels)


def _by_class(
    snapshot: Snapshot, rows: Ints, labels: Ints, groups: Ints, settings: Settings
) -> Division:
    large = np.flatnonzero(group_counts(labels[rows], groups[rows]) >= LEAST_EXAMPLES).tolist()
    if len(large) < LEAST_CLASSES:
        raise GridlensError(
            f"Base-class training needs {LEAST_CLASSES} classes with at least {LEAST_EXAMPLES} "
            f"different examples each, to split into training, validation and test classes; "
            f"{len(large)} {'has' if len(large) == 1 else 'have'} that many. "
            "Label more photos, or train a field student."
        )
    parts = [
        _named(snapshot, settings[f"{part}_classes"], large) for part in ("validation", "test")
    ]
    if not any(parts):  # the project's own split by class, if it has one
        own = [snapshot.class_splits.get(each.id) for each in snapshot.classes]
        parts = [[c for c in large if own[c] == part] for part in (Split.VALIDATION, Split.TEST)]
    if {*parts[0]} & {*parts[1]}:
        raise GridlensError("A class cannot be both a validation class and a test class.")
    free = sorted({*large} - {*parts[0], *parts[1]}, key=lambda c: snapshot.classes[c].name)
    free = np.random.default_rng(settings["seed"]).permutation(free).tolist()
    for part, share in zip(parts, (0.16, 0.2), strict=True):  # the split of CIFAR-FS
        if not part:
            count = max(round(share * len(large)), min(len(large) // 3, 5))
            part += free[:count]
            del free[:count]
    validation, test = (np.isin(labels[rows], part) for part in parts)
    train = ~np.isin(groups[rows], groups[rows[validation | test]])
    validation &= ~np.isin(groups[rows], groups[rows[test]])
    if min(len(np.unique(labels[rows[each]])) for each in (train, validation, test)) < 2:
        raise GridlensError("Training, validation and test each need at least 2 classes.")
    judged = places(labels[rows])[0] < JUDGED_PER_CLASS
    kept = rows[train][in_turns(labels[rows[train]])][: settings["photos"]]
    return Division(kept, rows[validation & judged], rows[test & judged], labels, groups, True)


def _named(snapshot: Snapshot, names: list[str], large: list[int]) -> list[int]:
    found = []
    for name in names:
        match = class_named(snapshot.classes, name)
        if match is None or snapshot.classes.index(match) not in large:
            raise GridlensError(f"There is no class “{name}” with {LEAST_EXAMPLES} examples.")
        found.append(snapshot.classes.index(match))
    return found
