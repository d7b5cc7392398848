"""Scoring the model in use, on labels that it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..arrays import Floats, Ints
from ..engines.contract import Head, Scores, Space
from ..errors import GridlensError
from ..evaluation.confusion import Confusion, cross_validate, learner_of, too_few_to_score
from ..evaluation.similarity_map import SimilarityMap, choose_points, lay_out
from ..fitting import Fit
from ..jobs.progress import Progress
from ..predictions import Examples
from ..project.runs import Run
from ..project.snapshot import UNLABELLED
from ..project.store import Project
from ..training import TRAINERS, contest
from ..training.examples import Material
from .board import Board

Scoring = Callable[[Progress], Confusion]


@dataclass(frozen=True, eq=False)
class Assessment:
    """Delivers a `Confusion`, then returns a `SimilarityMap`, which takes longer."""

    score: Scoring
    map_rows: Ints
    map_codes: Floats
    space: Space

    @classmethod
    def of(cls, board: Board, project: Path) -> "Assessment":
        if (fit := board.fit) is None:
            raise too_few_to_score()
        run, examples = board.active_run, fit.examples
        if not (run and TRAINERS[run.engine].refits) or board.is_stale:
            score = _on_unseen(fit)
        elif 2 <= len(examples.classes) < len(examples.rows):
            score = partial(_refitted, project, run)
        else:
            raise too_few_to_score()
        chosen = choose_points(fit.rows, fit.snapshot.labels)
        return cls(score, chosen, fit.pool.codes[fit.rows[chosen]], fit.pool.space)

    def __call__(self, progress: Progress) -> SimilarityMap:
        progress.deliver(self.score(progress))
        progress.update("Drawing the similarity map")
        return SimilarityMap(self.map_rows, lay_out(self.space.directions(self.map_codes)))


def _on_unseen(fit: Fit) -> Scoring:
    snapshot, seen = fit.snapshot, fit.chosen.has_seen(fit.snapshot)
    examples = Examples.among(fit.rows, np.where(seen, UNLABELLED, snapshot.labels))
    classes, trained = examples.classes, fit.chosen.trained_head(snapshot)
    if not (len(classes) if trained else 2 <= len(classes) < len(examples.rows)):
        raise _all_seen(fit.chosen.run_id) if seen.any() else too_few_to_score()
    if trained:
        classes = np.union1d(classes, trained[1])
    given = (
        fit.pool.codes[examples.rows],
        np.searchsorted(classes, examples.classes[examples.labels]),
        tuple(snapshot.classes[each].name for each in classes),
        snapshot.items.ids[examples.items],
    )
    if trained:
        return partial(_fixed, trained[0], np.searchsorted(classes, trained[1]), *given)
    return partial(_cross_validated, fit.pool.space, *given)


def _cross_validated(
    space: Space,
    codes: Floats,
    labels: Ints,
    classes: tuple[str, ...],
    ids: Ints,
    progress: Progress,
) -> Confusion:
    return cross_validate(learner_of(space, codes), labels, classes, ids, progress)


def _fixed(
    head: Head,
    columns: Ints,
    codes: Floats,
    labels: Ints,
    classes: tuple[str, ...],
    ids: Ints,
    _: Progress,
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
        "Label some other photos, or see its held-out scores on the Train page."
    )
