"""A whole run or sweep, from the project to the report. This is where torch is loaded."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from torch.nn import Module

from ...errors import Cancelled, Diverged, GridlensError
from ...features.backbones import OnnxBackbone
from ...folders import save_bytes
from ...jobs.progress import Progress, Share
from ..contract import Outcome, Task
from ..costs import costs
from ..hardware import Hardware, is_out_of_memory, with_hardware
from . import judging, shipping
from .lesson import WEIGHTS_FOLDER
from .pupil import Classroom, Pupil, student_weights
from .recipe import STUDENTS, Recipe
from .stored import dump_student
from .sweep import OWN_CLASSES, Scores
from .teaching import lesson_for


def in_classroom[Result](
    work: Callable[[Task, Progress, Classroom], Result], task: Task, progress: Progress
) -> Result:
    recipe = Recipe(**task.settings)
    weights = student_weights(recipe, progress)

    def attempt(hardware: Hardware) -> Result:
        lesson = lesson_for(task, recipe, hardware, progress)
        return work(task, progress, Classroom(lesson, recipe, weights, hardware, progress))

    try:
        return with_hardware(attempt, progress)
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise GridlensError("Memory ran out. Close other programs, then resume.") from error


def train(task: Task, progress: Progress, room: Classroom) -> Outcome:
    lesson, facts = room.lesson, _facts(room)
    pupil, history = room.train(
        "Training the student",
        room.recipe.point,
        task.folder / WEIGHTS_FOLDER / "student.safetensors",
        judged=True,
        show=lambda so_far: progress.deliver(facts | {"curves": judging.curves(so_far)}),
        crashes=task.crashes,
    )
    if not history.seen:
        raise Cancelled("Stopped before there was a student to keep.")
    progress.update("Packing the student")
    network = shipping.finished_network(room, pupil)
    head = shipping.field_head(room, pupil, network) if lesson.is_field else None
    scores, backbone = _exams(room, pupil, network), _backbone(room, network)
    # Episodes on a field student's own classes would flatter it beside its teacher.
    shown = scores["test"] or {OWN_CLASSES: scores["validation"][OWN_CLASSES]}
    student = costs(backbone) | {"scores": shown}
    report = facts | {
        "student": student,
        "curves": judging.curves(history),
        "fixed_head": head is not None,
        "seconds": history.seconds,
        "batch": history.batch,
    }
    return Outcome(report, dump_student(backbone, head, vars(lesson)), history.stopped)


def sweep(task: Task, progress: Progress, room: Classroom) -> Outcome:
    """Each student keeps its last weights, so that no score was picked for being high."""
    points, record = room.recipe.points, task.folder / WEIGHTS_FOLDER / "points.json"
    done: list[dict[str, Any]] = json.loads(record.read_bytes()) if record.exists() else []
    report = _facts(room) | {"points": done}
    train = partial(room.train, "Sweeping the alphas", judged=False, crashes=task.crashes)
    for number, point in list(enumerate(points))[len(done) :]:
        progress.deliver(report)
        checkpoint = task.folder / WEIGHTS_FOLDER / f"point {number}.safetensors"
        share = Share(progress, "Sweeping the alphas", number, len(points), stoppable=True)
        results: dict[str, Scores] = {"validation": {}, "test": {}}
        with suppress(Diverged):  # one alpha that is too high must not cost the others
            pupil, _ = train(point, checkpoint, to=share)
            if progress.stopping:
                break
            results = _exams(room, pupil, shipping.finished_network(room, pupil))
        done.append(point._asdict() | results)
        save_bytes(json.dumps(done).encode(), record)
        checkpoint.unlink(missing_ok=True)
    if not done:
        raise Cancelled("Stopped before any student had finished.")
    if not any(each["validation"] for each in done):
        raise Diverged("Every student of the sweep diverged. Try a lower learning rate.")
    return Outcome(report, None, stopped=len(done) < len(points))


def blind_backbone(task: Task, progress: Progress, room: Classroom) -> OnnxBackbone:
    checkpoint = task.folder / WEIGHTS_FOLDER / "student.safetensors"
    train = partial(room.train, "Training a student without labels", judged=False, blind=True)
    return _backbone(room, train(room.recipe.point, checkpoint)[0].network)


def _facts(room: Classroom) -> dict[str, Any]:
    return room.lesson.facts | {"device": room.hardware.title}


def _backbone(room: Classroom, network: Module) -> OnnxBackbone:
    return shipping.to_backbone(STUDENTS[room.recipe.student].title, network, room.recipe.side)


def _exams(room: Classroom, pupil: Pupil, network: Module) -> dict[str, Scores]:
    lesson = room.lesson
    results: dict[str, Scores] = {"validation": {}, "test": {}}
    for part, rows in (("validation", lesson.validation), ("test", lesson.test)):
        if len(rows):
            features, logits = room.hardware.read(network, lesson.pixels, rows), None
            if lesson.is_field:
                features, logits = judging.centred(features[:, :-1]), pupil.logits(features)
            results[part] = judging.exam(lesson, rows, features, logits)
    return results
