"""Making a lesson: dividing the project's photos, and having the teacher answer for each view."""

import shutil
import time
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...classifying import catch_up, refuse_lost_class, with_reduced_copy
from ...errors import counted
from ...features.backbones import DINOV2_SMALL
from ...features.device import with_runtime
from ...features.pipeline import FeatureStore
from ...features.runtime import Runtime
from ...jobs.progress import Progress
from ...likeness.groups import find_groups
from ...project.snapshot import UNLABELLED, Snapshot
from ...project.store import Project
from ..contract import Task
from ..costs import costs
from ..hardware import Hardware
from ..pace import remember_pace
from .division import Division, divide
from .judging import measure, teacher_scores
from .lesson import PIXELS, WEIGHTS_FOLDER, Lesson
from .planning import amounts
from .recipe import FIELD, Recipe
from .rotation import train_teacher
from .shipping import to_backbone
from .teachers import instant_teacher, pretrained_teacher
from .views import open_views, write_views

TARGET_SQUARED_LENGTH = 100  # so that an alpha means the same for any teacher
_CHUNK = 1024


def lesson_for(task: Task, recipe: Recipe, hardware: Hardware, progress: Progress) -> Lesson:
    """A resumed run keeps the lesson, and so the labels, that it began with."""
    if (lesson := Lesson.load(task.folder, recipe.side)) is None:
        shutil.rmtree(task.folder / WEIGHTS_FOLDER, ignore_errors=True)  # they had another lesson
        with Project(task.project, edit=False) as project:
            draft = partial(_draft, project, task, recipe, progress)
            lesson = with_runtime(DINOV2_SMALL, draft, progress)
        if recipe.follows_paper:
            lesson.save(task.folder)  # its teacher trains for hours
    if "teacher" in lesson.facts:
        return lesson
    if recipe.follows_paper:
        network = train_teacher(lesson, task, recipe, hardware, progress)
        progress.update("Asking the teacher")
        everything = np.arange(len(lesson.pixels))
        lesson = replace(lesson, targets=hardware.read(network, lesson.pixels, everything))
        facts = costs(to_backbone("ResNet-12", network, recipe.side))
    else:
        facts = costs(DINOV2_SMALL, progress)
    targets = lesson.targets - lesson.targets[lesson.train].mean(axis=0)
    squared = np.vecdot(targets, targets)[lesson.train].mean() + 1e-9
    lesson = replace(lesson, targets=targets * np.sqrt(TARGET_SQUARED_LENGTH / squared))
    scores = teacher_scores(lesson)
    lesson.facts["teacher"] = facts | {"title": recipe.teacher_title, "scores": scores}
    lesson.save(task.folder)
    return lesson


def _draft(
    project: Project, task: Task, recipe: Recipe, progress: Progress, runtime: Runtime
) -> Lesson:
    snapshot, store = project.snapshot(), FeatureStore.of(runtime)
    division = _readable_division(project, snapshot, recipe, runtime, progress)
    recipe = replace(recipe, **amounts(asdict(recipe), len(division.train), task.kind == "sweep"))
    rows, examples = division.rows, division.taught_examples
    hashes = [snapshot.items.hashes[row] for row in rows]
    classes = np.unique(division.labels[examples])
    if recipe.use == FIELD:
        refuse_lost_class(snapshot.labels, classes, snapshot.class_names)
        shown = np.where(np.isin(rows, examples), division.labels[rows], UNLABELLED)
        teacher = instant_teacher(store, hashes, shown, snapshot, progress)
    else:
        teacher = pretrained_teacher(store, hashes[: len(division.train)])
        # Held-out classes are numbered after those that are trained on.
        classes = np.append(classes, np.setdiff1d(division.labels[rows], classes))

    counts = np.where(np.arange(len(rows)) < len(division.train), recipe.views, 1)
    whole = np.cumsum(counts) - counts
    empty = teacher(np.ones((1, DINOV2_SMALL.feature_count), np.float32))
    answers = [np.zeros((counts.sum(), *each.shape[1:]), np.float32) for each in empty]

    def record(at: Ints, features: Floats) -> None:
        for column, values in zip(answers, teacher(features), strict=True):
            column[at] = values

    for start in range(0, len(rows), _CHUNK):
        progress.update("Reading the teacher's features", start, len(rows))
        record(whole[start : start + _CHUNK], store.load(hashes[start : start + _CHUNK])[1])
    began, asked = time.monotonic(), None if recipe.follows_paper else runtime
    crops: dict[int, Floats] = {}

    def on_crops(number: int, features: Floats) -> None:
        # In bulk: a matrix product for each photo would keep BLAS threads spinning on the cores.
        crops[number] = features
        if len(crops) * recipe.views > _CHUNK or number == len(division.train) - 1:
            at = whole[list(crops), None] + np.arange(1, recipe.views)
            record(at.ravel(), np.concatenate(list(crops.values())))
            crops.clear()

    photos, path = list(zip(hashes, counts.tolist(), strict=True)), task.folder / PIXELS
    write_views(project, photos, recipe.side, recipe.seed, asked, on_crops, path, progress)
    if asked and recipe.views > 1:
        remember_pace("teacher views", int(counts.sum()) - len(rows), time.monotonic() - began)

    numbering = np.full(len(snapshot.classes) + 1, UNLABELLED)
    numbering[classes] = np.arange(len(classes))
    validation, test = np.split(whole[len(division.train) :], [len(division.validation)])
    seen = np.union1d(examples, division.validation)  # these pick the weights, so cannot test them
    seen = seen[division.labels[seen] != UNLABELLED]
    return Lesson(
        open_views(path, recipe.side),
        _facts(snapshot, division, recipe),
        np.arange(len(division.train) * recipe.views),
        validation,
        test,
        whole,
        numbering[division.labels[rows]].repeat(counts),
        division.groups[rows].repeat(counts),
        answers[0],
        answers[1],
        answers[2],
        class_ids=np.array([snapshot.classes[each].id for each in classes]),
        seen=snapshot.items.hash_numbers[seen],
        seen_as=np.array([each.id for each in snapshot.classes])[division.labels[seen]],
    )


def _readable_division(
    project: Project, snapshot: Snapshot, recipe: Recipe, runtime: Runtime, progress: Progress
) -> Division:
    """Photos that are gone from both the disk and the cache drop out, and others step in."""
    hashes, usable = snapshot.items.hashes, np.ones(len(snapshot.items), bool)
    groups = find_groups(project, snapshot, np.arange(len(hashes)), progress)
    while True:
        division = divide(snapshot, asdict(recipe), usable, groups)
        wanted = {hashes[row] for row in division.rows}
        if not (lost := wanted - _made_readable(project, snapshot, wanted, runtime, progress)):
            break
        usable &= [each not in lost for each in hashes]
    if left_out := int((~usable).sum()):
        progress.notice(f"Training leaves out {counted(left_out, 'photo')} that cannot be read.")
    return division


def _made_readable(
    project: Project, snapshot: Snapshot, hashes: set[str], runtime: Runtime, progress: Progress
) -> set[str]:
    catch_up(project, snapshot.items.with_hashes(hashes), runtime, progress)
    return FeatureStore.of(runtime).present(list(hashes)) & with_reduced_copy(project, hashes)


def _facts(snapshot: Snapshot, division: Division, recipe: Recipe) -> dict[str, Any]:
    names = snapshot.class_names
    parts = {"train": division.train, "validation": division.validation, "test": division.test}
    return {
        "data_version": snapshot.data_version,
        "amounts": {"views": recipe.views, "epochs": recipe.epochs},
        "by_labels": division.by_labels,
        "measure": measure(recipe.use == FIELD, division.by_labels),
        "photos": {part: len(rows) for part, rows in parts.items()},
        "classes": {
            part: [names[c] for c in np.unique(division.labels[rows]) if c != UNLABELLED]
            for part, rows in parts.items()
        },
    }
