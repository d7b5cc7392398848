"""Scoring a student, or its teacher, on the photos that were held out."""

from contextlib import suppress
from typing import Any

import numpy as np

from ...arrays import Floats, Ints, unit_length
from ...engines.calibration import softmax
from ...errors import TooFewExamples
from ...evaluation.confusion import cautious_interval
from ...evaluation.episodes import nearest_mean, score_episodes
from ..loop import History, Mark
from .lesson import Lesson
from .sweep import OWN_CLASSES, Score, Scores

EPISODES = 2000
_QUICK_EPISODES = 200
_SHARPNESS_DOUBT = 0.5  # standard deviation of its logarithm


def measure(field: bool, by_labels: bool) -> str:
    if not by_labels:
        return "Agreement with the teacher on held-out photos"
    return "Accuracy on held-out labels" if field else "Accuracy on unseen classes"


def curves(history: History) -> dict[str, Any]:
    return {"losses": history.losses, "scores": history.scores, "best_epoch": history.best_epoch}


def centred(features: Floats) -> Floats:
    return unit_length(features - features.mean(axis=0))


def exam(lesson: Lesson, rows: Ints, features: Floats, logits: Floats | None) -> Scores:
    """The paper's episodes on frozen features and, given `logits`, the classifier's own score."""
    truth, groups, scores = lesson.truth(rows), lesson.groups[rows], {}
    if logits is not None:
        scores[OWN_CLASSES] = _score(float((logits.argmax(axis=1) == truth).mean()), len(rows))
    for shots in (1, 5):
        with suppress(TooFewExamples):
            result = score_episodes(nearest_mean, features, truth, groups, 5, shots, EPISODES)
            scores[f"{shots}-shot"] = _score(result.accuracy, result.items, result.interval)
    return scores


def teacher_scores(lesson: Lesson) -> Scores:
    """None where the teacher is itself the yardstick."""
    if not lesson.facts["by_labels"]:
        return {}
    rows = lesson.validation if lesson.is_field else lesson.test
    chances = lesson.chances[rows] if lesson.is_field else None
    return exam(lesson, rows, unit_length(lesson.targets[rows]), chances)


def episode_mark(features: Floats, lesson: Lesson) -> Mark:
    """Both shot counts pick the best weights; the curve shows five shots."""
    data = centred(features), lesson.truth(lesson.validation), lesson.groups[lesson.validation]
    one, five = (
        score_episodes(nearest_mean, *data, 5, shots, _QUICK_EPISODES).accuracy for shots in (1, 5)
    )
    return Mark(one + five, five)


def classifier_mark(logits: Floats, lesson: Lesson) -> Mark:
    """Likelihood picks the best weights: on a few dozen photos, accuracy jumps about too much."""
    right = logits.argmax(axis=1) == lesson.truth(lesson.validation)
    return Mark(sharpness(logits, lesson)[1], float(right.mean()))


def sharpness(logits: Floats, lesson: Lesson) -> tuple[float, float]:
    """The factor that best turns held-out logits into chances, and the likelihood that it gives."""
    steps = np.linspace(-2, 1, 31, dtype=np.float32)
    answers = lesson.answers[lesson.validation]
    fits = np.array([(answers * np.log(softmax(logits * np.exp(s)) + 1e-6)).sum() for s in steps])
    best = (fits - steps**2 / (2 * _SHARPNESS_DOUBT**2)).argmax()
    return float(np.exp(steps[best])), float(fits[best])


def _score(value: float, photos: int, over_episodes: float = 0) -> Score:
    return Score(value, cautious_interval(value, photos, over_episodes))
