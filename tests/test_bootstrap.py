import sys
import sysconfig
import venv
from pathlib import Path

import bootstrap
import pytest


@pytest.mark.parametrize(
    ("choice", "system", "nvidia", "backend"),
    [
        ("auto", "win32", True, "auto"),
        ("auto", "linux", False, "cpu"),
        ("auto", "darwin", False, None),
        ("cpu", "linux", True, "cpu"),
        ("gpu", "win32", False, "auto"),
        ("default", "linux", True, None),
    ],
)
def test_the_torch_build_follows_the_gpu(choice, system, nvidia, backend):
    assert bootstrap.torch_backend(choice, system, nvidia) == backend


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks Qt's libraries")
def test_an_ordinary_user_is_told_the_command_for_missing_libraries(monkeypatch):
    monkeypatch.setattr(bootstrap, "loads", lambda name: "cursor" not in name)
    monkeypatch.setattr(bootstrap.shutil, "which", lambda name: name == "dnf")
    monkeypatch.setattr(bootstrap.os, "geteuid", lambda: 1000)
    with pytest.raises(SystemExit, match=r"sudo dnf install -y xcb-util-cursor$"):
        bootstrap.ensure_qt_libraries()


def test_an_environment_is_kept_only_if_it_is_whole_and_has_the_right_python(tmp_path, monkeypatch):
    monkeypatch.setattr(bootstrap, "VERSION", sysconfig.get_python_version())
    assert bootstrap.is_usable(Path(sys.prefix))
    assert not bootstrap.is_usable(tmp_path)
    venv.create(tmp_path, symlinks=sys.platform != "win32")  # it has no pip
    assert not bootstrap.is_usable(tmp_path)
    monkeypatch.setattr(bootstrap, "VERSION", "3.1")
    assert not bootstrap.is_usable(Path(sys.prefix))
