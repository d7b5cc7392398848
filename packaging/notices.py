"""The licence of everything in the frozen app, as one text. A GPL library stops the build."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

from gridlens import resources
from gridlens.core.features.backbones import PRETRAINED

NAME = resources.NOTICES.name
TEXTS = Path(__file__).with_name("licences")

_LICENCE_FILE = re.compile(r"(?i)(^|/)(licen[cs]e|copying|notice|third_?party_?notices)[^/]*$")
_GPL_FILE = re.compile(
    r"(?i)^(lib)?(x26[45]|readline|gdbm|imagequant"
    r"|Qt6(Charts|DataVisualization|Graphs|Quick3D|VirtualKeyboard|WaylandCompositor))\b"
)
_EXCEPTED = ("pyinstaller",)  # its licence lets the loader go into any program


def write(sources: Iterable[str | None], out: Path) -> None:
    """`sources` are the files that go into the app."""
    files = {Path(each) for each in sources if each}
    used = [
        d for d in distributions() if any(Path(str(f.locate())) in files for f in d.files or ())
    ]
    used = sorted((each for each in used if each.name != "gridlens"), key=lambda d: d.name.lower())
    refused = [each.name for each in files if _GPL_FILE.match(each.name) and each.suffix != ".py"]
    refused += [d.name for d in used if is_gpl_only(_licence(d)) and d.name not in _EXCEPTED]
    if refused:
        sys.exit(f"These are under the GPL, and must be left out: {', '.join(sorted(refused))}")
    weights = "\n".join(f"{each.title}: timm/{each.timm_name}" for each in PRETRAINED)
    python = Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), Path(sys.base_prefix, "LICENSE.txt")
    sections = [
        ("Third-party notices", _read(TEXTS / "preface.txt").format(weights=weights)),
        (f"Python {platform.python_version()}", "".join(_read(e) for e in python if e.exists())),
        *((f"{d.name} {d.version}: {_licence(d)}", "\n\n".join(_texts(d))) for d in used),
        *_system_libraries(files),
        *((each.stem, _read(each)) for each in sorted(TEXTS.glob("[A-Z]*.txt"))),
    ]
    rule = "=" * 100
    text = "\n\n".join(f"{rule}\n{title}\n{rule}\n\n{body.strip()}" for title, body in sections)
    out.write_text(text + "\n", encoding="utf-8")


def is_gpl_only(licence: str) -> bool:
    choices = re.split(r" OR |; ", licence)
    return all(re.search(r"(?<!L)GPL|GNU General", each) for each in choices)


def _licence(package: Distribution) -> str:
    facts = package.metadata
    classified = [
        e.rpartition(":: ")[2] for e in facts.get_all("Classifier", []) if "License ::" in e
    ]
    stated = [*facts.get_all("License-Expression", []), *facts.get_all("License", [])]
    return next((e for e in stated if len(e) < 200), "; ".join(classified)) or "see below"


def _texts(package: Distribution) -> Iterator[str]:
    paths = (
        f
        for f in package.files or ()
        if _LICENCE_FILE.search(f.as_posix()) or "licenses" in f.parts
    )
    yield from dict.fromkeys(
        _read(Path(str(f.locate()))) for f in paths if not f.suffix.startswith(".py")
    )


def _system_libraries(files: set[Path]) -> Iterator[tuple[str, str]]:
    """Those taken from the build machine, as its package manager describes them."""
    names = [
        f"*/{e.resolve().name}"
        for e in files
        if e.is_relative_to("/lib") or e.is_relative_to("/usr/lib")
    ]
    if names and shutil.which("dpkg"):
        owners = subprocess.run(["dpkg", "-S", *names], capture_output=True, text=True, check=False)
        for package in sorted({line.partition(":")[0] for line in owners.stdout.splitlines()}):
            if (text := Path("/usr/share/doc", package, "copyright")).exists():
                yield package, _read(text)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
