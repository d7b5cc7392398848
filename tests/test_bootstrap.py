import sys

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
