"""The paper's own teacher: a ResNet-12 that learns each photo's class and rotation (Eq. 3)."""

import numpy as np
import torch
from torch import Tensor, nn

from ...arrays import Ints
from ...errors import Cancelled
from ...jobs.progress import Progress
from ..contract import Task
from ..hardware import Hardware
from ..loop import Loop, Mark, Schedule
from ..pace import remember_pace
from .judging import curves, episode_mark
from .lesson import WEIGHTS_FOLDER, Lesson
from .losses import class_loss, rotated
from .networks import ResNet12
from .recipe import PAPER_RATE, Recipe
from .views import jittered


def train_teacher(
    lesson: Lesson, task: Task, recipe: Recipe, hardware: Hardware, progress: Progress
) -> ResNet12:
    torch.manual_seed(recipe.seed)
    network, classes = ResNet12(), int(lesson.labels[lesson.train].max()) + 1
    by_class, by_turn = nn.Linear(network.width, classes), nn.Linear(network.width, 4)
    model = hardware.place(nn.ModuleList([network, by_class, by_turn]))

    def losses(rows: Ints, chance: np.random.Generator) -> tuple[Tensor, dict[str, Tensor]]:
        pixels, turns = rotated(hardware.tensor(jittered(lesson.pixels[rows], chance, mirror=True)))
        with hardware.precision():
            features = network(pixels)
            logits = by_class(features), by_turn(features)
        labels = hardware.tensor(lesson.labels[rows]).repeat(4)
        terms = {"Class": class_loss(logits[0], labels), "Rotation": class_loss(logits[1], turns)}
        return terms["Class"] + terms["Rotation"], terms

    def judge() -> Mark:
        return episode_mark(hardware.read(network, lesson.pixels, lesson.validation), lesson)

    rows, epochs = lesson.train, lesson.epochs
    schedule = Schedule(
        epochs * len(rows), recipe.batch, PAPER_RATE, recipe.seed, checks=min(epochs, 20)
    ).with_sgd()
    checkpoint = task.folder / WEIGHTS_FOLDER / "teacher.safetensors"
    loop = Loop("Training the teacher", model, rows, len(rows), losses, judge, schedule, checkpoint)
    history = loop.run(
        progress,
        lambda so_far: progress.deliver(lesson.facts | {"teacher_curves": curves(so_far)}),
        task.crashes,
    )
    if history.stopped:
        raise Cancelled("Stopped before there was a student to keep.")
    remember_pace("resnet12", history.seen * recipe.side**2, history.seconds)
    lesson.facts["teacher_curves"] = curves(history)
    return network
