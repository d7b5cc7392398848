import subprocess
import sys
import threading
from importlib.metadata import version

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from safetensors.numpy import save_file

from gridlens.core import api
from gridlens.core.features.backbones import DINOV2_SMALL
from gridlens.core.features.weights import load_weights
from gridlens.core.predictions import Status
from gridlens.core.project import edits
from gridlens.core.project.store import Project
from gridlens.gui.main import show_errors_in


def test_an_import_ends_with_what_was_skipped_and_why(user, real_model, photos):
    folder = photos / "Pylon"
    (folder / "0.jpg").write_bytes((folder / "0.jpg").read_bytes()[:3000])
    (folder / "flight.srt").write_text("subtitles")
    user.drop([folder])
    banner = user.banner("import")
    assert banner.text.text() == "Added 9 photos, 2 skipped."
    user.click(banner.buttons["See which and why"])
    report = user.dialog()
    rows = [report.table.topLevelItem(n) for n in range(2)]
    assert [(row.text(0), row.text(1)[:9]) for row in rows] == [
        ("flight.srt", "not a sup"),
        ("0.jpg", "cut short"),
    ]
    user.click(report.confirm)
    user.settle()


def test_a_drop_without_photos_starts_no_project(user, tmp_path):
    (tmp_path / "notes.txt").write_text("")
    user.drop([tmp_path / "notes.txt"])
    assert "notes.txt" in user.banner("error").text.text()
    assert user.window.workspace is None


def test_moved_photos_are_relinked_in_one_step(user, labelled, photos, tmp_path):
    user.command("w")
    user.answer_file_dialogs_with(photos.rename(tmp_path / "moved"))
    user.drop([labelled])
    banner = user.banner("missing")
    assert banner.text.text().startswith("40 photos")
    user.click(banner.buttons["Relink…"])
    user.wait(lambda: "missing" not in user.window.banners.shown)
    assert api.status(labelled)["missing"] == 0


def test_a_project_open_elsewhere_is_refused_and_ours_stays(user, labelled, project):
    user.drop([project.path])
    assert "already open" in user.banner("error").text.text()
    assert user.window.workspace.path == labelled


def test_new_never_replaces_a_project(user, labelled):
    user.command("w")
    user.answer_file_dialogs_with(labelled)
    user.command("n")
    assert "already exists" in user.banner("error").text.text()
    assert api.status(labelled)["labelled"] == 12


def test_a_read_only_project_predicts_but_refuses_edits(user, labelled):
    user.command("w")
    labelled.chmod(0o444)
    user.drop([labelled])
    user.settle()
    assert "read-only" in user.banner("read-only").text.text()
    assert Status.PENDING not in user.board.status
    user.select(5)
    user.press("1")
    assert "read-only" in user.banner("error").text.text()
    with Project(labelled) as project:
        assert len(project.snapshot().example_rows) == 12


def test_offline_without_weights_work_goes_on_until_a_folder_brings_them(
    user, prepared_network, photos, tmp_path, monkeypatch
):
    stick = tmp_path / "stick"
    stick.mkdir()
    halves = {name: each.astype(np.float16) for name, each in load_weights(DINOV2_SMALL).items()}
    save_file(halves, stick / "model.safetensors")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    user.drop(sorted(photos.glob("[IP]*/*")))
    banner = user.banner("weights")
    assert "could not be downloaded" in banner.text.text()
    user.wait(lambda: len(user.board.snapshot.items) == 20)
    user.edit(
        lambda: user.window.workspace.session.edit(edits.label, {1: "a", 2: "a", 11: "b", 12: "b"})
    )
    user.answer_file_dialogs_with(stick)
    user.click(banner.buttons["Choose a folder…"])
    user.wait(lambda: Status.PENDING not in user.board.status)
    assert user.board.verdicts.top[:, 0].tolist() == [0] * 10 + [1] * 10
    assert user.window.status.device.text() == "CPU"


def test_an_unexpected_error_on_any_thread_is_logged_and_shown(user, home, monkeypatch):
    for hooks in (sys, threading):
        monkeypatch.setattr(hooks, "excepthook", hooks.excepthook)
    show_errors_in(user.window)
    threading.Thread(target=lambda: 1 / 0).start()
    assert "ZeroDivisionError" in user.banner("error").text.text()
    assert "Traceback" in (home / "logs" / "gridlens.log").read_text()
    assert user.window.isVisible()


def test_a_crash_is_told_of_once_at_the_next_start(home):
    script = "import os\nfrom gridlens.core.logs import *\n"
    script += "with recording_crashes() as crashed: print(crashed, flush=True); "
    endings = "os.abort()", "pass", "pass"
    runs = [
        subprocess.run([sys.executable, "-c", script + e], capture_output=True, cwd=home)
        for e in endings
    ]
    assert [each.stdout.strip() for each in runs] == [b"False", b"True", b"False"]
    assert "Aborted" in next((home / "logs").glob("crash-*")).read_text()


def test_help_has_the_guide_the_version_and_why_the_device_was_chosen(user, labelled):
    user.press(Qt.Key.Key_F1, Qt.KeyboardModifier.ShiftModifier)
    assert "Classify a flight" in user.dialog().text.toPlainText()
    user.dialog().close()
    next(a for a in user.window.findChildren(QAction) if a.text() == "&About Gridlens").trigger()
    facts = user.dialog().facts
    user.dialog().close()
    assert facts["Version"].startswith(version("gridlens"))
    assert (facts["Device"][:3], facts["Why"]) == ("CPU", "GRIDLENS_DEVICE is set to cpu.")


def test_a_damaged_project_offers_its_backup(user, flight):
    flight.write_bytes(flight.read_bytes()[:9000])
    user.drop([flight])
    user.click(user.banner("damage").buttons["Restore the backup"])
    user.wait(lambda: user.window.workspace)
    assert user.board.snapshot.counts.tolist() == [3] * 4
