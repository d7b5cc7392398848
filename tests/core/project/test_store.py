import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from gridlens.core.errors import GridlensError
from gridlens.core.project import edits, schema
from gridlens.core.project.store import Project
from support import add_fake_photos


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


@pytest.fixture
def closed(tmp_path):
    with Project(tmp_path / "été #1.gridlens", create=True) as project:
        add_fake_photos(project, 3)
        edits.label(project, {1: "broken"})
    return project.path


def assert_refused_unchanged(path, cause):
    before = path.read_bytes()
    with pytest.raises(GridlensError, match=cause):
        Project(path, create=True)
    assert path.read_bytes() == before


def test_a_newer_project_is_refused(closed):
    run_sql(closed, f"PRAGMA user_version = {schema.FORMAT + 1}")
    assert_refused_unchanged(closed, "newer Gridlens")


def test_other_files_are_refused(tmp_path):
    (tmp_path / "notes").write_text("not a database, but long enough to look at" * 9)
    run_sql(tmp_path / "other", "CREATE TABLE towers (name)")
    assert_refused_unchanged(tmp_path / "notes", "not a Gridlens project")
    assert_refused_unchanged(tmp_path / "other", "not a Gridlens project")


def test_a_cut_short_project_is_called_damaged(closed):
    closed.write_bytes(closed.read_bytes()[:6000])
    assert_refused_unchanged(closed, "is damaged")


@pytest.mark.parametrize("kept", [slice(0), slice(6000), slice(100, None)])
def test_a_damaged_project_is_left_alone_and_its_backup_has_every_edit(kept, closed, cli):
    closed.write_bytes(damaged := closed.read_bytes()[kept])
    assert "automatic backup" in cli("label", closed, "x", "/nowhere/1.jpg", fails=True)
    cli("restore", closed)
    with Project(closed.with_stem(f"{closed.stem} restored")) as restored:
        assert restored.snapshot().label_names == ["broken", None, None]
    assert closed.read_bytes() == damaged


def test_a_read_only_project_can_be_read_but_not_changed(closed):
    closed.chmod(0o444)
    before = closed.read_bytes()
    with Project(closed) as project:
        assert project.snapshot().label_names == ["broken", None, None]
        with pytest.raises(GridlensError, match="read-only"):
            edits.label(project, {2: "broken"})
    assert closed.read_bytes() == before


def test_a_project_has_one_editor_and_any_number_of_readers(closed):
    with Project(closed) as project:
        with pytest.raises(GridlensError, match="already open"):
            Project(closed)
        edits.label(project, {2: "intact"})
        with Project(closed, edit=False) as reader:
            assert reader.snapshot().label_names == ["broken", "intact", None]
    Project(closed).close()


def test_a_copy_of_an_open_project_has_every_edit(project, tmp_path):
    add_fake_photos(project, 1)
    edits.label(project, {1: "broken"})
    with Project(shutil.copy(project.path, tmp_path / "copy.gridlens")) as copied:
        assert copied.snapshot().label_names == ["broken"]


def test_a_full_disk_loses_nothing_and_work_goes_on(project):
    add_fake_photos(project, 2)
    edits.label(project, {1: "broken"})
    project.query("PRAGMA max_page_count = 1")
    with pytest.raises(GridlensError, match="disk is full"):
        add_fake_photos(project, 5000, start=2)
    assert project.snapshot().label_names == ["broken", None]
    project.query("PRAGMA max_page_count = 100000")
    project.undo()
    assert project.snapshot().label_names == [None, None]


def test_a_failed_migration_leaves_the_old_format_whole(closed, monkeypatch):
    broken = ("ALTER TABLE items ADD COLUMN note TEXT", "no such statement")
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, broken))
    monkeypatch.setattr(schema, "FORMAT", schema.FORMAT + 1)
    assert_refused_unchanged(closed, "could not be used")


LABEL_FOREVER = """
import itertools, sys
from gridlens.core.project import edits
from gridlens.core.project.store import Project
project = Project(sys.argv[1])
for number in itertools.count(int(sys.argv[2])):
    edits.label(project, dict.fromkeys(range(1, 4), f"class {number}"))
    print(number, flush=True)
"""


def test_a_kill_at_any_moment_loses_no_committed_edit_and_tears_none(closed):
    chance = random.Random(0)
    for start in range(0, 6000, 1000):
        command = [sys.executable, "-c", LABEL_FOREVER, closed, str(start)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as editor:
            first = editor.stdout.readline()
            time.sleep(chance.uniform(0, 0.03))
            editor.kill()
            last = int((first + editor.stdout.read()).split()[-1])
        with Project(closed) as project:
            assert set(project.snapshot().label_names) in ({f"class {last}"}, {f"class {last + 1}"})
            assert project.query("PRAGMA integrity_check") == [("ok",)]
