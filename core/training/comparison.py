"""How engines scored, and which did best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import GridlensError
from ..evaluation.confusion import Confusion
from ..evaluation.episodes import EpisodeScore
from ..imaging.scan import Skipped
from . import TRAINERS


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


@dataclass(frozen=True)
class Comparison:
    """`problems` has the error of each engine that could not be scored."""

    evaluations: Sequence[Evaluation] = ()
    problems: Mapping[str, GridlensError] = field(default_factory=dict)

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

    @property
    def notes(self) -> list[str]:
        caveats = (TRAINERS[each.engine].caveat for each in self if each.engine in TRAINERS)
        return [each for each in (self.verdict, *caveats) if each]

    @property
    def gaps(self) -> str:
        return " ".join(f"{engine_title(e)} was left out. {p}" for e, p in self.problems.items())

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
