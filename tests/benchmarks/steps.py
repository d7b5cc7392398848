"""Each feature once, in the order of a day's work, as each of the three interfaces asks for it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gridlens.core import api
from gridlens.core.curating.dataset import Terms
from gridlens.core.exchange.label_tables import read_labels
from gridlens.core.labelling import Tables
from gridlens.core.project import class_edits
from gridlens.core.project.snapshot import SplitRule


class Day(NamedTuple):
    """`few` and `rest` are label tables: five photos a class, and all the others."""

    photos: Path
    few: Path
    rest: Path
    out: Path

    @property
    def project(self):
        return self.out / "day.gridlens"


class Step(NamedTuple):
    """`command` lacks the project. `window` starts the work, and may return what to wait for."""

    command: list
    program: Callable
    window: Callable


def inspecting(day):
    project, out = day.project, day.out
    return {
        "add photos": Step(
            ["add", day.photos],
            lambda: api.add(project, day.photos),
            lambda user: user.add(day.photos),
        ),
        "label five a class": _table(day, day.few),
        "predictions to CSV": Step(
            ["predict", "--csv", out / "all.csv"],
            lambda: api.predict(project).to_csv(out / "all.csv"),
            lambda user: user.session.save_predictions(out / "all.csv") or (out / "all.csv").exists,
        ),
        "suggest": Step(
            ["suggest", "--count", 16],
            lambda: api.suggest(project, 16),
            lambda user: user.suggest(),
        ),
        "export the model": Step(
            ["export", "model", out / "model.onnx"],
            lambda: api.export(project, out / "model.onnx"),
            lambda user: user.answer(user.session.exports.model, 0, out / "model.onnx"),
        ),
        "copies by class": Step(
            ["export", "folders", out / "copies"],
            lambda: api.copy_by_class(project, out / "copies"),
            lambda user: user.session.exports.copies(out / "copies", False),
        ),
        "mark a defect": Step(
            ["defect", "class 0"],
            lambda: api.mark_defect(project, "class 0"),
            lambda user: user.session.edit(class_edits.set_defects, {user.class_id("class 0"): 2}),
        ),
        "report": _report(day),
    }


def curating(day):
    project, out = day.project, day.out
    return {
        "label all from a table": _table(day, day.rest),
        "evaluate": Step(["evaluate"], lambda: api.evaluate(project), lambda user: user.evaluate()),
        "check": Step(["check"], lambda: api.check(project), lambda user: user.check()),
        "split": Step(
            ["split"],
            lambda: api.split(project),
            lambda user: user.answer(user.session.curating.split, SplitRule(), callbacks=2),
        ),
        "export the data set": Step(
            ["export", "dataset", out / "set"],
            lambda: api.export_dataset(project, out / "set"),
            lambda user: user.answer(user.session.exports.dataset, out / "set", Terms()),
        ),
        "export a class pack": Step(
            ["export", "pack", out / "set.gridpack"],
            lambda: api.export_pack(project, out / "set.gridpack"),
            lambda user: user.answer(user.session.exports.pack, out / "set.gridpack"),
        ),
        "merge a project": Step(
            ["merge", out / "colleague.gridlens"],
            lambda: api.merge(project, out / "colleague.gridlens"),
            lambda user: user.session.curating.merge(out / "colleague.gridlens"),
        ),
    }


def training(day):
    brief = {"epochs": 1, "views": 1, "side": 64}
    points = {"alpha1_values": [0, 1], "alpha2_values": [0]}
    return {
        "train the ensemble": _run(day, "train", "ensemble", {}),
        "ablate the ensemble": _run(day, "ablate", "ensemble", {"episodes": 2}),
        "train layer entropy": _run(day, "train", "entropy", {}),
        "distil, one epoch": _run(day, "train", "distil", brief),
        "sweep, one epoch": _run(day, "sweep", "distil", brief | points),
    }


def finding(day):
    """Here `few` holds the boxes of five frames."""
    project, out = day.project, day.out
    return {
        "add photos": inspecting(day)["add photos"],
        "take in boxes": Step(
            ["add", "--boxes", day.few],
            lambda: api.add(project, boxes=day.few),
            lambda user: user.session.exports.take_boxes(day.few),
        ),
        "find": Step(
            ["find", "--keep"],
            lambda: api.find(project, keep=True),
            lambda user: user.session.finding.start(),
        ),
        "export boxes": Step(
            ["export", "boxes", out / "boxes.json"],
            lambda: api.export_boxes(project, out / "boxes.json"),
            lambda user: user.session.exports.boxes("coco", out / "boxes.json"),
        ),
        "report": _report(day, "all"),
    }


def _table(day, table):
    return Step(
        ["add", "--labels", table],
        lambda: api.add(day.project, labels=table),
        lambda user: user.session.curating.take_tables(lambda: Tables([read_labels(table)])),
    )


def _report(day, scope="findings"):
    path = day.out / "report.pdf"
    return Step(
        ["export", "report", path, "--scope", scope],
        lambda: api.report(day.project, path, scope=scope),
        lambda user: user.answer(user.session.exports.report, path, scope),
    )


def _run(day, verb, engine, settings):
    named = {"engine": engine, **settings} if verb == "train" else settings
    flags = [
        word
        for name, value in named.items()
        for word in (f"--{name.replace('_', '-')}", *(value if type(value) is list else [value]))
    ]
    kind = "study" if verb == "ablate" else verb
    return Step(
        [verb, *flags],
        lambda: getattr(api, verb)(day.project, **named),
        lambda user: user.session.training.start(engine, kind, settings),
    )
