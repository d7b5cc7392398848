"""Scoring engines on the same folds and episodes, each on labels that it has not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..engines import engine_named
from ..errors import GridlensError, counted
from ..evaluation.confusion import Confusion, cross_validate, deal_folds, too_few_to_score
from ..evaluation.episodes import EpisodeScore, check_shots, score_episodes, supports_shots
from ..imaging.scan import Skipped
from ..jobs.progress import Progress
from ..project.snapshot import Snapshot
from . import TRAINERS, running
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


@dataclass(frozen=True)
class Evaluation:
    """`milliseconds` is for one photo on one CPU core."""

    engine: str
    episodes: list[EpisodeScore]
    confusion: Confusion
    skipped: list[Skipped]
    megabytes: float
    milliseconds: float

    @property
    def title(self) -> str:
        return engine_title(self.engine)

    def to_dict(self) -> dict[str, Any]:
        confusion = self.confusion
        areas = {number: curve.area for number, curve in confusion.roc.curves.items()}
        return {
            "engine": self.engine,
            "megabytes": self.megabytes,
            "milliseconds": self.milliseconds,
            "episodes": [score._asdict() for score in self.episodes],
            "cross_validation": {
                "items": len(confusion.ids),
                "accuracy": confusion.accuracy,
                "interval": confusion.interval,
                "balanced_accuracy": confusion.balanced_accuracy,
                "auc": confusion.roc.area,
                "confident_items": confusion.confident_count,
                "confident_precision": confusion.confident_precision,
                "classes": [
                    score._asdict() | {"auc": areas.get(number)}
                    for number, score in enumerate(confusion.class_scores)
                ],
                "matrix": confusion.matrix.tolist(),
            },
        }


def engine_title(name: str) -> str:
    return TRAINERS[name].title if name in TRAINERS else name.title()


def check_scorable(material: Material, rules: Rules) -> None:
    if len(material.classes) < 2 or not deal_folds(material.labels, 1):
        raise too_few_to_score()
    for shots in rules.shots or ():
        check_shots(material.labels, shots)


def settings_for(material: Material, engine: str, given: Settings) -> Settings:
    """Past runs have no say: an adopted alpha was chosen on the very items that are scored."""
    if engine in TRAINERS:
        return running.plan(engine, "train", material.snapshot, given, ()).settings
    running.refuse_settings(engine, given)
    return {}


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
    confusion = cross_validate(learn, labels, material.names, material.ids, progress)
    usual = [each for each in USUAL_SHOTS if supports_shots(labels, each)]
    rows = np.arange(len(labels))
    episodes = [
        score_episodes(pick, rows, labels, rules.ways, shots, rules.episodes, rules.seed, progress)
        for shots in (usual if rules.shots is None else rules.shots)
    ]
    return Evaluation(engine, episodes, confusion, [], costs["megabytes"], costs["milliseconds"])


@dataclass(frozen=True)
class Comparison:
    evaluations: Sequence[Evaluation]

    def __iter__(self) -> Iterator[Evaluation]:
        return iter(self.evaluations)

    @property
    def winner(self) -> Evaluation | None:
        """By balanced accuracy, as a flight is mostly healthy. A tie goes to the first."""
        return max(self, key=lambda each: each.confusion.balanced_accuracy, default=None)

    @property
    def verdict(self) -> str:
        if (winner := self.winner) is None or len(self.evaluations) < 2:
            return ""
        level = [
            e.title for e in self if e is not winner and not winner.confusion.beats(e.confusion)
        ]
        if not level:
            return f"{winner.title} has the best balanced accuracy, by more than noise."
        return (
            f"{winner.title} has the best balanced accuracy, but its lead over "
            f"{' and '.join(level)} is within noise."
        )

    def texts(self) -> list[list[str]]:
        """A header, and a row an engine."""
        shots = [f"{e.shots}-shot" for each in self.evaluations[:1] for e in each.episodes]
        rows = [["Engine", "Accuracy", "Balanced", "AUC", *shots, "Time a photo", "Size"]]
        for each in self:
            confusion, (low, high) = each.confusion, each.confusion.interval
            rows.append(
                [
                    each.title,
                    f"{confusion.accuracy:.1%} ({low:.0%} to {high:.0%})",
                    f"{confusion.balanced_accuracy:.1%}",
                    "–" if confusion.roc.area is None else f"{confusion.roc.area:.3f}",
                    *(f"{e.accuracy:.1%} ± {100 * e.interval:.1f}" for e in each.episodes),
                    f"{each.milliseconds:.0f} ms",
                    f"{each.megabytes:.0f} MB",
                ]
            )
        return rows

    def table(self) -> Iterator[tuple[object, ...]]:
        shots = [e.shots for each in self.evaluations[:1] for e in each.episodes]
        episodes = (f"{k}_shot{end}" for k in shots for end in ("", "_interval"))
        yield (
            "engine",
            "accuracy",
            "low",
            "high",
            "balanced_accuracy",
            "auc",
            *episodes,
            "milliseconds",
            "megabytes",
        )
        for each in self:
            confusion = each.confusion
            folds = (
                confusion.accuracy,
                *confusion.interval,
                confusion.balanced_accuracy,
                confusion.roc.area,
            )
            scores = (value for e in each.episodes for value in (e.accuracy, e.interval))
            yield each.engine, *folds, *scores, each.milliseconds, each.megabytes

    def to_dict(self) -> dict[str, Any]:
        winner = self.winner
        return {"engines": [each.to_dict() for each in self], "winner": winner and winner.engine}
