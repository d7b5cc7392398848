"""The real window: launch, label to refreshed predictions, stalls and peak memory."""

import itertools
import shutil
import statistics
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import psutil
from common import arguments, cifar_classes, flight, print_table

from gridlens.gui.main import make_application  # before NumPy loads, as in the app

# isort: split
from gridlens.core import api
from gridlens.core.project import edits

# The app's own entry point, stopped once its window has been painted.
LAUNCH = """
import os, sys
from PySide6.QtWidgets import QApplication
from gridlens.gui.main import main

def first_paint(app):
    window = next(each for each in app.topLevelWidgets() if each.inherits("QMainWindow"))
    while not window.windowHandle().isExposed():
        app.processEvents()
    window.repaint()
    print("ready", flush=True)
    window.close()
    return 0

QApplication.exec = first_paint
main()
"""


def launch_seconds(*paths):
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", LAUNCH, *paths], stdout=subprocess.PIPE) as app:
        assert app.stdout.readline().strip() == b"ready"
        return time.perf_counter() - began


def wait_until(condition, every_ms=1):
    from PySide6.QtCore import QEventLoop, QTimer

    loop, timer = QEventLoop(), QTimer(interval=every_ms)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()


def pause(seconds):
    """Unlike QTest.qWait, this lets the app's Python threads run."""
    end = time.perf_counter() + seconds
    wait_until(lambda: time.perf_counter() > end, 10)


@contextmanager
def watching_stalls(gaps):
    from PySide6.QtCore import QTimer

    ticks, timer = [time.perf_counter()], QTimer(interval=5)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    yield
    timer.stop()
    gaps += [later - earlier for earlier, later in itertools.pairwise(ticks)]


@contextmanager
def watching_memory(peaks, own=True):
    """The sum of resident sizes, of the child processes and, if `own`, this one."""
    done, process = threading.Event(), psutil.Process()

    def measure():
        with suppress(psutil.Error):
            family = [process] * own + process.children(recursive=True)
            peaks.append(sum(each.memory_info().rss for each in family))

    def watch():
        while not done.wait(0.1):
            measure()

    threading.Thread(target=watch, daemon=True).start()
    yield
    done.set()
    measure()


@contextmanager
def opened(project):
    from gridlens.gui.window import MainWindow

    window = MainWindow()
    window.show()
    window.activateWindow()
    window.open_project(project, create=True)
    yield window
    window.close()


def is_settled(workspace):
    session = workspace.session
    return (
        not session.jobs and not session.intake.is_reading and workspace.document.board.is_current
    )


def ten_thousand(options):
    project = options.work / "ten-thousand.gridlens"
    project.unlink(missing_ok=True)
    api.add(project, [p for c in cifar_classes(options) for p in sorted(c.iterdir())[:100]])
    return project


def label_delays(project):
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    rows = []
    with opened(project) as window:
        workspace = window.workspace
        grid, document = workspace.label_page.grid, workspace.document
        wait_until(lambda: is_settled(workspace))
        items = document.board.snapshot.items
        for classes, each in ((5, 5), (100, 5), (100, 40)):
            picked = [c * 100 + n for c in range(classes) for n in range(each)]
            names = {int(items.ids[row]): items.photos[row].folder_name for row in picked}
            workspace.session.edit(edits.label, names)
            pause(4)
            delays, gaps = [], []
            with watching_stalls(gaps):
                for step in range(21):
                    grid.go_to(100 * step + 50 + (classes + each) % 40)
                    pause(0.15)
                    before, began = document.board.snapshot, time.perf_counter()
                    QTest.keyClick(grid, str(1 + step % 5))
                    wait_until(
                        lambda b=before: (
                            document.board.snapshot is not b and document.board.is_current
                        )
                    )
                    QApplication.sendPostedEvents()  # paints whatever is still waiting
                    delays.append(1000 * (time.perf_counter() - began))
            figures = statistics.median(delays), max(delays), 1000 * max(gaps)
            rows.append([f"{classes} classes of {each}", *(f"{value:.0f}" for value in figures)])
    print_table(["10,000 photos", "Median ms", "Slowest ms", "Longest stall ms"], rows)


def big_flight(options):
    """The flight five times over. Bytes after the picture give each copy its own hash."""
    folder = options.work / "flight-2000"
    if not folder.exists():
        folder.mkdir()
        for photo in flight(options).iterdir():
            for copy in range(5):
                data = photo.read_bytes() + bytes([copy + 1]) + b"\xff\xd9"
                (folder / f"{copy}-{photo.name}").write_bytes(data)
    return folder


def import_flight(options):
    """From an empty cache, so that the peak includes preparing the network."""
    folder, project = big_flight(options), options.work / "flight.gridlens"
    project.unlink(missing_ok=True)
    shutil.rmtree(options.work / "home" / "cache", ignore_errors=True)
    with watching_memory(peaks := []), opened(project) as window:
        workspace = window.workspace
        wait_until(lambda: not workspace.session.jobs, 50)
        began = time.perf_counter()
        with watching_stalls(gaps := []):
            window.take_paths([folder])
            wait_until(lambda: len(workspace.document.board.snapshot.items) >= 20)
            ids = workspace.document.board.snapshot.items.ids[:20].tolist()
            workspace.session.edit(edits.label, {each: f"class {each % 4}" for each in ids})
            wait_until(
                lambda: (
                    len(workspace.document.board.snapshot.items) == 2000 and is_settled(workspace)
                ),
                50,
            )
        elapsed = time.perf_counter() - began
        for position in range(0, 2000, 20):
            workspace.label_page.grid.go_to(position)
            pause(0.08)
        workspace.show_page(workspace.pages.indexOf(workspace.evaluate_page))
        wait_until(lambda: workspace.evaluate_page.scores.confusion and not workspace.session.jobs)
    figures = f"{2000 / elapsed:.1f}", f"{1000 * max(gaps):.0f}", f"{max(peaks) / 1e9:.2f}"
    print_table(
        ["2,000 of 12 MP: photos/s", "Longest stall ms", "Peak GB, all processes"], [figures]
    )


def main():
    options = arguments(__doc__, "memory", "launch", "label")
    app = make_application()
    if "memory" in options.only:
        import_flight(options)
    if {"launch", "label"} & set(options.only):
        project = ten_thousand(options)
    if "launch" in options.only:
        starts = {"Empty window": (), "A project of 10,000 photos": (project,)}
        times = {name: [launch_seconds(*paths) for _ in range(5)] for name, paths in starts.items()}
        print_table(
            ["Launch", "Median s"], [[n, f"{statistics.median(t):.2f}"] for n, t in times.items()]
        )
    if "label" in options.only:
        label_delays(project)
    app.quit()


if __name__ == "__main__":
    main()
