"""Set Gridlens up in .venv, then open its window or run its tests. Needs only Python."""

import argparse
import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
INTERPRETER = "Scripts/python.exe" if os.name == "nt" else "bin/python"
PYTHON = VENV / INTERPRETER
STAMP = VENV / "gridlens-installed"
LOCK = "requirements.lock"
# The newest Python that ONNX Runtime is built for. A newer one can start this script.
VERSION = (ROOT / ".python-version").read_text().strip()

# What Qt needs beyond its wheels: library, then its package on Debian, Fedora and Arch.
QT_LIBRARIES = (
    ("libEGL.so.1", "libegl1", "libglvnd-egl", "libglvnd"),
    ("libGL.so.1", "libgl1", "libglvnd-glx", "libglvnd"),
    ("libdbus-1.so.3", "libdbus-1-3", "dbus-libs", "dbus"),
    ("libfontconfig.so.1", "libfontconfig1", "fontconfig", "fontconfig"),
    ("libglib-2.0.so.0", "libglib2.0-0", "glib2", "glib2"),
    ("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    ("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    ("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    ("libxcb-randr.so.0", "libxcb-randr0", "libxcb", "libxcb"),
    ("libxcb-shape.so.0", "libxcb-shape0", "libxcb", "libxcb"),
    ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
)
INSTALLERS = (
    ("apt-get", "install", "-y"),
    ("dnf", "install", "-y"),
    ("pacman", "-S", "--noconfirm"),
)


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def ensure_qt_libraries() -> None:
    """Installs them when run as root; otherwise names the command that does."""
    missing = [entry for entry in QT_LIBRARIES if not loads(entry[0])]
    if not missing:
        return
    for column, installer in enumerate(INSTALLERS, start=1):
        if shutil.which(installer[0]):
            command = [*installer, *sorted({entry[column] for entry in missing})]
            if os.geteuid() == 0:
                if installer[0] == "apt-get":
                    succeeds("apt-get", "update")
                if succeeds(*command):
                    return
            sys.exit(
                f"Qt needs system libraries. Run this, then try again:\n  sudo {' '.join(command)}"
            )
    sys.exit(f"Qt needs these system libraries: {', '.join(entry[0] for entry in missing)}")


def torch_backend(choice: str, system: str, has_nvidia: bool) -> str | None:
    """uv's name for the build to get; 'auto' matches the NVIDIA driver. None is pip's default."""
    if choice == "default" or system == "darwin":  # the one macOS build covers Apple's GPU
        return None
    return "auto" if choice == "gpu" or (choice == "auto" and has_nvidia) else "cpu"


def is_usable(environment: Path) -> bool:
    probe = environment / INTERPRETER, "-c", "import pip, sys; print(sys.version)"
    return probe[0].exists() and subprocess.run(
        probe, capture_output=True, text=True, check=False
    ).stdout.startswith(f"{VERSION}.")


def create_environment(folder: Path) -> None:
    """Replaces `folder`. uv finds the right Python on this computer, or else fetches it."""
    if sys.version.startswith(f"{VERSION}."):
        create_with_this_python(folder)
        return
    print(f"Gridlens runs on Python {VERSION}, which is now found or fetched.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        create_with_this_python(Path(scratch))
        module = Path(scratch, INTERPRETER), "-m"
        uv = *module, "uv", "venv", "--clear", "--no-project", "--python", VERSION, folder
        if not (
            succeeds(*module, "pip", "install", "--quiet", "--constraint", LOCK, "uv")
            and succeeds(*uv, "--seed")
        ):
            sys.exit(f"Could not get Python {VERSION}. Check the network or install it, and retry.")


def create_with_this_python(folder: Path) -> None:
    if not succeeds(sys.executable, "-m", "venv", "--clear", folder):
        sys.exit("Could not create .venv. On Debian and Ubuntu: sudo apt-get install python3-venv")


def install(choice: str | None) -> None:
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", LOCK))
    wanted = hashlib.sha256(recipe + os.fsencode(ROOT) + VERSION.encode()).hexdigest()
    if choice in (None, "default") and STAMP.exists() and STAMP.read_text() == wanted:
        return  # so that later starts need no network
    if not is_usable(VENV):
        create_environment(VENV)
    pip = (PYTHON, "-m", "pip", "install", "--constraint", LOCK)
    backend = torch_backend(choice or "auto", sys.platform, bool(shutil.which("nvidia-smi")))
    if backend:
        again = ("--reinstall-package", "torch", "--reinstall-package", "torchvision")
        uv = (PYTHON, "-m", "uv", "pip", "install", "--python", PYTHON, "--constraint", LOCK)
        options = ("--torch-backend", backend, *(again if choice else ()))
        if not (succeeds(*pip, "uv") and succeeds(*uv, *options, "torch", "torchvision")):
            if choice in ("cpu", "gpu"):
                sys.exit(f"Could not fetch PyTorch's {choice.upper()} build. Check the network.")
            print(
                "PyTorch's own builds are out of reach, so its default build is used.", flush=True
            )
    if not succeeds(*pip, "--editable", ".[dev]"):
        sys.exit("Installing failed; the lines above say why. Run this command again to resume.")
    STAMP.write_text(wanted)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments are passed on.")
    parser.add_argument("--test", action="store_true", help="run the tests instead of the window")
    parser.add_argument("--install-only", action="store_true", help="set up, and start nothing")
    parser.add_argument(
        "--torch",
        choices=("auto", "cpu", "gpu", "default"),
        help="which PyTorch build to install; a first set-up matches this computer's GPU",
    )
    options, rest = parser.parse_known_args()
    if sys.platform == "linux":
        ensure_qt_libraries()
    install(options.torch)
    if options.install_only:
        return 0
    if options.test:
        return subprocess.call([PYTHON, "-m", "pytest", *rest], cwd=ROOT)
    return subprocess.call([PYTHON.with_name("gridlens"), *rest])


if __name__ == "__main__":
    sys.exit(main())
