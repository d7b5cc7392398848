"""Training one student on a lesson (Eq. 9)."""

import copy
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ...arrays import Floats, Ints, in_turns
from ...errors import WeightsError
from ...features.backbones import MOBILENET
from ...features.weights import load_weights
from ...jobs.progress import Progress
from ...project.snapshot import UNLABELLED
from ..hardware import Hardware
from ..loop import History, Loop, Mark, Schedule
from ..pace import remember_pace
from . import judging
from .lesson import Lesson
from .losses import class_loss, global_loss, local_loss
from .networks import Conv4, MobileStudent
from .recipe import Point, Recipe
from .views import jittered

_START_ROWS = 3000
_MOST_REPEATS = 8


def student_weights(recipe: Recipe, progress: Progress) -> dict[str, Floats] | None:
    """Fetched before anything else, so that an offline laptop is told at once."""
    try:
        return load_weights(MOBILENET, progress) if recipe.student == "mobilenet" else None
    except WeightsError as error:
        raise WeightsError(f"{error} The Conv4 student needs no weights.") from error


def ridge(inputs: Floats, outputs: Floats, penalty: float = 1.0) -> tuple[Floats, Floats]:
    """Weights and offsets. `penalty` is in units of a row's squared distance from the mean."""
    centre, mean = inputs.mean(axis=0), outputs.mean(axis=0)
    apart = inputs - centre
    square = apart.T @ apart
    square += (penalty * square.trace() / len(inputs) + 1e-6) * np.eye(len(square))
    weights = np.linalg.solve(square, apart.T @ (outputs - mean)).astype(np.float32)
    return weights, mean - centre @ weights


class Pupil(nn.Module):
    """A student with what only training needs: a projection to the teacher's size."""

    def __init__(self, network: Conv4 | MobileStudent, lesson: Lesson) -> None:
        super().__init__()
        width, wanted = network.width, lesson.targets.shape[1]
        classes = lesson.chances.shape[1] or int(lesson.labels[lesson.train].max()) + 1
        self.network, self.classifier = network, nn.Linear(width, classes)
        # Features that come out of a ReLU cannot match centred ones without it, even at equal size.
        self.projection = nn.Linear(width, wanted)

    def logits(self, features: Floats) -> Floats:
        weights, offsets = (each.detach().cpu().numpy() for each in self.classifier.parameters())
        logits: Floats = features[:, : self.network.width] @ weights.T + offsets
        return logits


class Classroom:
    """What all the students of a run or a sweep share, down to their first weights."""

    def __init__(
        self,
        lesson: Lesson,
        recipe: Recipe,
        weights: dict[str, Floats] | None,
        hardware: Hardware,
        progress: Progress,
    ) -> None:
        self.lesson, self.recipe, self.hardware = lesson, recipe, hardware
        self._progress, self._start = progress, None
        torch.manual_seed(recipe.seed)
        network = MobileStudent(weights) if weights else Conv4()
        self._untrained = hardware.place(Pupil(network, lesson))
        if isinstance(network, MobileStudent):
            progress.update("Fitting the student to the photos")
            rows = self.sample(_START_ROWS)
            statistics = hardware.tensor(hardware.read(network.statistics, lesson.pixels, rows))
            network.adapt(statistics)
            with torch.no_grad():
                self._start = rows, network.mixed(statistics).cpu().numpy()

    def sample(self, most: int) -> Ints:
        """Some training rows: as many of each class as there can be, and its examples first."""
        lesson = self.lesson
        rows = np.random.default_rng(self.recipe.seed).permutation(lesson.train)
        rows = rows[np.argsort(lesson.labels[rows] == UNLABELLED, kind="stable")]
        classes = lesson.answers[rows].argmax(axis=1) if lesson.is_field else lesson.labels[rows]
        return rows[in_turns(classes)[:most]]

    def features(self, pupil: Pupil, rows: Ints) -> Floats:
        return self.hardware.read(pupil.network, self.lesson.pixels, rows)

    def train(
        self,
        step: str,
        point: Point,
        checkpoint: Path,
        *,
        judged: bool,
        blind: bool = False,
        show: Callable[[History], None] = lambda _: None,
        crashes: int = 0,
        to: Progress | None = None,
    ) -> tuple[Pupil, History]:
        """A `judged` student keeps its best weights, else its last. A `blind` one sees no class."""
        lesson, recipe, hardware = self.lesson, self.recipe, self.hardware
        pupil, soft = copy.deepcopy(self._untrained), lesson.is_field and point.taught
        self._warm_start(pupil, soft)
        rows = lesson.train
        if not point.taught:
            rows = rows[lesson.labels[rows] != UNLABELLED]
        elif not blind:
            rows = rows.repeat(self._repeats(rows))

        def losses(batch: Ints, chance: np.random.Generator) -> tuple[Tensor, dict[str, Tensor]]:
            # A field lesson has its mirrored views, each with the teacher's own answer.
            pixels = jittered(lesson.pixels[batch], chance, mirror=not lesson.is_field)
            with hardware.precision():
                features = pupil.network(hardware.tensor(pixels))
                logits, projected = pupil.classifier(features), pupil.projection(features).float()
            answers = hardware.tensor((lesson.answers if soft else lesson.labels)[batch])
            targets = hardware.tensor(lesson.targets[batch])
            classes = class_loss(logits, answers) * (not blind)
            overall, paired = global_loss(projected, targets), local_loss(projected, targets)
            total = classes + point.alpha1 * overall + point.alpha2 * paired
            return total, {"Cross-entropy": classes, "Global": overall, "Local": paired}

        def judge() -> Mark:
            features = self.features(pupil, lesson.validation)
            if lesson.is_field:
                return judging.classifier_mark(pupil.logits(features), lesson)
            return judging.episode_mark(features, lesson)

        epoch = len(lesson.train)
        samples = lesson.epochs * epoch
        checks = min(max(samples // (6 * len(lesson.validation)), 2), 25)
        paper = recipe.follows_paper and recipe.student == "conv4"
        schedule = Schedule(samples, recipe.batch, recipe.rate, recipe.seed, checks=checks)
        schedule = schedule.with_sgd() if paper else schedule
        loop = Loop(
            step, pupil, rows, epoch, losses, judge if judged else None, schedule, checkpoint
        )
        history = loop.run(to or self._progress, show, crashes)
        remember_pace(recipe.student, history.seen * recipe.side**2, history.seconds)
        return pupil, history

    def _repeats(self, rows: Ints) -> Ints:
        """How often each row is drawn. A flight is mostly healthy, but defects must be learned."""
        if not self.lesson.is_field:
            return np.ones(len(rows), np.int64)
        classes = self.lesson.answers[rows].argmax(axis=1)
        counts = np.bincount(classes)
        repeats = np.sqrt(counts.max() / counts[classes]).round().clip(1, _MOST_REPEATS)
        return np.asarray(repeats + (self.lesson.labels[rows] != UNLABELLED), np.int64)

    def _warm_start(self, pupil: Pupil, soft: bool) -> None:
        """Solve the two linear layers first: random ones would wreck the pretrained features."""
        if self._start is None:
            return
        lesson, (rows, features) = self.lesson, self._start
        known = np.ones(len(rows), bool) if soft else lesson.labels[rows] != UNLABELLED
        classes = np.eye(pupil.classifier.out_features, dtype=np.float32)
        answers = lesson.answers[rows] if soft else classes[lesson.labels[rows[known]]]
        logits = np.log(answers + 0.01 / len(classes) ** 0.5)
        for layer, (weights, offsets) in (
            (pupil.classifier, ridge(features[known], logits - logits.mean(axis=1, keepdims=True))),
            (pupil.projection, ridge(features, lesson.targets[rows])),
        ):
            state = {"weight": torch.from_numpy(weights.T), "bias": torch.from_numpy(offsets)}
            layer.load_state_dict(state)
