"""What the benchmarks share: their arguments, the peer, and inputs made on demand."""

import argparse
import importlib.util
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent


def arguments(description, *parts):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("shared", type=Path, help="the folder with data/, peers/ and tools/")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="scratch space")
    if parts:
        parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--engine", nargs="+", help="only these, where several are measured")
    options = parser.parse_args()
    options.work = options.work.resolve()
    options.work.mkdir(parents=True, exist_ok=True)
    os.environ["GRIDLENS_HOME"] = str(options.work / "home")
    return options


def peer_command(options):
    """Its loader forks. By Python's default each worker imports torch again, which flatters us."""
    start = (
        "import multiprocessing, runpy, sys; multiprocessing.set_start_method('fork'); "
        "runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    )
    return [sys.executable, "-c", start, options.shared / "peers" / "diy.py"]


def load_peer(options):
    multiprocessing.set_start_method("fork", force=True)
    spec = importlib.util.spec_from_file_location("diy", options.shared / "peers" / "diy.py")
    sys.modules["diy"] = peer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(peer)
    return peer


def made_by(options, tool, name, *extra):
    folder = options.work / name
    if not folder.exists():
        scratch = folder.with_suffix(".part")
        subprocess.run(
            [sys.executable, options.shared / "tools" / tool, scratch, *extra], check=True
        )
        scratch.rename(folder)
    return folder


def flight(options):
    """400 distinct photos of 12 MP."""
    return made_by(options, "make_flight.py", "flight", "400", "1")


def cifar_classes(options):
    """100 folders of 600 small photos."""
    return sorted(made_by(options, "unpack_cifar_fs.py", "cifar").glob("*/*"))


def examples_folder(options):
    """Five photos of each of four classes."""
    examples = options.work / "examples"
    for folder in (options.shared / "data" / "sets" / "insulator-closeups").iterdir():
        (examples / folder.name).mkdir(parents=True, exist_ok=True)
        for photo in sorted(folder.iterdir())[:5]:
            shutil.copyfile(photo, examples / folder.name / photo.name)
    return examples


def timed(work, *given, **named):
    began = time.perf_counter()
    return work(*given, **named), time.perf_counter() - began


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)
