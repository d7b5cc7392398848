"""Both uses from end to end, with real weights."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import torch
from PIL import ImageOps

from gridlens.core import api
from gridlens.core.errors import GridlensError, WeightsError
from gridlens.core.features.cpu import CpuRuntime
from gridlens.core.project import class_edits
from gridlens.core.project.store import Project
from gridlens.core.training import loop
from gridlens.core.training.distil import planning, pupil, recipe
from gridlens.resources import sample
from support import KINDS, QUICK, noise, read_csv, share_right

FLAGS = [word for name, value in QUICK.items() for word in (f"--{name}", value)]


@pytest.fixture
def catalogue(known_photos, photos, tmp_path):
    """Six classes of six."""
    for kind in KINDS[:2]:
        (photos / f"Negative {kind}").mkdir()
        for seed in range(20, 26):
            ImageOps.invert(sample.draw(kind, seed)).save(photos / f"Negative {kind}/{seed}.jpg")
    for extra in photos.glob("*/[6-9].jpg"):
        extra.unlink()
    api.add(path := tmp_path / "catalogue.gridlens", photos, labels_from_folders=True)
    return path


def test_a_field_student_learns_predicts_exports_and_ages(
    home, cli, flight, photos, new_photos, tmp_path
):
    out = cli("train", flight, "--engine", "distil", "--epochs", 2, "--views", 2)
    assert "Student: MobileNetV3" in out
    assert "Agreement with the teacher on held-out photos" in out
    (run,) = json.loads(cli("runs", flight, "--json"))["runs"]
    assert (run["state"], run["active"], run["settings"]["seed"]) == ("finished", True, 0)
    assert set(run["report"]["curves"]["losses"]) == {"Cross-entropy", "Global", "Local"}
    assert not list(home.glob("data/checkpoints/*"))
    ours = api.predict(flight, new_photos).predictions
    assert share_right(ours) >= 0.9
    assert {row.engine for row in ours} == {"distil"}
    noise(size=(300, 200)).save(tmp_path / "stray.png")
    assert api.predict(flight, tmp_path / "stray.png").predictions[0].status == "unknown"

    assert "40 of 40" in cli("export", flight, "model", "drone.onnx")
    cli("predict", "drone.onnx", new_photos, "--csv", "out.csv")
    exported = [(row["label"], row["status"]) for row in read_csv(tmp_path / "out.csv")]
    assert exported == [(row.label, row.status) for row in ours]

    api.label(flight, "Pylon", photos / "Pylon/5.jpg")
    assert api.status(flight)["stale"]
    cli("predict", flight, "--csv", "out.csv")
    assert "older than the labels" in cli.errors
    cli("use", flight, "instant")
    assert (api.status(flight)["engine"], api.status(flight)["stale"]) == ("instant", False)


def test_a_student_follows_renamed_merged_and_deleted_classes(flight, new_photos, tmp_path):
    api.train(flight, engine="distil", **QUICK)
    before = api.predict(flight, new_photos).predictions
    with Project(flight) as project:
        class_edits.rename_class(project, 1, "=Isolateur")
    assert not api.status(flight)["stale"]
    with Project(flight) as project:
        class_edits.merge_classes(project, 2, 1)
        class_edits.delete_class(project, 3)
    api.export(flight, tmp_path / "m.onnx")
    for source in (flight, tmp_path / "m.onnx"):
        for old, new in zip(before, api.predict(source, new_photos), strict=True):
            if old.confidence > 0.5 and old.label == "Solar panel":
                assert new.status == "unknown"
            elif old.confidence > 0.5:
                assert new.label == ("Transformer" if old.label == "Transformer" else "=Isolateur")
    assert {row.label for row in before if row.confidence > 0.5} == set(KINDS)


def test_an_interrupted_run_resumes_without_asking_the_teacher_again(flight, monkeypatch):
    class Interrupting(api.Progress):
        def update(self, step, done=0, total=0):
            steps.append((step, done))
            if step == "Training the student" and done > total / 2 and not resumed:
                raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    steps, resumed = [], False
    with pytest.raises(KeyboardInterrupt):
        api.train(flight, engine="distil", progress=Interrupting(), **QUICK)
    assert api.status(flight)["engine"] == "instant"
    last, steps, resumed = steps[-1], [], True
    api.train(flight, engine="distil", progress=Interrupting(), **QUICK)
    assert next(each for each in steps if each[0] != "Starting to train") == last
    assert [(run["id"], run["state"]) for run in api.runs(flight)] == [(1, "finished")]


def test_divergence_and_damage_never_pass_for_a_model(cli, flight):
    cli("train", flight, "--engine", "distil", *FLAGS)
    assert "diverged" in cli(
        "train", flight, "--engine", "distil", *FLAGS, "--rate", 9000, fails=True
    )
    assert [(run["state"], run["active"]) for run in api.runs(flight)] == [
        ("finished", True),
        ("failed", False),
    ]
    assert "no model" in cli("use", flight, 2, fails=True)
    with closing(sqlite3.connect(flight)) as db, db:
        db.execute("UPDATE runs SET model = substr(model, 1, 5000)")
    assert "damaged" in cli("predict", flight, "--csv", "out.csv", fails=True)
    cli("use", flight, "instant")


def test_training_works_after_the_card_is_pulled(flight, photos, tmp_path):
    shutil.rmtree(photos)
    api.train(flight, engine="distil", **QUICK)
    assert all(row.label for row in api.predict(flight))
    assert api.export(flight, tmp_path / "m.onnx").agreeing == 40


def test_missing_student_weights_are_reported_before_any_work(flight, monkeypatch):
    def offline(*_):
        raise WeightsError("No network.")

    monkeypatch.setattr(pupil, "load_weights", offline)
    monkeypatch.setattr(CpuRuntime, "embed", None)
    with pytest.raises(WeightsError, match="Conv4 student needs no weights"):
        api.train(flight, engine="distil")


def test_the_papers_recipe_gives_a_backbone_for_any_project(catalogue, new_photos, tmp_path):
    api.train(
        catalogue, engine="distil", use="base", teacher="resnet12", side=32, epochs=3, batch=6
    )
    report = api.runs(catalogue)[0]["report"]
    assert set(report["teacher_curves"]["losses"]) == {"Class", "Rotation"}
    assert [len(names) for names in report["classes"].values()] == [2, 2, 2]
    assert report["student"]["megabytes"] < 2 < 20 < report["teacher"]["megabytes"]
    assert (
        set(report["student"]["scores"]) == set(report["teacher"]["scores"]) == {"1-shot", "5-shot"}
    )
    api.export(catalogue, tmp_path / "student.onnx")

    api.add(other := tmp_path / "other.gridlens", new_photos)
    assert api.use(other, tmp_path / "student.onnx") == 1
    (tmp_path / "student.onnx").unlink()
    for kind in KINDS:
        api.label(other, kind, [new_photos / kind / f"{n}.jpg" for n in (50, 51, 52)])
    rows = [row for row in api.predict(other) if row.status != "confirmed"]
    assert {row.engine for row in rows} == {"distil"}
    assert share_right(rows) > 0.25
    assert not api.status(other)["stale"]


def test_a_sweep_asks_the_teacher_once_and_its_best_can_be_adopted(cli, flight, monkeypatch):
    asked, embed = [], CpuRuntime.embed
    monkeypatch.setattr(CpuRuntime, "embed", lambda s, p: asked.append(len(p)) or embed(s, p))
    flags = [*FLAGS, "--epochs", 2, "--views", 3, "--alpha1", 0.3, "--alpha1-values", 0, 1]
    result = json.loads(cli("sweep", flight, *flags, "--adopt", "--json", "--csv", "sweep.csv"))
    assert asked.count(2) == 27  # each training photo's two crops
    assert len(result["points"]) == 8
    assert list(result["ablation"]) == ["No teacher", "Global", "Local", "Both"]
    assert result["measure"].startswith("Agreement")
    assert read_csv(Path("sweep.csv"))[0]["score"] == "All classes"
    api.train(flight, engine="distil", **QUICK | {"epochs": 1})
    assert result["best"].items() <= api.runs(flight)[1]["settings"].items()


def test_a_base_sweep_scores_episodes(cli, catalogue):
    flags = "--use", "base", "--side", 32, "--epochs", 1, "--alpha1-values", 0, "--alpha2-values", 0
    lines = cli("sweep", catalogue, *flags).splitlines()
    assert lines[0] == "Accuracy on unseen classes, in percent. Teacher: DINOv2-S."
    assert ["Test", "classes", "1-shot", "5-shot"] in [line.split() for line in lines]


def test_folders_can_be_classified_and_scored_with_a_student(
    real_model, photos, new_photos, monkeypatch
):
    monkeypatch.setattr(planning, "_TEACHER_VIEWS", 0)
    quick = recipe.STUDENTS["mobilenet"]._replace(side=64, work=1)
    monkeypatch.setitem(recipe.STUDENTS, "mobilenet", quick)
    assert share_right(api.classify(photos, new_photos, engine="distil").predictions) >= 0.9

    for number, photo in enumerate(sorted(photos.glob("*/*"))):  # labels that mean nothing
        (folder := photos.with_name("shuffled") / "ab"[number % 2]).mkdir(
            parents=True, exist_ok=True
        )
        photo.rename(folder / f"{number}.jpg")
    result = api.evaluate(photos.with_name("shuffled"), engine="distil", episodes=20)
    assert result.confusion.accuracy < 0.7


def test_too_few_classes_are_refused_before_a_run_is_recorded(flight):
    with pytest.raises(GridlensError, match="needs 6 classes"):
        api.train(flight, engine="distil", use="base")
    with pytest.raises(GridlensError, match="no setting “epochs”"):
        api.train(flight, epochs=3)
    assert api.runs(flight) == []


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
@pytest.mark.parametrize("settings", [{}, {"use": "base", "teacher": "resnet12"}])
def test_both_uses_train_on_the_gpu(catalogue, monkeypatch, settings):
    monkeypatch.setenv("GRIDLENS_DEVICE", "auto")
    api.train(catalogue, engine="distil", epochs=2, **settings)
    assert api.runs(catalogue)[0]["report"]["device"].startswith(torch.cuda.get_device_name())
