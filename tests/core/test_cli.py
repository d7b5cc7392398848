"""The command line, and through it the Python API, with real weights."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gridlens.core import api
from gridlens.core.project.store import Project
from gridlens.resources import sample
from support import KINDS, PER_KIND, noise, read_csv

pytestmark = pytest.mark.usefixtures("real_model")
TOTAL = len(KINDS) * PER_KIND


@pytest.fixture
def examples(photos, tmp_path):
    folder = tmp_path / "examples"
    for kind in KINDS:
        (folder / kind).mkdir(parents=True)
        for seed in range(4):
            (photos / kind / f"{seed}.jpg").rename(folder / kind / f"{seed}.jpg")
    return folder


def assert_all_right(rows):
    assert rows
    assert [row["label"] for row in rows] == [Path(row["path"]).parent.name for row in rows]


def test_classify_predicts_reports_bad_files_and_keeps_twins(cli, examples, photos, tmp_path):
    shutil.copy(photos / "Pylon/5.jpg", photos / "Pylon/twin.jpg")
    shutil.copy(examples / "Pylon/0.jpg", photos / "Pylon/seen.jpg")
    (photos / "cut.jpg").write_bytes((photos / "Pylon/5.jpg").read_bytes()[:3000])
    (photos / "notes.jpg").write_text("not a photo")
    noise().save(photos / "stray.png")
    cli("classify", "--examples", examples, photos, "--csv", "out.csv")
    assert "cut.jpg: cut short" in cli.errors
    assert "notes.jpg: not an image" in cli.errors
    assert (tmp_path / "out.csv").read_bytes().startswith(b"path,label,confidence,engine,status")
    rows = {
        Path(row["path"]).relative_to(photos).as_posix(): row
        for row in read_csv(tmp_path / "out.csv")
    }
    stray = rows.pop("stray.png")
    assert (stray["status"], stray["label"] in KINDS) == ("unknown", True)
    assert len(rows) == TOTAL - 16 + 2
    assert_all_right(list(rows.values()))
    assert rows["Pylon/twin.jpg"]["confidence"] == rows["Pylon/5.jpg"]["confidence"]
    assert [name for name, row in rows.items() if row["status"] == "confirmed"] == [
        "Pylon/seen.jpg"
    ]


def test_a_project_from_add_to_evaluate(cli, examples, photos, tmp_path):
    assert "Added 16 photos, 16 labelled" in cli(
        "add", "p.gridlens", examples, "--labels-from-folders"
    )
    cli("add", "p.gridlens", photos)
    assert "24 already in the project" in cli("add", "p.gridlens", "flight")
    cli("label", "p.gridlens", "pylon", "flight/Pylon/8.jpg", photos / "Pylon/9.jpg")
    facts = json.loads(cli("status", "p.gridlens", "--json"))
    assert (facts["photos"], facts["labelled"]) == (TOTAL, 18)
    assert facts["classes"] == dict.fromkeys(KINDS, 4) | {"Pylon": 6}
    untrained = cli("predict", "p.gridlens", "--csv", "-")
    cli("train", "p.gridlens")
    assert cli("predict", "p.gridlens", "--csv", "-") == untrained
    cli("predict", "p.gridlens", "--csv", "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert_all_right(rows)
    assert sum(row["status"] == "confirmed" for row in rows) == 18
    (result,) = json.loads(cli("evaluate", "p.gridlens", "--episodes", 5, "--json"))["engines"]
    assert [(each["shots"], each["items"]) for each in result["episodes"]] == [(1, 18)]
    assert result["cross_validation"]["items"] == 18
    assert "4-way 2-shot: 100.0%" in cli("evaluate", examples, "--shots", 2, "--episodes", 5)


def test_new_photos_are_not_added_and_do_not_sway_each_other(examples, photos, tmp_path):
    project = tmp_path / "p.gridlens"
    api.add(project, examples, labels_from_folders=True)
    together = {row.path: row.confidence for row in api.predict(project, photos)}
    (alone,) = api.predict(project, photos / "Pylon/7.jpg")
    assert alone.confidence == pytest.approx(together[alone.path], abs=1e-4)
    assert api.status(project)["photos"] == 16


def test_a_label_given_after_training_counts(examples, photos, tmp_path):
    project = tmp_path / "p.gridlens"
    api.add(project, examples, labels_from_folders=True)
    api.train(project)
    api.label(project, "Tower", examples / "Pylon")
    assert {row.label for row in api.predict(project, photos / "Pylon")} == {"Tower"}


def test_a_folder_never_overrules_a_label(examples, tmp_path):
    project = tmp_path / "p.gridlens"
    api.add(project, examples)
    api.label(project, "Insulator", examples / "Pylon/0.jpg")
    report = api.add(project, examples, labels_from_folders=True)
    assert [each.path for each in report.kept_labels] == [examples / "Pylon/0.jpg"]
    assert api.status(project)["classes"]["Insulator"] == 5


def test_classes_work_after_the_card_is_pulled_and_the_cache_is_gone(
    examples, photos, home, tmp_path
):
    api.add(tmp_path / "p.gridlens", examples, labels_from_folders=True)
    shutil.rmtree(examples)
    (home / "cache" / "photos.sqlite").unlink()
    assert_all_right([row._asdict() for row in api.predict(tmp_path / "p.gridlens", photos)])


def test_a_reused_path_is_a_new_photo_and_the_old_label_stays_with_the_old_one(examples, tmp_path):
    project, reused = tmp_path / "p.gridlens", examples / "Pylon/0.jpg"
    api.add(project, examples, labels_from_folders=True)
    sample.draw("Transformer", 50).save(reused)
    assert api.add(project, examples).added == 1
    rows = [
        (row.label, row.status == "confirmed")
        for row in api.predict(project)
        if row.path == str(reused)
    ]
    assert rows == [("Pylon", True), ("Transformer", False)]


def test_moved_and_renamed_photos_are_found_by_content(cli, examples, tmp_path):
    cli("add", "p.gridlens", examples, "--labels-from-folders")
    moved = examples.rename(tmp_path / "archive")
    (moved / "Pylon/0.jpg").rename(moved / "Pylon/renamed.jpg")
    (moved / "Pylon/1.jpg").unlink()
    assert "16 missing" in cli("status", "p.gridlens")
    assert "Relinked 15 photos; 1 still missing" in cli("relink", "p.gridlens", moved)
    moved.rename(tmp_path / "again")
    assert "Added 0 photos, 15 relinked" in cli("add", "p.gridlens", "again")


def test_a_project_moved_with_its_photos_needs_no_relinking(photos, tmp_path):
    api.add(photos / "p.gridlens", photos / "Pylon")
    moved = photos.rename(tmp_path / "elsewhere") / "p.gridlens"
    assert api.status(moved)["missing"] == 0
    with Project(moved) as project:
        assert not any(photo.problem() for photo in project.snapshot().items.photos)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
def test_a_file_name_that_is_not_unicode(cli, examples, photos, tmp_path):
    (photos / "Pylon/5.jpg").rename(examples / "Pylon" / os.fsdecode(b"pyl\xf4ne.jpg"))
    cli("add", "p.gridlens", examples, "--labels-from-folders")
    cli("predict", "p.gridlens", "--csv", "out.csv")
    assert len(read_csv(tmp_path / "out.csv")) == 17


def test_failures_name_their_cause_and_change_nothing(cli, examples, photos, tmp_path):
    assert "does not exist" in cli("add", "p.gridlens", "typo", fails=True)
    assert "no project at" in cli("status", "p.gridlens", fails=True)
    assert "two classes" in cli(
        "classify", "--examples", examples / "Pylon", photos, "--csv", "o.csv", fails=True
    )
    cli("add", "p.gridlens", examples / "Pylon")
    assert "two classes" in cli("predict", "p.gridlens", "--csv", "o.csv", fails=True)
    assert "no engine" in cli("train", "p.gridlens", "--engine", "magic", fails=True)
    mixed = examples / "Pylon/0.jpg", photos / "Pylon/9.jpg"
    assert "not in the project" in cli("label", "p.gridlens", "a", *mixed, fails=True)
    with Project(tmp_path / "p.gridlens"):
        assert "already open" in cli("label", "p.gridlens", "a", mixed[0], fails=True)
        assert "0 labelled" in cli("status", "p.gridlens")
    assert not (tmp_path / "o.csv").exists()


WATCHED = """
import sys
def no_network(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), arguments
sys.addaudithook(no_network)
from gridlens.core.cli.main import main
assert main(sys.argv[1:]) == 0
assert not {"torch", "PySide6", "huggingface_hub"} & sys.modules.keys()
"""


def test_once_prepared_it_needs_neither_the_network_nor_torch(examples, photos):
    words = ["classify", "--examples", examples, photos / "Pylon", "--csv", "-"]
    done = subprocess.run([sys.executable, "-c", WATCHED, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(",Pylon,") == 6


def test_a_replaced_file_never_gets_the_old_photos_prediction(examples, tmp_path):
    project, reused = tmp_path / "p.gridlens", tmp_path / "frame.bmp"
    sample.draw("Pylon", 50).save(reused)
    api.add(project, [examples, reused], labels_from_folders=True)
    os.utime(reused, (1, 1))
    assert api.predict(project).predictions[-1].label == "Pylon"
    sample.draw("Insulator", 50).save(reused)  # the same size, byte for byte
    row = api.predict(project).predictions[-1]
    assert (row.label, row.status, row.note) == ("", "unknown", "file replaced by another photo")


def test_a_class_never_vanishes_silently(cli, examples, photos):
    (examples / "Raw only").mkdir()
    cli("classify", "--examples", examples, photos / "Pylon/5.jpg", "--csv", "-")
    assert "Raw only: no photos" in cli.errors
    shutil.copy(examples / "Pylon/0.jpg", examples / "Raw only")
    cli("add", "p.gridlens", examples, "--labels-from-folders")
    assert "“Raw only” has no usable" in cli("predict", "p.gridlens", "--csv", "-", fails=True)


def test_an_example_gets_its_copy_even_after_the_cache_was_cleared(examples, home, tmp_path):
    api.add(tmp_path / "p.gridlens", examples)
    (home / "cache" / "photos.sqlite").unlink()
    api.label(tmp_path / "p.gridlens", "Pylon", examples / "Pylon")
    with Project(tmp_path / "p.gridlens") as project:
        assert project.examples_without_copy() == []


def test_relinking_never_gives_one_file_two_items(photos, tmp_path):
    twins = shutil.copytree(photos / "Pylon", tmp_path / "twins")
    api.add(tmp_path / "p.gridlens", [photos / "Pylon", twins])
    shutil.rmtree(twins)
    assert api.relink(tmp_path / "p.gridlens", photos) == (0, PER_KIND)


def test_a_damaged_stored_model_is_refitted_and_no_csv_replaces_a_project(cli, examples, photos):
    cli("add", "p", examples, "--labels-from-folders")
    cli("train", "p")
    with Project("p") as project, project.transaction() as db:
        db.execute("UPDATE models SET arrays = zeroblob(99)")
    assert ",Pylon," in cli("predict", "p", photos / "Pylon/5.jpg", "--csv", "-")
    assert "photo or a project" in cli("predict", "p", "--csv", "p", fails=True)


def test_a_card_pulled_mid_import_keeps_what_was_read_and_a_retry_adds_the_rest(
    real_model, photos, tmp_path
):
    class Pulling(api.Progress):
        def update(self, step, done=0, total=0):
            if done == 3 and photos.exists():
                photos.rename(tmp_path / "pocket")

    path = tmp_path / "line.gridlens"
    (photos / "later").mkdir()
    for seed in range(100):  # more than are ever read ahead
        noise(seed).save(photos / "later" / f"{seed}.png")
    first = api.add(path, photos, labels_from_folders=True, progress=Pulling())
    assert first.added >= 3
    assert {reason for _, reason in first.skipped} == {"the file is missing"}
    (tmp_path / "pocket").rename(photos)
    assert api.add(path, photos, labels_from_folders=True).added == 140 - first.added
    assert (api.status(path)["labelled"], api.status(path)["missing"]) == (140, 0)
