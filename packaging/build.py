"""Build this system's installers into dist/. Needs only Python and the network."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from bootstrap import (
    INTERPRETER,
    LOCK,
    ROOT,
    VERSION,
    create_environment,
    ensure_qt_libraries,
    succeeds,
)
from formats import HERE, Frozen, run, wrap

SOURCES = ("core", "gui", "resources", "pyproject.toml", "README.md")
CUDA_BUILD = "cu132"


def build_wheel(python: Path, folder: Path) -> Path:
    """From a copy, since setuptools would pack whatever an earlier build left in the checkout."""
    shutil.rmtree(folder, ignore_errors=True)
    (source := folder / "source").mkdir(parents=True)
    for each in SOURCES:
        (shutil.copytree if (ROOT / each).is_dir() else shutil.copy)(ROOT / each, source / each)
    run(python, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, source)
    return next(folder.glob("*.whl"))


def install_torch(python: Path, edition: str, others: Path) -> None:
    """`others` pins everything but PyTorch."""
    pip = (python, "-m", "pip", "install", "--quiet")
    if sys.platform == "darwin":  # the one build there covers Apple's GPU
        run(*pip, "--constraint", ROOT / LOCK, "torch", "torchvision")
        return
    run(*pip, "--constraint", others, "uv")
    uv = (python, "-m", "uv", "pip", "install", "--python", python, "--constraint", ROOT / LOCK)
    backend = "cpu" if edition == "cpu" else CUDA_BUILD
    if succeeds(*uv, "--torch-backend", backend, "torch", "torchvision"):
        return
    print("PyTorch's own downloads are out of reach, so pip's sources are searched.", flush=True)
    listing = subprocess.check_output(
        [python, "-m", "pip", "index", "versions", "torch"], text=True
    )
    if edition == "cuda" and sys.platform == "linux":  # where the default build has CUDA
        run(*pip, "--constraint", ROOT / LOCK, "torch", "torchvision")
    elif found := re.search(rf"[\d.]+\+{backend}\b", listing):
        run(*pip, "--constraint", others, f"torch=={found[0]}", "torchvision")
    else:
        sys.exit(
            f"No {backend} build of PyTorch was found. Name a folder with one in PIP_FIND_LINKS."
        )


def environment(work: Path, edition: str) -> Path:
    """A Python with the wheel installed, and nothing for development. It is kept between builds."""
    python = work / "venv" / INTERPRETER
    lock, others = (ROOT / LOCK).read_text(encoding="utf-8"), work / "constraints.txt"
    stamp, wanted = work / "venv" / LOCK, VERSION + lock
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != wanted:
        create_environment(work / "venv")
        others.write_text(re.sub(r"(?m)^torch(vision)?==.*", "", lock), encoding="utf-8")
        install_torch(python, edition, others)
        stamp.write_text(wanted, encoding="utf-8")
    wheel, pip = build_wheel(python, work / "wheel"), (python, "-m", "pip", "install", "--quiet")
    run(*pip, "--constraint", others, wheel, "pyinstaller")
    run(*pip, "--force-reinstall", "--no-deps", wheel)
    return python


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda", action="store_true", help="the edition for NVIDIA cards")
    parser.add_argument("--app-only", action="store_true", help="freeze, but make no installer")
    options = parser.parse_args()
    if options.cuda and sys.platform == "darwin":
        parser.error("macOS has no CUDA. Its one edition uses Apple's GPU")
    if sys.platform == "linux":
        ensure_qt_libraries()
    edition = "cuda" if options.cuda else "cpu"
    work = ROOT / "build" / f"installer-{edition}"
    python = environment(work, edition)
    shutil.rmtree(work / "stage", ignore_errors=True)
    run(python, HERE / "stage.py", work / "stage", edition)
    os.environ["GRIDLENS_STAGE"] = str(work / "stage")
    places = "--distpath", work / "frozen", "--workpath", work / "pyinstaller"
    run(
        python,
        "-m",
        "PyInstaller",
        "--noconfirm",
        "--log-level=WARN",
        *places,
        HERE / "gridlens.spec",
    )
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    print(f"The app is in {work / 'frozen'}.")
    for each in [] if options.app_only else wrap(Frozen(work, version, edition, ROOT / "dist")):
        print(f"Wrote {each} ({each.stat().st_size / 1e6:.0f} MB).")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"This step failed, for the reason above: {' '.join(map(str, error.cmd))}")
