import shutil
from dataclasses import replace

import psutil
import pytest

from gridlens.core import api
from gridlens.core.imaging.photo import Photo
from gridlens.core.importing import Importer, ImportPlan
from gridlens.core.predictions import Status
from gridlens.core.project import class_edits, edits
from gridlens.core.project.store import Project
from gridlens.core.session.dropping import Drop, FolderUse
from gridlens.core.session.session import Session
from support import eventually, noise, read_csv


class Ears:
    def __init__(self):
        self.reports, self.notices, self.failures = [], [], []
        self.on_import, self.on_notice = self.reports.append, self.notices.append
        self.trained = []
        self.on_trained = self.trained.append
        self.on_board = self.on_jobs = lambda: None

    def on_failure(self, error, retry):
        self.failures.append((str(error), retry))


@pytest.fixture
def ears():
    return Ears()


@pytest.fixture
def session(real_model, tmp_path, ears):
    made = Session(Project(tmp_path / "p.gridlens", create=True), ears)
    yield made
    made.close()


def settle(session):
    eventually(
        lambda: not session.jobs and not session.intake.is_reading and session.board.is_current
    )


def test_the_window_and_the_command_line_agree(session, ears, photos, tmp_path):
    session.intake.import_photos(Drop.of([photos]).plan(FolderUse.IGNORE))
    eventually(lambda: ears.reports)
    session.edit(edits.label, {1: "a", 2: "a", 11: "b", 12: "b", 21: "c"})
    settle(session)
    session.save_predictions(tmp_path / "window.csv")
    eventually(lambda: ears.notices)
    api.predict(session.path).to_csv(tmp_path / "api.csv")
    assert read_csv(tmp_path / "window.csv") == read_csv(tmp_path / "api.csv")
    assert ears.failures == []


def test_only_an_edit_that_can_change_a_verdict_refits(session, ears, photos):
    def head_after(*edit, **named):
        before = session.board.snapshot
        session.edit(*edit, **named)
        eventually(lambda: session.board.snapshot is not before and session.board.is_current)
        return session.board.fit.head

    session.intake.import_photos(Drop.of([photos]).plan(FolderUse.IGNORE))
    eventually(lambda: ears.reports)
    settle(session)
    first = head_after(edits.label, {1: "a", 2: "a", 11: "b", 12: "b"})
    assert head_after(edits.remark, [3], note="chipped") is first
    assert head_after(class_edits.rename_class, 1, "c") is first
    assert session.board.fit.model.classes == ("c", "b")
    head_after(class_edits.set_defects, {1: 2})
    assert session.board.verdicts.defect[2] > 0.5
    head_after(edits.label, {21: "d"})
    assert session.board.shown_class[21] == 2


def test_a_worker_killed_mid_import_loses_nothing_and_a_retry_finishes(session, ears, tmp_path):
    for seed in range(150):
        noise(seed).save(tmp_path / f"{seed}.png")
    session.intake.import_photos(ImportPlan(dict.fromkeys(tmp_path.glob("*.png"))))
    eventually(lambda: len(session.board.snapshot.items) >= 2)
    session.edit(edits.label, {1: "a", 2: "b"})
    psutil.Process(session.intake.worker.pid).kill()
    eventually(lambda: ears.failures and ears.reports)
    ((message, retry),) = ears.failures
    assert "background process ended" in message
    assert ears.reports[0].stopped
    retry()
    eventually(lambda: len(ears.reports) == 2)
    settle(session)
    assert len(session.board.snapshot.items) == 150
    assert session.board.snapshot.label_names[:3] == ["a", "b", None]
    assert Status.PENDING not in session.board.status


def test_photos_copied_off_a_card_outlive_it(session, ears, photos, tmp_path):
    found = Drop.of([photos / "Pylon"])
    drop = replace(found, card=photos)
    session.intake.import_photos(drop.plan(FolderUse.IGNORE, "Pylon", tmp_path / "copies"))
    eventually(lambda: ears.reports)
    shutil.rmtree(photos)
    facts = api.status(session.path)
    assert (facts["classes"], facts["missing"]) == ({"Pylon": 10}, 0)


def test_closing_commits_every_edit_asked_for(real_model, tmp_path, ears):
    session = Session(Project(tmp_path / "p.gridlens", create=True), ears)
    for number in range(30):
        session.edit(class_edits.create_class, str(number))
    session.close()
    assert len(api.status(session.path)["classes"]) == 30


def batch(*numbers, name=None):
    return [(Photo(f"/nowhere/{n}.jpg", str(n), 1, 4, 3), name) for n in numbers]


def test_undo_during_an_import_takes_back_the_label_first_and_then_the_whole_import(project):
    importer = Importer(project, ImportPlan({}))
    importer.commit(batch(1))
    edits.label(project, {1: "a"})
    importer.commit(batch(2))
    project.undo()
    assert project.snapshot().label_names == [None, None]
    project.undo()
    importer.commit(batch(3))
    assert project.snapshot().label_names == []
    project.redo()
    project.redo()
    assert project.snapshot().label_names == ["a", None]


def test_deleting_a_class_during_a_labelled_import_can_be_undone(project):
    importer = Importer(project, ImportPlan({}))
    importer.commit(batch(1, name="a"))
    class_edits.delete_class(project, 1)
    importer.commit(batch(2, name="a"))
    project.undo()
    project.undo()
    assert (project.snapshot().label_names, project.snapshot().class_names) == (["a"], ["a"])


def test_an_import_goes_on_after_more_edits_than_undo_remembers(project, monkeypatch):
    monkeypatch.setattr("gridlens.core.project.history.MAX_STEPS", 2)
    importer = Importer(project, ImportPlan({}))
    importer.commit(batch(1))
    for name in "abc":
        edits.label(project, {1: name})
    importer.commit(batch(2))
    assert project.snapshot().label_names == ["c", None]
