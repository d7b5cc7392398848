"""Wrapping the frozen app as each system's installer."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
FILE_TYPES = {
    "gridlens": "Gridlens project",
    "gridpack": "Gridlens class pack",
    "gridmodel": "Gridlens model pack",
}
DEBIAN_NEEDS = (
    "libstdc++6, libegl1, libgl1, libdbus-1-3, libfontconfig1, libglib2.0-0, libx11-xcb1, "
    "libxcb-randr0, libxcb-render0, libxcb-shm0, libxcb-sync1, libxcb-xfixes0, libzstd1, xkb-data, "
    "liblzma5, libuuid1, libwayland-client0, libwayland-cursor0, zlib1g"
)
_XZ_LEVEL = 3


class Frozen(NamedTuple):
    """`work` holds `stage`, and PyInstaller's output in `frozen`."""

    work: Path
    version: str
    edition: str
    out: Path

    def named(self, system: str, suffix: str) -> Path:
        machine = platform.machine().lower()
        return self.out / f"gridlens-{self.version}-{system}-{machine}-{self.edition}{suffix}"


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def wrap(app: Frozen) -> list[Path]:
    app.out.mkdir(parents=True, exist_ok=True)
    return {"linux": _linux, "win32": _windows, "darwin": _macos}[sys.platform](app)


def _linux(app: Frozen) -> list[Path]:
    folder, archive = app.work / "frozen" / "gridlens", app.named("linux", ".tar.xz")
    shutil.copytree(HERE / "linux", folder, dirs_exist_ok=True)
    shutil.copy(HERE.parent / "resources" / "icon.svg", folder / "gridlens.svg")
    # On Linux the two programs differ only in name, and each holds all the modules.
    (folder / "gridlens-cli").unlink()
    os.link(folder / "gridlens", folder / "gridlens-cli")
    run("chmod", "-R", "u+rwX,go=rX", folder)
    packer = f"--use-compress-program=xz -T0 -{_XZ_LEVEL}"
    run("tar", "-cf", archive, packer, "--owner=0", "--group=0", "-C", folder.parent, folder.name)
    return [archive, _debian(app, folder)] if shutil.which("dpkg-deb") else [archive]


def _debian(app: Frozen, folder: Path) -> Path:
    shutil.rmtree(root := app.work / "debian", ignore_errors=True)
    shutil.copytree(folder, root / "opt/gridlens", symlinks=True, copy_function=os.link)
    for name, place in (
        ("gridlens", "bin/gridlens"),
        ("gridlens-cli", "bin/gridlens-cli"),
        ("gridlens.desktop", "share/applications/gridlens.desktop"),
        ("gridlens.xml", "share/mime/packages/gridlens.xml"),
        ("gridlens.svg", "share/icons/hicolor/scalable/apps/gridlens.svg"),
        ("_internal/gridlens/resources/third-party-notices.txt", "share/doc/gridlens/copyright"),
    ):
        (link := root / "usr" / place).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(f"/opt/gridlens/{name}")
    (root / "opt/gridlens/add-to-menu").unlink()
    size = sum(each.lstat().st_size for each in folder.rglob("*"))
    facts = {
        "Package": "gridlens",
        "Version": f"{app.version}+{app.edition}",
        "Architecture": subprocess.check_output(
            ["dpkg", "--print-architecture"], text=True
        ).strip(),
        "Maintainer": "The Gridlens project",
        "Installed-Size": size // 1024,
        "Depends": f"libc6 (>= {platform.libc_ver()[1]}), {DEBIAN_NEEDS}",
        "Recommends": "shared-mime-info, xdg-utils",
        "Section": "graphics",
        "Priority": "optional",
        "Description": "Few-shot classification of electrical equipment\n"
        " Sorts inspection photos from a few examples of each class, offline.",
    }
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/control").write_text("".join(f"{k}: {v}\n" for k, v in facts.items()))
    run("chmod", "-R", "u+rwX,go=rX", root)
    package = app.named("linux", ".deb")
    run("dpkg-deb", "--root-owner-group", "-Zxz", f"-z{_XZ_LEVEL}", "--build", root, package)
    return package


def _windows(app: Frozen) -> list[Path]:
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Inno Setup 6", "ISCC.exe")
    if not (compiler := shutil.which("iscc") or shutil.which(usual)):
        sys.exit("Inno Setup 6 is needed. Install it with: winget install JRSoftware.InnoSetup")
    setup = app.named("windows", ".exe")
    values = {"Version": app.version, "Edition": app.edition, "Work": app.work}
    defined = (f"/D{name}={value}" for name, value in values.items())
    run(compiler, "/Qp", *defined, f"/O{app.out}", f"/F{setup.stem}", HERE / "windows/gridlens.iss")
    return [setup, *app.out.glob(f"{setup.stem}-*.bin")]


def _macos(app: Frozen) -> list[Path]:
    shutil.rmtree(volume := app.work / "volume", ignore_errors=True)
    run("ditto", app.work / "frozen" / "Gridlens.app", volume / "Gridlens.app")
    (volume / "Applications").symlink_to("/Applications")
    image = app.named("macos", ".dmg")
    run(
        "hdiutil",
        "create",
        "-ov",
        "-volname",
        "Gridlens",
        "-format",
        "ULMO",
        "-srcfolder",
        volume,
        image,
    )
    return [image]
