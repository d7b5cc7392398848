"""Dealing the labelled items into training, validation and test, whole groups at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Ints, rows_by
from ..errors import GridlensError, counted, listed
from ..evaluation.confusion import AS_ONE, group_counts
from ..jobs.progress import Progress
from ..likeness.groups import TOGETHER, find_groups
from ..project.curation import Curation
from ..project.snapshot import Snapshot, Split, SplitRule
from ..project.store import Project

USUAL_SHARES = {"item": (15, 15), "class": (16, 20)}  # by class, those of CIFAR-FS
PARTS = (Split.TRAIN, Split.VALIDATION, Split.TEST)
_BY_NEED = (Split.TRAIN, Split.TEST, Split.VALIDATION)


@dataclass(frozen=True, eq=False)
class Division:
    """`splits` and `groups` have an entry for each of the snapshot's examples."""

    snapshot: Snapshot
    rule: SplitRule
    splits: Ints
    groups: Ints
    moved: int = 0

    @cached_property
    def counts(self) -> Ints:
        return split_counts(self.snapshot, self.splits)

    @property
    def by_id(self) -> dict[int, int]:
        ids = self.snapshot.items.ids[self.snapshot.example_rows]
        return dict(zip(ids.tolist(), self.splits.tolist(), strict=True))

    def summary(self) -> str:
        return " ".join([_totals(self.counts, self.rule), *self.notes()])

    def notes(self) -> Iterator[str]:
        if left := int(self.counts[:, Split.NONE].sum()):
            yield f"Left out {counted(left, 'item')} tied to a class of another part."
        if self.moved:
            yield f"Moved {counted(self.moved, 'item')} that straddled the split."
        used = self.counts[:, [each for each in PARTS if _shares(self.rule)[each]]]
        short = np.flatnonzero(used.any(axis=1) & ~used.all(axis=1))
        if self.rule.by == "item" and len(short):
            names = listed([self.snapshot.classes[each].name for each in short])
            yield f"Not in every part, for lack of different examples: {names}."


def split_counts(snapshot: Snapshot, splits: Ints) -> Ints:
    """A row for each class, and a column for each `Split`."""
    cells = snapshot.labels[snapshot.example_rows] * len(Split) + splits
    return np.bincount(cells, minlength=len(snapshot.classes) * len(Split)).reshape(-1, len(Split))


def split_state(counts: Ints, rule: SplitRule) -> str:
    """Of the stored split."""
    if not counts[:, 1:].any():
        return "Not split yet. The first export splits it as set here."
    if rule.by == "class" and (np.count_nonzero(counts[:, 1:], axis=1) > 1).any():
        return "Labels have changed since. An export moves those items to their class's part."
    newer = int(counts[:, Split.NONE].sum())
    return _totals(counts, rule) + f" An export deals in the other {newer:,}." * bool(newer)


def _totals(counts: Ints, rule: SplitRule) -> str:
    totals = np.count_nonzero(counts, axis=0) if rule.by == "class" else counts.sum(axis=0)
    parts = ", ".join(f"{totals[each]:,} {rule.names[each]}" for each in PARTS if totals[each])
    return f"Split by {rule.by}: {parts}{' classes' * (rule.by == 'class')}."


def check_rule(rule: SplitRule) -> None:
    if rule.by not in USUAL_SHARES or rule.together not in TOGETHER:
        raise GridlensError("Split by item or by class, and keep together a folder or an asset.")
    if min(rule.seed, rule.validation, rule.test) < 0 or rule.validation + rule.test > 95:
        raise GridlensError(
            "Validation and test take from 0 to 95 percent together, and a seed starts from 0."
        )


def split_afresh(project: Project, rule: SplitRule, progress: Progress) -> Division:
    check_rule(rule)
    snapshot = project.snapshot()
    division = _divide(project, snapshot, rule, np.zeros_like(snapshot.example_rows), progress)
    totals = division.counts.sum(axis=0)
    if empty := [rule.names[each] for each in PARTS if _shares(rule)[each] and not totals[each]]:
        advice = (
            f"Try it without keeping each {rule.together} together." if rule.together else AS_ONE
        )
        raise GridlensError(
            f"Nothing is left for {' or '.join(empty)}: there are too few "
            + ("classes." if rule.by == "class" else f"different examples. {advice}")
        )
    return division


def current_split(project: Project, curation: Curation, progress: Progress) -> Division:
    """The stored one, with newer examples dealt in; or, without one, the usual."""
    snapshot = curation.snapshot
    kept = curation.splits[snapshot.example_rows]
    return _divide(project, snapshot, snapshot.split_rule, kept, progress)


def _divide(
    project: Project, snapshot: Snapshot, rule: SplitRule, kept: Ints, progress: Progress
) -> Division:
    if not len(rows := snapshot.example_rows):
        raise GridlensError("No photo has a label yet. Label some first.")
    groups = find_groups(project, snapshot, rows, progress, rule.together)
    # By name, so that the order in which classes were made has no say.
    ranks = np.argsort(np.argsort([each.casefold() for each in snapshot.class_names]))
    deal = deal_classes if rule.by == "class" else deal_items
    splits = deal(ranks[snapshot.labels[rows]], groups, rule, kept)
    moved = int(((kept != splits) & (kept > 0) & (splits > 0)).sum())
    return Division(snapshot, rule, splits, groups, moved)


def deal_items(labels: Ints, groups: Ints, rule: SplitRule, kept: Ints) -> Ints:
    """Each class in the rule's shares, and in every part if it can be. `kept` parts stay."""
    shares, totals = _shares(rule), np.bincount(labels).tolist()
    parts = [each for each in _BY_NEED if shares[each]]
    left, have = group_counts(labels, groups).tolist(), [[0] * len(Split) for _ in totals]
    members = rows_by(groups)
    contents = [Counter(labels[each].tolist()) for each in members]
    fixed = [_commonest(kept[each]) for each in members] if kept.any() else [0] * len(members)
    order = np.random.default_rng(rule.seed).permutation(len(members)).tolist()
    order.sort(key=lambda g: (not fixed[g], -len(members[g]), min(totals[c] for c in contents[g])))

    def best_part(content: Counter[int]) -> int:
        for label in sorted(content, key=totals.__getitem__):
            lacking = [each for each in parts if not have[label][each]]
            if len(lacking) >= left[label]:
                return lacking[0]
        return max(
            parts,
            key=lambda part: sum(
                count * (shares[part] * totals[c] - have[c][part]) / totals[c] ** 2
                for c, count in content.items()
            ),
        )

    splits = np.zeros(len(labels), np.int64)
    for group in order:
        splits[members[group]] = part = fixed[group] or best_part(contents[group])
        for label, count in contents[group].items():
            have[label][part] += count
            left[label] -= 1
    return splits


def deal_classes(labels: Ints, groups: Ints, rule: SplitRule, kept: Ints) -> Ints:
    """A group with classes of several parts stays with its rarest, and loses its other items."""
    classes = np.unique(labels, return_inverse=True)[1]
    fixed = np.array([_commonest(kept[each]) for each in rows_by(classes)])
    splits = deal_items(np.zeros_like(fixed), np.arange(len(fixed)), rule, fixed)[classes]
    by_rarity = np.lexsort((classes, np.bincount(classes)[classes]))
    dense = np.unique(groups, return_inverse=True)[1]
    rarest = by_rarity[np.unique(dense[by_rarity], return_index=True)[1]]
    return np.where(splits == splits[rarest][dense], splits, Split.NONE)


def _commonest(splits: Ints) -> int:
    votes = [each for each in splits.tolist() if each]
    return max(_BY_NEED, key=votes.count) if votes else Split.NONE


def _shares(rule: SplitRule) -> tuple[float, ...]:
    return 0, (100 - rule.validation - rule.test) / 100, rule.validation / 100, rule.test / 100
