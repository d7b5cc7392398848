"""Scoring the model in use, on labels that it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..engines.contract import Head, Scores, Space
from ..errors import GridlensError, counted
from ..evaluation.confusion import Confusion, cross_validate, learner_of, too_few_to_score
from ..evaluation.similarity_map import SimilarityMap, choose_points, lay_out
from ..fitting import Fit
from ..jobs.progress import Progress
from ..likeness.groups import find_groups
from ..predictions import Examples
from ..project.runs import Run
from ..project.snapshot import UNLABELLED
from ..project.store import Project
from ..training import TRAINERS, contest
from ..training.examples import Material
from .board import Board

type Scoring = Callable[[Progress], Confusion]

_SEEN = "the run trained on them"


@dataclass(frozen=True, eq=False)
class Assessment:
    """Delivers a `Confusion`, then returns a `SimilarityMap`, which takes longer.

    `unused` counts the examples that are not offered for scoring, by their reason.
    """

    score: Scoring
    examples: int
    unused: dict[str, int]
    map_rows: Ints
    map_codes: Floats
    space: Space

    @classmethod
    def of(cls, board: Board, project: Path) -> Assessment:
        if (fit := board.fit) is None:
            raise too_few_to_score()
        run, examples = board.active_run, fit.examples
        if not (run and run.engine in TRAINERS and TRAINERS[run.engine].refits) or board.is_stale:
            score, seen = _on_unseen(fit, project), fit.chosen.has_seen(fit.snapshot)
        elif 2 <= len(examples.classes) < len(examples.rows):
            score, seen = partial(_refitted, project, run), np.zeros(len(fit.rows), bool)
        else:
            raise too_few_to_score()
        chosen = choose_points(fit.rows, fit.snapshot.labels)
        drawn = chosen, fit.pool.codes[fit.rows[chosen]], fit.pool.space
        return cls(score, len(fit.snapshot.example_rows), _unused(fit, seen), *drawn)

    def __call__(self, progress: Progress) -> SimilarityMap:
        confusion = self.score(progress)
        progress.deliver(replace(confusion, note=self._note(confusion)))
        progress.update("Drawing the similarity map")
        return SimilarityMap(self.map_rows, lay_out(self.space.directions(self.map_codes)))

    def _note(self, confusion: Confusion) -> str:
        rest = self.examples - len(confusion.ids) - sum(self.unused.values())
        unscored = len(confusion.unscored_classes)
        reasons = self.unused | {"too like others to be held out": 0 if unscored else rest}
        notes = [f"Left out {counted(n, 'example')}: {why}." for why, n in reasons.items() if n > 0]
        if unscored:
            notes.insert(0, f"{counted(unscored, 'class')} cannot be scored: too few examples.")
        if self.unused[_SEEN]:
            notes.append("Labels that were accepted from its own predictions flatter it.")
        return " ".join(notes)


def _unused(fit: Fit, seen: Bools) -> dict[str, int]:
    left = np.zeros(len(seen), bool)
    left[fit.snapshot.example_rows] = True
    trained_on, unread = left & seen, left & ~seen & (fit.rows < 0)
    left[fit.examples.items] = False
    return {
        _SEEN: int(trained_on.sum()),
        "not readable": int(unread.sum()),
        "identical files count once": int((left & ~seen & ~unread).sum()),
    }


def _on_unseen(fit: Fit, path: Path) -> Scoring:
    snapshot, seen = fit.snapshot, fit.chosen.has_seen(fit.snapshot)
    examples = Examples.among(fit.rows, np.where(seen, UNLABELLED, snapshot.labels))
    classes, trained = examples.classes, fit.chosen.trained_head(snapshot)
    if not (len(classes) if trained else 2 <= len(classes) < len(examples.rows)):
        raise _all_seen(fit.chosen.run_id) if seen.any() else too_few_to_score()
    classes, ids = examples.classes[examples.labels], snapshot.items.ids
    given = fit.pool.codes[examples.rows], classes, ids[examples.items], ids[seen]
    names = snapshot.class_names
    return _Unseen(path, fit.chosen.run_id, names, *given, trained or fit.pool.space)


@dataclass(frozen=True, eq=False)
class _Unseen:
    """`judge` is a trained head with the class of each column, or a space to fit heads in."""

    path: Path
    run_id: int
    names: list[str]
    codes: Floats
    classes: Ints
    ids: Ints
    seen_ids: Ints
    judge: tuple[Head, Ints] | Space

    def __call__(self, progress: Progress) -> Confusion:
        with Project(self.path, edit=False) as project:
            snapshot = project.snapshot()
            rows = snapshot.items.rows_of(np.append(self.ids, self.seen_ids))
            if (rows < 0).any():
                raise GridlensError("The photos have changed meanwhile. Try again.")
            groups, seen = np.split(find_groups(project, snapshot, rows, progress), [len(self.ids)])
        if not (kept := ~np.isin(groups, seen)).any():
            raise _all_seen(self.run_id)
        known = self.judge[1] if isinstance(self.judge, tuple) else self.classes[kept]
        classes = np.union1d(self.classes[kept], known)
        labels = np.searchsorted(classes, self.classes[kept])
        codes = self.codes if kept.all() else self.codes[kept]
        named = tuple(self.names[each] for each in classes), self.ids[kept]
        if isinstance(self.judge, tuple):
            return _fixed(self.judge[0], np.searchsorted(classes, known), codes, labels, *named)
        return cross_validate(learner_of(self.judge, codes), labels, groups[kept], *named, progress)


def _fixed(
    head: Head,
    columns: Ints,
    codes: Floats,
    labels: Ints,
    classes: tuple[str, ...],
    ids: Ints,
) -> Confusion:
    """`columns` gives the class of each of the head's."""
    scores, chances = head.score(codes), np.zeros((len(codes), len(classes)), np.float32)
    chances[:, columns] = scores.chances
    return Confusion.of(classes, ids, labels, Scores(chances, scores.familiarity))


def _refitted(path: Path, run: Run, progress: Progress) -> Confusion:
    """The run has seen every example, so its settings are trained again for each fold."""
    with Project(path, edit=False) as project:
        material, rules = Material.of(project, progress), contest.Rules(shots=())
        contest.check_scorable(material, rules)
        return contest.evaluate(material, run.engine, run.settings, rules, progress).confusion


def _all_seen(run_id: int) -> GridlensError:
    return GridlensError(
        f"Run {run_id} makes the predictions, and the examples that trained it cannot score it. "
        "Label some other photos, or see any held-out scores on the Train page."
    )
