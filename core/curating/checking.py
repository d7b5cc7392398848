"""Running every check on a project. It only reads, so a worker can do it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints, rows_by
from ..imaging.prints import Prints
from ..jobs.progress import Progress
from ..likeness.duplicates import duplicates_among
from ..likeness.reading import read_prints
from ..neighbours import nearest
from ..predictions import Examples
from ..project.snapshot import Snapshot
from ..project.store import Project
from .findings import SHOWN, Evidence, Finding, Kind, Side
from .looks import Looks, looks_of
from .suspects import SUSPECT_FROM, doubt_labels, remoteness

_LEAST_COMPANY = 8  # a smaller class is judged by the whole set
# What is usual is taken to lie within these bounds, and a flaw is less than this share of it.
_FLAWS = {Kind.BLURRED: (0.22, 0.45, 0.5), Kind.DARK: (80, 160, 0.4), Kind.TINY: (30, 300, 0.4)}


def check(project: Project, progress: Progress) -> Evidence:
    """Delivers what the pixels show first, since that needs no network."""
    snapshot = project.snapshot()
    stored, items = snapshot.stored, snapshot.items
    wanted = stored.where(~stored.is_region | np.isin(stored.ids, items.ids[~snapshot.is_proposed]))
    prints, rows = read_prints(project, wanted.entries, progress)
    same = duplicates_among(snapshot.frames, prints, rows[~wanted.is_region], progress)
    groups = [each for each in rows_by(same) if len(each) > 1]
    found = [Finding(Kind.DUPLICATE, tuple(snapshot.frames.ids[each].tolist())) for each in groups]
    repeated = (row for each in groups for row in each.tolist())
    missing = (int(snapshot.frames.ids[r]) for r in repeated if snapshot.frames[r].photo.problem())
    found += _flaws(snapshot, prints, np.append(rows, -1)[wanted.rows_of(items.ids)])
    evidence = Evidence(found, {}, "", int((rows < 0).sum()), frozenset(missing))
    del prints
    progress.deliver(evidence)
    if looks := looks_of(project, snapshot, progress):
        progress.update("Checking the labels")
        suspects = list(_suspects(snapshot, looks))
        outliers = _outliers(snapshot, looks)
        typical = {_class_id(snapshot, r[0]): _typical(snapshot, looks, r) for r in looks.by_class}
        evidence = replace(evidence, found=[*found, *suspects, *outliers], typical=typical)
    return replace(evidence, version=snapshot.data_version)


def _flaws(snapshot: Snapshot, prints: Prints, rows: Ints) -> Iterator[Finding]:
    """Each against what is usual in its class: thermal photos are soft, and may be small."""
    if not len(seen := np.flatnonzero(rows >= 0)):
        return
    items = snapshot.items
    measures = {
        Kind.DARK: prints["brightness"][rows[seen]],
        Kind.TINY: np.sqrt(items.areas[seen]),
        Kind.BLURRED: prints["sharpness"][rows[seen]],
    }
    company, explained = (
        2 * snapshot.labels[seen] + items.is_region[seen],
        np.zeros(len(seen), bool),
    )
    for kind, values in measures.items():
        low, high, least = _FLAWS[kind]
        usual = np.full(len(seen), np.median(values))
        for some in rows_by(company):
            usual[some] = np.median(values[some]) if len(some) >= _LEAST_COMPANY else usual[some]
        flawed = np.flatnonzero((values < least * usual.clip(low, high)) & ~explained)
        explained[flawed] = True
        shares = values[flawed] / np.maximum(usual[flawed], low)
        for n in np.argsort(shares, kind="stable").tolist():
            yield Finding(kind, (int(items.ids[seen[flawed[n]]]),), 1 - float(shares[n]))


def _suspects(snapshot: Snapshot, looks: Looks) -> Iterator[Finding]:
    examples = Examples.among(looks.rows, snapshot.labels)
    if len(examples.classes) < 2:
        return
    directions = looks.directions(examples.items)
    chances, rivals = doubt_labels(directions, examples.labels)
    ids, doubted = snapshot.items.ids[examples.items], np.flatnonzero(chances > SUSPECT_FROM)
    sides: dict[tuple[int, int], Side] = {}
    for label, members in enumerate(rows_by(examples.labels)):
        asking = doubted[(examples.labels[doubted] == label) | (rivals[doubted] == label)]
        members = members[chances[members] < 0.5]
        class_id = snapshot.classes[examples.classes[label]].id
        likest = members[nearest(directions[asking], directions[members], SHOWN + 1)[0]]
        for row, others in zip(asking.tolist(), likest, strict=True):
            sides[row, label] = Side(
                class_id, "", tuple(ids[others[others != row]][:SHOWN].tolist())
            )
    for row in doubted[np.argsort(-chances[doubted], kind="stable")].tolist():
        both = sides[row, examples.labels[row]], sides[row, rivals[row]]
        yield Finding(Kind.LABEL, (int(ids[row]),), float(chances[row]), both)


def _outliers(snapshot: Snapshot, looks: Looks) -> Iterator[Finding]:
    rows = looks.distinct
    ratios: Floats = remoteness(looks.pool.codes[looks.rows[rows]], snapshot.labels[rows])
    for n in np.argsort(-ratios, kind="stable")[: np.count_nonzero(ratios)].tolist():
        side = Side(_class_id(snapshot, rows[n]), "", ())
        yield Finding(Kind.OUTLIER, (int(snapshot.items.ids[rows[n]]),), float(ratios[n]), (side,))


def _typical(snapshot: Snapshot, looks: Looks, rows: Ints) -> tuple[int, ...]:
    return tuple(snapshot.items.ids[looks.representatives(rows, SHOWN + 1)].tolist())


def _class_id(snapshot: Snapshot, row: int) -> int | None:
    return int(snapshot.class_ids[row]) if snapshot.class_ids[row] >= 0 else None
