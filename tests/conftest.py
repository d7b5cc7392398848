import gc
import os
import shutil

import pytest
from filelock import FileLock
from hypothesis import settings

from gridlens.core import api
from gridlens.core.cli.main import main
from gridlens.core.engines import ENGINES
from gridlens.core.features import device
from gridlens.core.features.backbones import PATCHES
from gridlens.core.features.cpu import cpu_runtime
from gridlens.core.jobs.progress import SILENT
from gridlens.core.project.store import Project
from gridlens.resources import sample
from support import KINDS, PAIR, PER_KIND, home_in, scene

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
gc.set_threshold(20_000)  # with torch loaded, collecting takes a fifth of an export
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # or idle threads spin on the other's core
    if hasattr(os, "nice"):
        os.nice(19)  # the app's workers lower their priority, and the other tests would starve them


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests stay in one process, as do all journeys: a screen has only one focus."""
    for item in items:
        is_journey = item.path.parent.name == "journeys"
        item.add_marker(pytest.mark.xdist_group("window" if is_journey else item.path.stem))


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, worker_id):
    """Fills a folder once a run, whichever process asks first."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent

    def folder(name, build):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / name).exists():
                build(scratch := tmp_path_factory.mktemp(name))
                scratch.rename(shared / name)
        return shared / name

    return folder


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test touches the user's own cache, settings or documents."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("GRIDLENS_HOME", str(folder))
    monkeypatch.setenv("GRIDLENS_DEVICE", "cpu")
    monkeypatch.setattr(device, "_loaded", {})
    return folder


def prepared(backbone, name, built_once):
    def build(folder):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GRIDLENS_HOME", str(folder))
            cpu_runtime(backbone, SILENT)

    return next(built_once(name, build).rglob("*.onnx"))


@pytest.fixture(scope="session")
def prepared_network(built_once):
    return prepared(ENGINES["instant"].backbone, "prepared", built_once)


@pytest.fixture(scope="session")
def prepared_patches(built_once):
    return prepared(PATCHES, "patches", built_once)


@pytest.fixture
def scenes(real_model, home, prepared_patches, tmp_path):
    """A folder of five frames, their true boxes by name, and Find's network ready."""
    os.link(prepared_patches, home / "cache" / prepared_patches.name)
    (folder := tmp_path / "frames").mkdir()
    truth = {}
    for seed in range(5):
        image, truth[f"{seed}.jpg"] = scene(seed)
        image.save(folder / f"{seed}.jpg", quality=92)
    return folder, truth


@pytest.fixture
def real_model(home, prepared_network):
    """The real weights, downloaded once and prepared once per test run."""
    (home / "cache").mkdir(exist_ok=True)
    os.link(prepared_network, home / "cache" / prepared_network.name)


@pytest.fixture(scope="session")
def drawn_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawn")
    for kind in KINDS:
        (folder / kind).mkdir()
        for seed in range(PER_KIND):
            sample.draw(kind, seed).save(folder / kind / f"{seed}.jpg", quality=92)
    return folder


@pytest.fixture
def photos(drawn_once, tmp_path):
    """A folder of drawn photos with one sub-folder per class, free to change."""
    return shutil.copytree(drawn_once, tmp_path / "flight")


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "test.gridlens", create=True) as opened:
        yield opened


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, fails=False):
        code = main([str(word) for word in words])
        out, run.errors = capsys.readouterr()
        assert code == int(fails), run.errors
        return run.errors.splitlines()[-1] if fails else out

    return run


def three_labels_a_class(path, photos):
    api.add(path, photos)
    for folder in sorted(photos.iterdir()):
        api.label(path, folder.name, [folder / f"{n}.jpg" for n in range(3)])
    return path


@pytest.fixture(scope="session")
def drawn_features(built_once, prepared_network, drawn_once):
    def build(folder):
        with home_in(folder, prepared_network):
            api.add(folder / "line.gridlens", drawn_once)

    return built_once("features", build) / "cache" / "photos.sqlite"


@pytest.fixture
def known_photos(real_model, home, drawn_features):
    """The real model, with the drawn photos' features in its cache."""
    if not (home / "cache" / drawn_features.name).exists():  # the zoo's has them too
        shutil.copy(drawn_features, home / "cache")


@pytest.fixture
def flight(known_photos, photos, tmp_path):
    """A project of 40 photos in four classes, the first three of each labelled."""
    return three_labels_a_class(tmp_path / "line.gridlens", photos)


@pytest.fixture(scope="session")
def zoo_cache(built_once, prepared_network, drawn_once):
    def build(folder):
        with home_in(folder, prepared_network):
            path = three_labels_a_class(folder / "line.gridlens", drawn_once)
            api.train(path, engine="ensemble", backbones=PAIR)
            api.train(path, engine="entropy")
            api.predict(path)

    return built_once("zoo", build) / "cache"


@pytest.fixture
def zoo(home, zoo_cache):
    """VGG-16 and two small backbones, with the drawn photos' features. Ask for it first."""
    (home / "cache").mkdir(exist_ok=True)
    shutil.copy(zoo_cache / "photos.sqlite", home / "cache")
    for graph in zoo_cache.glob("*.onnx"):
        if not graph.name.startswith(ENGINES["instant"].backbone.key):
            os.link(graph, home / "cache" / graph.name)


@pytest.fixture
def new_photos(tmp_path):
    for kind in KINDS:
        (folder := tmp_path / "new" / kind).mkdir(parents=True)
        for seed in range(50, 55):
            sample.draw(kind, seed).save(folder / f"{seed}.jpg", quality=92)
    return tmp_path / "new"
