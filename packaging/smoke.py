"""Try an installed Gridlens as a field engineer would have it. Needs only Python.

It gets an empty home folder with spaces and accents in its path, and no Python on its PATH. On
Linux it also runs as an ordinary user without a network, and strace proves that it never asks for
one; that needs strace, unshare and Xvfb.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

NOBODY = 65534
TRACED = (
    "-f",
    "--seccomp-bpf",
    "-qq",
    "-e",
    "signal=none",
    "-e",
    "trace=connect,sendto,sendmsg,sendmmsg",
)
_SYSTEM_VARIABLES = ("SYSTEMROOT", "WINDIR", "SYSTEMDRIVE", "PROCESSOR_ARCHITECTURE")
_EXAMPLES, _PHOTOS = 5, 12  # a class


def reaching_out(trace: str) -> list[str]:
    """Calls to an internet address, or to the system's name service."""
    return [line for line in trace.splitlines() if "AF_INET" in line or "/resolve/" in line]


class Laptop:
    def __init__(self, programs: Path, home: Path, display: str, hub_cache: Path | None) -> None:
        self._programs, self.home = programs, home
        self._is_ordinary = hub_cache is None
        (nothing := home / "tmp").mkdir()
        self._variables = {
            name: os.environ[name] for name in _SYSTEM_VARIABLES if name in os.environ
        }
        self._variables |= dict.fromkeys(("HOME", "USERPROFILE"), str(home))
        self._variables |= dict.fromkeys(("PATH", "TMPDIR", "TEMP", "TMP"), str(nothing))
        self._variables |= {"DISPLAY": display} if display else {}
        self._variables |= {"HF_HUB_CACHE": str(hub_cache)} if hub_cache else {}
        if sys.platform == "win32":  # where the usual folders do not follow the home folder
            self._variables["GRIDLENS_HOME"] = str(home)

    def run(self, program: str, *words: str | Path, fails: bool = False) -> str:
        print(program, *words, flush=True)
        trace = self.home.parent / "trace.txt"
        command = [*self._confinement(trace), self._programs / program, *words]
        done = subprocess.run(
            command,
            env=self._variables,
            cwd=self.home,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        logs = "".join(e.read_text("utf-8") for e in self.home.rglob("gridlens.log"))
        expect(
            bool(done.returncode) == fails, f"It ended with {done.returncode}.\n{done.stderr}{logs}"
        )
        expect("Traceback" not in done.stderr + logs, done.stderr + logs)
        calls = reaching_out(trace.read_text(errors="replace")) if sys.platform == "linux" else []
        expect(not calls, "It tried to reach the network:\n" + "\n".join(calls))
        return done.stdout + done.stderr

    def _confinement(self, trace: Path) -> list[str | Path]:
        if sys.platform != "linux":
            return []
        strace = [_tool("strace"), *TRACED, "-o", str(trace)]
        if os.geteuid():
            return [_tool("unshare"), "--map-current-user", "--net", *strace]
        if not self._is_ordinary:
            return [_tool("unshare"), "--net", *strace]
        for each in (self.home, *self.home.rglob("*")):
            os.chown(each, NOBODY, NOBODY)
        ordinary = _tool("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"
        return [_tool("unshare"), "--net", *strace, *ordinary]


def _tool(name: str) -> str:
    return shutil.which(name) or sys.exit(f"The smoke test needs {name}.")


def expect(holds: object, problem: str) -> None:
    if not holds:
        sys.exit(f"FAILED. {problem}")


@contextmanager
def screen() -> Iterator[str]:
    if sys.platform != "linux":
        yield ""
        return
    command = _tool("Xvfb"), "-displayfd", "1", "-noreset", "-screen", "0", "1366x768x24"
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def copy_some(source: Path, target: Path, count: int) -> Path:
    for folder in (each for each in source.iterdir() if each.is_dir()):
        (target / folder.name).mkdir(parents=True)
        for photo in sorted(folder.iterdir())[:count]:
            shutil.copyfile(photo, target / folder.name / photo.name)
    return target


def try_out(laptop: Laptop, source: Path | None, frozen: bool) -> None:
    home = laptop.home
    given = [copy_some(source, home / "Flüge 巡检", _PHOTOS)] if source else []
    laptop.run("gridlens", *given, "--self-test", out := home / "Prüfung 1")
    print(record := (out / "self-test.txt").read_text(encoding="utf-8"))
    expect(record.endswith("Passed.\n"), "The window's self-test did not finish.")
    expect((out / "report/report.pdf").read_bytes().startswith(b"%PDF"), "The report is no PDF.")

    photos = given[0] if given else out / "drawn"
    examples, table = copy_some(photos, home / "Beispiele é", _EXAMPLES), home / "résultats.csv"
    for words in (
        ("classify", "--examples", examples),
        ("predict", out / "run 0.onnx"),
        ("predict", out / "classes.gridpack"),
    ):
        laptop.run("gridlens-cli", *words, photos, "--csv", table)
        with table.open(encoding="utf-8", newline="") as lines:
            rows = [row for row in csv.DictReader(lines) if row["status"] != "confirmed"]
        right = sum(row["label"] == Path(row["path"]).parent.name for row in rows)
        print(f"  {right} of {len(rows)} right")
        expect(right > 1.5 * len(rows) / len([*examples.iterdir()]), "That is little over chance.")

    (labels := home / "Klassen.csv").write_bytes(
        "Klasse;Beschreibung\nPylône;Stahl\n".encode("cp1252")
    )
    laptop.run("gridlens-cli", "add", project := out / "self-test.gridlens", "--classes", labels)
    expect("Pylône" in laptop.run("gridlens-cli", "status", project), "The table was misread.")
    laptop.run("gridlens-cli", "pack-models", home / "USB stick", "efficientnet_b0")
    expect(
        "EfficientNet-B0" in laptop.run("gridlens-cli", "weights", home / "USB stick"), "No pack."
    )
    if frozen:
        (heic := home / "IMG_1.HEIC").write_bytes(b"\0\0\0\x18ftypheic" + bytes(100))
        message = laptop.run("gridlens-cli", "add", project, heic, fails=True)
        expect("Export it as JPEG" in message, f"HEIC gets no advice: {message}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with gridlens and gridlens-cli")
    parser.add_argument("--photos", type=Path, help="a folder for each class; else they are drawn")
    parser.add_argument("--hub-cache", type=Path, help="the weights, for an install by pip")
    options = parser.parse_args()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, screen() as display:
        Path(scratch).chmod(0o755)
        (home := Path(scratch, "Über uns 用户")).mkdir()
        laptop = Laptop(options.programs.resolve(), home, display, options.hub_cache)
        try_out(laptop, options.photos, frozen=options.hub_cache is None)
    print("The smoke test passed.")


if __name__ == "__main__":
    main()
