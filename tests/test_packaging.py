"""The package outside the checkout, and the checks that guard an installer."""

import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import notices
import pytest
import smoke

from gridlens.core.errors import PhotoError
from gridlens.core.imaging import decode
from support import read_csv

ROOT = Path(__file__).parent.parent
EVERY_JOB = """
import sys
from gridlens.core import api
project, photos = sys.argv[1:]
api.predict(project, photos)
api.check(project)
api.report(project, "report.pdf")
api.export(project, "model.onnx")
api.pack_models("stick", ["DINOv2-S"])
from gridlens.gui.main import make_application
app = make_application()
from gridlens.gui.window import MainWindow
MainWindow().show()
app.processEvents()
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="no git checkout")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_gives_both_commands(source, real_model, photos, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", venv := tmp_path / "venv")
    programs = venv / Path(sys.executable).parent.name
    own = Path(
        run(
            programs / "python", "-c", "import sysconfig as s; print(s.get_path('purelib'))"
        ).strip()
    )
    # The dependencies are borrowed, but not the editable install beside them.
    (own / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    pip = programs / "python", "-m", "pip"
    quick = "--no-deps", "--no-build-isolation", "--no-index"
    wanted = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        for each in ("core", "gui", "resources"):
            shutil.copytree(ROOT / each, tmp_path / "source" / each)
        for each in ("pyproject.toml", "README.md"):
            shutil.copy(ROOT / each, tmp_path / "source")
        run(*pip, "wheel", *quick, "--wheel-dir", tmp_path, tmp_path / "source")
        (wanted,) = tmp_path.glob("*.whl")
    run(*pip, "install", *quick, "--ignore-installed", wanted)
    if source == "wheel":
        shipped = [p for f in ("core", "gui", "resources") for p in (ROOT / f).rglob("*.*")]
        lacking = [p for p in shipped if not (own / "gridlens" / p.relative_to(ROOT)).exists()]
        assert not [each for each in lacking if each.suffix != ".pyc"]
    assert "PROJECT" in run(programs / "gridlens", "--help", cwd=tmp_path)
    examples = smoke.copy_some(photos, tmp_path / "examples", 3)
    run(
        programs / "gridlens-cli",
        "classify",
        "--examples",
        examples,
        photos,
        "--csv",
        "out.csv",
        cwd=tmp_path,
    )
    rows = read_csv(tmp_path / "out.csv")
    assert sum(row["label"] == Path(row["path"]).parent.name for row in rows) >= 36


@pytest.mark.skipif(not shutil.which("strace"), reason="no strace")
def test_once_the_weights_are_there_nothing_asks_for_the_network(flight, new_photos, tmp_path):
    def calls(script, *arguments):
        command = "strace", *smoke.TRACED, "-o", "trace", sys.executable, "-c", script, *arguments
        run(*command, cwd=tmp_path, env=os.environ | {"QT_QPA_PLATFORM": "offscreen"})
        return smoke.reaching_out((tmp_path / "trace").read_text())

    to_itself = "create_connection((s := create_server(('127.0.0.1', 0))).getsockname())"
    assert calls(f"from socket import *; {to_itself}")
    assert calls(EVERY_JOB, flight, new_photos) == []
    assert (tmp_path / "model.onnx").exists()


def test_a_gpl_library_stops_the_build_but_the_lgpl_does_not(tmp_path):
    assert notices.is_gpl_only("GPL-3.0-or-later")
    assert not notices.is_gpl_only("LGPL-3.0-only OR GPL-3.0-only")
    with pytest.raises(SystemExit, match="libx265"):
        notices.write(["/somewhere/libx265-1a2b.so.215"], tmp_path / "notices.txt")


def test_without_its_library_a_heic_photo_says_what_to_do(monkeypatch):
    monkeypatch.setattr(decode, "_reads_heif", lambda: False)
    with pytest.raises(PhotoError, match="Export it as JPEG"):
        decode.decode(b"\0\0\0\x18ftypheic" + bytes(100), 224)
