"""Scoring engines on the same folds and episodes, each on labels that it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..engines import engine_named
from ..errors import Cancelled, GridlensError, TooFewExamples, counted
from ..evaluation.confusion import cross_validate, deal_folds, too_few_to_score
from ..evaluation.episodes import check_shots, score_episodes
from ..jobs.progress import Progress, Relay
from ..project.snapshot import Snapshot
from . import TRAINERS, running
from .comparison import Comparison, Evaluation, engine_title
from .contract import Contender, Settings, Task
from .examples import Material
from .pooling import pool_contender

USUAL_SHOTS = (1, 5)
MAX_EPISODES = 100_000


class Rules(NamedTuple):
    """With `shots` None, 1 and 5 where the labels allow."""

    ways: int = 5
    shots: Sequence[int] | None = None
    episodes: int = 200
    seed: int = 0

    def check(self) -> None:
        fewest, count = min(self.shots or [1]), self.episodes
        if self.ways < 2 or fewest < 1 or self.seed < 0 or not 1 <= count <= MAX_EPISODES:
            raise GridlensError(
                f"Use at least 2 ways and 1 shot, 1 to {MAX_EPISODES:,} episodes, "
                "and a seed from 0."
            )


def check_scorable(material: Material, rules: Rules) -> None:
    if len(material.classes) < 2 or not deal_folds(material.labels, material.groups, 1):
        raise too_few_to_score()
    for shots in rules.shots or ():
        check_shots(material.labels, material.groups, shots)


def settings_for(material: Material, engine: str, given: Settings) -> Settings:
    """Past runs have no say: an adopted alpha was chosen on the very items that are scored."""
    if engine not in TRAINERS:
        return {}
    return running.plan(engine, "train", material.snapshot, given, ()).settings


def outlook(snapshot: Snapshot, engines: Sequence[str]) -> str:
    """What comparing these would take. Raises if it cannot be done."""
    if not engines:
        raise GridlensError("Tick the engines to compare.")
    if np.count_nonzero(snapshot.counts) < 2 or snapshot.counts.max() < 2:
        raise too_few_to_score()
    plans = [running.plan(each, "train", snapshot, {}, ()) for each in engines if each in TRAINERS]
    downloads = " and ".join(filter(None, (plan.download for plan in plans)))
    parts = (
        f"Ten-fold cross-validation on {counted(len(snapshot.example_rows), 'example')}.",
        "Engines that train take minutes; you can go on labelling." if plans else "",
        f"Downloads {downloads}." if downloads else "",
    )
    return " ".join(filter(None, parts))


def contender(material: Material, engine: str, settings: Settings, progress: Progress) -> Contender:
    if engine not in TRAINERS:
        return pool_contender(material, engine_named(engine), progress)
    with running.scratch_folder() as folder:
        task = Task(material.project.path, folder, "train", settings, recorded=False)
        return TRAINERS[engine].contender(task, material, progress)


def evaluate(
    material: Material, engine: str, settings: Settings, rules: Rules, progress: Progress
) -> Evaluation:
    labels, (learn, pick, costs) = material.labels, contender(material, engine, settings, progress)
    confusion = cross_validate(
        learn, labels, material.groups, material.names, material.ids, progress
    )
    data, episodes = (np.arange(len(labels)), labels, material.groups), []
    for shots in USUAL_SHOTS if rules.shots is None else rules.shots:
        try:
            drawn = rules.ways, shots, rules.episodes, rules.seed
            episodes.append(score_episodes(pick, *data, *drawn, progress))
        except TooFewExamples:
            if rules.shots is not None:
                raise
    return Evaluation(engine, episodes, confusion, [], costs["megabytes"], costs["milliseconds"])


def compare(
    material: Material, given: Mapping[str, Settings], rules: Rules, progress: Progress
) -> Comparison:
    """`given` has each engine's settings. The comparison is delivered as it grows."""
    check_scorable(material, rules)
    result = Comparison()
    for engine, own in given.items():
        named = _Named(progress, engine_title(engine)) if len(given) > 1 else progress
        try:
            scored = evaluate(material, engine, settings_for(material, engine, own), rules, named)
        except GridlensError as error:  # one missing download must not cost the others
            if isinstance(error, Cancelled) or len(result.problems) == len(given) - 1:
                raise
            result = replace(result, problems={**result.problems, engine: error})
        else:
            result = replace(result, evaluations=[*result, scored])
        progress.deliver(result)
    return result


class _Named(Relay):
    def __init__(self, whole: Progress, name: str) -> None:
        super().__init__(whole)
        self._name = name

    def update(self, step: str, done: int = 0, total: int = 0) -> None:
        self._whole.update(f"{self._name}: {step[0].lower()}{step[1:]}", done, total)
