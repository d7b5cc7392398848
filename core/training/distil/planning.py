"""From what the user asked for to a whole recipe, with the time that it should take."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ...errors import GridlensError, counted
from ...features.backbones import MOBILENET
from ...project.photo_edits import MAX_PHOTOS
from ...project.runs import Kind, Run
from ...project.snapshot import Snapshot
from ..contract import Plan, Settings
from ..pace import pace
from . import recipe as recipes
from .division import Division, divide
from .recipe import BASE, FIELD, STUDENTS, Recipe
from .sweep import Sweep

MAX_SWEEP_POINTS = 100
MAX_VIEWS = 500_000
_TEACHER_VIEWS = 1600  # beyond the photos themselves
_SWEEP_PHOTOS = 3000
_SWEEP_SHARE = {"mobilenet": 0.4, "conv4": 0.25}  # of a run's work, for each point
_TINY_SIDE = 48
_OVERHEAD_SECONDS = 20


def make_plan(snapshot: Snapshot, kind: Kind, given: Settings, past: Sequence[Run]) -> Plan:
    use, teacher = given.get("use", FIELD), given.get("teacher", "pretrained")
    if use == FIELD and teacher != "pretrained":
        raise GridlensError("In the field the Instant model teaches. ResNet-12 needs base classes.")
    sweeping = kind == "sweep"
    settings: dict[str, Any] = {
        "use": use,
        "teacher": teacher,
        "student": "conv4" if use == BASE else "mobilenet",
        "seed": 0,
        "photos": _SWEEP_PHOTOS if sweeping and "epochs" not in given else MAX_PHOTOS,
        "held_out": 0.33 if sweeping else 0.15,  # a sweep keeps no model, so it can spare more
        "validation_classes": [],
        "test_classes": [],
        "alpha1_values": list(recipes.SWEPT_ALPHA1 if sweeping else ()),
        "alpha2_values": list(recipes.SWEPT_ALPHA2 if sweeping else ()),
        "automatic": [name for name in ("views", "epochs") if name not in given],
        **given,
    }
    division = divide(snapshot, settings)
    settings = _usual(snapshot, division, settings, past) | settings
    recipe = Recipe(**settings | amounts(settings, len(division.train), sweeping))
    if len(recipe.points) > MAX_SWEEP_POINTS:
        raise GridlensError(f"That is over the limit of {MAX_SWEEP_POINTS} students in a sweep.")
    students = len(recipe.points) if sweeping else 1
    return Plan(
        asdict(recipe),
        _summary(recipe, division),
        _seconds(recipe, division, students),
        _download(recipe),
    )


def amounts(settings: Settings, photos: int, sweeping: bool) -> dict[str, Any]:
    """Views and epochs for this many photos, unless the user has set them."""
    name, base = settings["student"], settings["use"] == BASE
    views = 1 if base else min(1 + _TEACHER_VIEWS // photos, 12)
    if "views" not in settings["automatic"]:
        views = settings["views"]
    if photos * views > MAX_VIEWS:
        raise GridlensError(f"That is over the limit of {MAX_VIEWS:,} views. Use fewer of each.")
    passes = int(STUDENTS[name].work / (photos * views * settings["side"] ** 2))
    if "epochs" not in settings["automatic"]:
        epochs = settings["epochs"]
    elif sweeping:
        epochs = min(max(int(passes * _SWEEP_SHARE[name]), 1), 30)
    elif base and (name == "conv4" or settings["teacher"] == "resnet12"):
        epochs = recipes.PAPER_EPOCHS
    else:
        epochs = min(max(passes, 2), 60)
    return {"views": views, "epochs": epochs}


def _usual(
    snapshot: Snapshot, division: Division, settings: Settings, past: Sequence[Run]
) -> dict[str, Any]:
    student = STUDENTS[settings["student"]]
    paper = (settings["teacher"], settings["student"]) == ("resnet12", "conv4")
    some = (snapshot.items[row].extent for row in division.train[:200])
    tiny = np.median([max(each.width, each.height) for each in some]) <= _TINY_SIDE
    alpha1, alpha2, _ = _adopted(settings, past) or (recipes.ALPHA1, recipes.ALPHA2, True)
    return {
        "alpha1": alpha1,
        "alpha2": alpha2,
        "rate": recipes.PAPER_RATE if paper else student.rate,
        "batch": student.batch,
        "side": student.side // 2 if tiny else student.side,
    }


def _adopted(settings: Settings, past: Sequence[Run]) -> recipes.Point | None:
    """The best of the sweep that was last adopted for this use, student and teacher."""
    adopted = [
        run
        for run in past
        if run.report.get("adopted")
        and all(run.settings[name] == settings[name] for name in ("use", "student", "teacher"))
    ]
    latest = max(adopted, key=lambda run: run.report["adopted"], default=None)
    return Sweep(latest.settings, latest.report).best if latest else None


def _summary(recipe: Recipe, division: Division) -> str:
    photos = counted(len(division.train), "photo")
    teaching = f"{recipe.teacher_title} teaches {STUDENTS[recipe.student].title} on {photos}"
    if recipe.use == BASE:
        train, validation, test = (
            len(np.unique(division.labels[rows]))
            for rows in (division.train, division.validation, division.test)
        )
        return f"{teaching} of {train} classes; {validation} more validate it and {test} test it."
    held = counted(len(division.validation), "labelled photo" if division.by_labels else "photo")
    return f"{teaching}; {held} are held out to check it."


def _seconds(recipe: Recipe, division: Division, students: int) -> float:
    photos = len(division.train)
    work = recipe.epochs * photos * recipe.views * recipe.side**2
    seconds = students * (work / pace(recipe.student, STUDENTS[recipe.student].pace) + 2)
    if recipe.follows_paper:
        seconds += work / pace("resnet12", 2.5e4)
    else:
        seconds += photos * (recipe.views - 1) / pace("teacher views", 50)
    return seconds + len(division.rows) / pace("reading", 700) + _OVERHEAD_SECONDS


def _download(recipe: Recipe) -> str:
    from ...features.weights import downloads

    return downloads([MOBILENET] if recipe.student == "mobilenet" else [])
