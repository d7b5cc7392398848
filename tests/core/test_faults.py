"""A full disk, a changed photo and damaged caches: a message or a repair, and nothing lost."""

import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest

from gridlens.core import api
from gridlens.core.curating import packs
from gridlens.core.curating.unpacking import install_pack
from gridlens.core.errors import GridlensError, WeightsError, disk_full
from gridlens.core.features import device, weights
from gridlens.core.imaging.item import Box
from gridlens.core.project import regions, runs
from gridlens.core.project.store import Project
from gridlens.resources import sample
from support import KINDS, QUICK

EXPORTS = {
    "predictions.csv": lambda path, out: api.predict(path).to_csv(out),
    "model.onnx": api.export,
    "line.gridpack": api.export_pack,
    "report.pdf": api.report,
    "report.html": api.report,
    "report.csv": api.report,
    "report.geojson": api.report,
    "reports": api.report,
    "copies": api.copy_by_class,
    "set": api.export_dataset,
    "boxes.json": api.export_boxes,
    "voc": lambda path, out: api.export_boxes(path, out, form="voc"),
    "yolo": lambda path, out: api.export_boxes(path, out, form="yolo"),
}


@contextmanager
def full_disk(room):
    """The system itself refuses to write any file past `room` bytes, whichever library tries."""
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        with pytest.raises(GridlensError, match=r"disk is full|and not full"):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.fixture
def small(real_model, photos, tmp_path):
    """A project of two classes, with three examples each."""
    for kind in KINDS[:2]:
        some = [photos / kind / f"{n}.jpg" for n in range(3)]
        api.add(path := tmp_path / "small.gridlens", some)
        api.label(path, kind, some)
    return path


def labels(path):
    with Project(path, edit=False) as project:
        assert project.query("PRAGMA integrity_check") == [("ok",)]
        snapshot = project.snapshot()
    return dict(zip(snapshot.items.hashes, snapshot.label_names, strict=True))


def files_in(folder):
    return {each: each.is_file() and each.read_bytes() for each in folder.rglob("*")}


def test_a_full_disk_during_an_import_keeps_the_labels_and_a_retry_adds_the_rest(small, photos):
    before, new = labels(small), photos / KINDS[2]
    for _ in ("the cache fills up", "the project fills up"):
        with full_disk(small.stat().st_size):
            api.add(small, new, labels_from_folders=True)
        assert before.items() <= labels(small).items()
        api.add(small.with_stem("other"), new)  # now the cache has them
    api.add(small, new, labels_from_folders=True)
    assert api.status(small)["classes"] == dict(zip(KINDS, (3, 3, 10), strict=False))
    with Project(small) as project:
        assert not project.examples_without_copy()


@pytest.mark.parametrize("settings", [{}, {"engine": "distil", **QUICK, "epochs": 1}])
def test_a_full_disk_during_training_keeps_the_model_and_a_retry_finishes(small, photos, settings):
    api.add(small, [photos / kind for kind in KINDS[:2]])
    before = labels(small), api.predict(small).predictions
    with full_disk(small.stat().st_size):
        api.train(small, **settings)
    assert (labels(small), api.predict(small).predictions) == before
    assert api.train(small, **settings).classes == KINDS[:2]
    assert all(run["state"] == "finished" for run in api.runs(small))


def test_a_full_disk_during_any_export_keeps_the_earlier_one_and_leaves_no_part(small, tmp_path):
    with Project(small) as project:
        regions.add_regions(project, [regions.NewRegion(1, Box(5, 5, 90, 90), KINDS[0])])
    (out := tmp_path / "out").mkdir()
    for name, export in EXPORTS.items():
        export(small, out / name)
        before = files_in(out), labels(small)
        with full_disk(20):
            export(small, out / (name if "." in name else "another"))
        assert (files_in(out), labels(small)) == before, name
        shutil.rmtree(out)
        out.mkdir()


def test_a_full_disk_while_a_pack_is_taken_in_changes_nothing(small, project, monkeypatch):
    api.export_pack(small, pack := small.with_suffix(".gridpack"))
    before = set(small.parent.iterdir())

    def fill(*_):
        raise disk_full(project.path)

    with full_disk(20):
        install_pack(project, packs.read_pack(pack))
    monkeypatch.setattr(runs, "conclude", fill)  # the model comes last, and is the largest part
    with pytest.raises(GridlensError, match="disk is full"):
        install_pack(project, packs.read_pack(pack))
    snapshot = project.snapshot()
    assert not (snapshot.classes or len(snapshot.items) or snapshot.redo_title)
    assert (runs.all_runs(project), set(small.parent.iterdir())) == ((), before)


def test_a_changed_photo_keeps_its_label_and_is_never_exported_under_it(small, photos, tmp_path):
    before, changed = labels(small), photos / KINDS[0] / "0.jpg"
    original = changed.read_bytes()
    sample.draw(KINDS[3], 0).save(changed)
    assert api.status(small)["missing"] == 1
    with pytest.raises(GridlensError, match=r"0\.jpg"):
        api.export_dataset(small, tmp_path / "set")
    api.copy_by_class(small, tmp_path / "copies")
    assert changed.read_bytes() not in files_in(tmp_path / "copies").values()
    changed.write_bytes(original)
    assert (api.status(small)["missing"], labels(small)) == (0, before)


def test_a_damaged_cache_changes_no_prediction(small, photos, home):
    def verdicts():
        return api.predict(small, photos / KINDS[1] / "9.jpg").predictions

    expected, cache = verdicts(), home / "cache" / "photos.sqlite"
    whole = cache.read_bytes()
    for damaged in (whole[: len(whole) // 2], bytes(len(whole))):
        cache.write_bytes(damaged)
        assert verdicts() == expected


def test_damaged_features_in_the_cache_change_no_prediction(small, home):
    expected = api.train(small).head.arrays()["means"].tolist()
    with closing(sqlite3.connect(home / "cache" / "photos.sqlite")) as db, db:
        db.execute(
            "UPDATE entries SET data = zeroblob(length(data)) "
            "WHERE rowid = (SELECT max(rowid) FROM entries WHERE kind GLOB '[0-9a-f]*')"
        )
    assert api.train(small).head.arrays()["means"].tolist() == expected


@pytest.mark.parametrize("cut_short", [True, False])
def test_a_damaged_network_is_never_used_and_damaged_weights_are_named(
    cut_short, small, home, monkeypatch
):
    before, (network,) = labels(small), home.glob("cache/*.onnx")
    data = bytearray(network.read_bytes())
    middle = len(data) // 2
    data[slice(middle, None if cut_short else middle + 4096)] = bytes(4096)
    network.unlink()  # other tests share the file behind this name
    network.write_bytes(data)
    (damaged := home / "model.safetensors").write_bytes(data[:9000])
    monkeypatch.setattr(weights, "_cached", lambda _: damaged)
    monkeypatch.setattr(weights, "_download", lambda *_, **__: damaged)
    monkeypatch.setattr(device, "_loaded", {})
    with pytest.raises(WeightsError, match="arrived damaged"):
        api.predict(small)
    assert (network.exists(), labels(small)) == (False, before)
