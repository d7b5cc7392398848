"""Reading a sweep's report: its curves, its best alphas, its ablation, and what they amount to."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...errors import counted
from ..contract import Settings
from .recipe import BASE, Point, Recipe

OWN_CLASSES = "All classes"


class Score(NamedTuple):
    """`interval` is the half-width of the 95% interval."""

    value: float
    interval: float

    def __str__(self) -> str:
        return f"{100 * self.value:.1f} ± {100 * self.interval:.1f}"


type Scores = dict[str, Score]


class Sweep:
    """It may be under way: points that have not finished are left out."""

    def __init__(self, settings: Settings, report: Settings) -> None:
        self.recipe, self._report = Recipe(**settings), report
        self.measure: str = report.get("measure", "")

    @cached_property
    def validation(self) -> dict[Point, Scores]:
        return self._scores("validation")

    @property
    def columns(self) -> list[str]:
        return list(next(iter(self.validation.values()), ()))

    def curves(self, alpha: int) -> dict[str, list[tuple[float, Score]]]:
        points = [each for each in self.recipe.swept(alpha) if each in self.validation]
        return {
            name: [(each[alpha - 1], self.validation[each][name]) for each in points]
            for name in self.columns
        }

    @property
    def best(self) -> Point | None:
        """Chosen on validation. A tie goes to the alphas that the sweep started from."""
        taught = [each for each in self.validation if each.taught]
        return max(
            taught, key=lambda p: (self._merit(p).value, p == self.recipe.point), default=None
        )

    @property
    def ablation_title(self) -> str:
        return "Test classes" if self.recipe.use == BASE else "Held-out photos"

    @property
    def ablation(self) -> dict[str, Scores]:
        """On the test classes, where there are any."""
        scores = self._scores("test") if self.recipe.use == BASE else self.validation
        return {name: scores[p] for name, p in self.recipe.ablation.items() if p in scores}

    @property
    def verdict(self) -> str:
        if (best := self.best) is None:
            return ""
        others = [self._merit(each) for each in self.validation if each.taught and each != best]
        level = sum(_overlap(self._merit(best), each) for each in others)
        if level == len(others):
            lead = " All differences between the alphas are within noise." if others else ""
        elif level:
            lead = f" Its lead over {level} of the {len(others)} others is within noise."
        else:
            lead = " It leads all others by more than noise."
        lost = len(self._report["points"]) - len(self.validation)
        gaps = f" {counted(lost, 'student')} diverged." if lost else ""
        return f"Best: α₁ = {best.alpha1:g}, α₂ = {best.alpha2:g}.{lead}{gaps}"

    @property
    def ablation_verdict(self) -> str:
        merits = {name: _merit(scores) for name, scores in self.ablation.items()}
        if len(merits) < len(self.recipe.ablation):
            return ""
        leader = max(merits, key=lambda name: merits[name].value)
        behind = [f"“{n}”" for n, each in merits.items() if not _overlap(merits[leader], each)]
        text = "The four rows differ by no more than noise."
        if behind:
            only = "only " if len(behind) < len(merits) - 1 else ""
            text = f"“{leader}” beats {only}{' and '.join(behind)} by more than noise."
        if self.recipe.use != BASE:
            text += " The last three also learn the teacher's classes."
        return text

    def table(self) -> Iterator[tuple[Any, ...]]:
        yield "alpha1", "alpha2", "teacher", "part", "score", "value", "interval", "measure"
        for part in ("validation", "test"):
            for point, scores in self._scores(part).items():
                for name, score in scores.items():
                    yield *point, part, name, *score, self.measure

    def to_dict(self) -> dict[str, Any]:
        def plain(scores: Scores) -> dict[str, dict[str, float]]:
            return {name: score._asdict() for name, score in scores.items()}

        return {
            "measure": self.measure,
            "teacher": self.recipe.teacher_title,
            "points": [p._asdict() | {"scores": plain(s)} for p, s in self.validation.items()],
            "best": self.best and {"alpha1": self.best.alpha1, "alpha2": self.best.alpha2},
            "verdict": self.verdict,
            "ablation": {name: plain(scores) for name, scores in self.ablation.items()},
            "ablation_verdict": self.ablation_verdict,
        }

    def _merit(self, point: Point) -> Score:
        return _merit(self.validation[point])

    def _scores(self, part: str) -> dict[Point, Scores]:
        return {
            Point(entry["alpha1"], entry["alpha2"], entry["taught"]): read_scores(entry[part])
            for entry in self._report.get("points", ())
            if entry[part]
        }


def read_scores(stored: Settings) -> Scores:
    return {name: Score(*pair) for name, pair in stored.items()}


def _merit(scores: Scores) -> Score:
    """A field student is judged by its own classifier, and a backbone by its episodes."""
    return scores.get(OWN_CLASSES) or Score(*np.mean(list(scores.values()), axis=0))


def _overlap(one: Score, other: Score) -> bool:
    return bool(abs(one.value - other.value) <= np.hypot(one.interval, other.interval))
