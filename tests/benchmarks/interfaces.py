"""Every feature through the window, the command line and the API, with the worst gaps ranked."""

import csv
import json
import multiprocessing
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing

from common import BIN, arguments, cifar_classes, examples_folder, flight, made_by, print_table
from window import (
    is_settled,
    make_application,
    opened,
    wait_until,
    watching_memory,
    watching_stalls,
)

# isort: split
import steps

from gridlens.core import api
from gridlens.core.features.backbones import PATCHES
from gridlens.core.features.device import runtime_for
from gridlens.core.folders import cache_folder
from gridlens.core.session.dropping import Drop, FolderUse

INPUTS = ("400-large", "4000-large", "4000-small", "60000-small", "frames")
PARTS = (*INPUTS, *(f"train-{each}" for each in INPUTS[:4]))
INTERFACES = ("Window", "Command", "API")
TARGET_SECONDS = {("4000-small", "check"): 5, ("60000-small", "check"): 60}
TARGET_STALL, TARGET_GB, TARGET_GROWTH = 0.05, 2.5, 1.1
GROWTH = {"4000-large": ("400-large", 10), "60000-small": ("4000-small", 15)}
PATIENCE_SECONDS = 200
NOTICEABLE_SECONDS = 2  # below it, starting a process outweighs the work


class WindowUser:
    def __init__(self, window):
        self.window, self.workspace = window, window.workspace
        self.session = self.workspace.session

    def do(self, step):
        """Until the window is at rest again."""
        finished, taken = step.window(self) or (lambda: True), threading.Event()
        deadline = time.monotonic() + PATIENCE_SECONDS
        wait_until(lambda: self.failure() or finished() or time.monotonic() > deadline, 10)
        assert self.failure() or finished(), "It gave no answer."
        for _ in range(2):  # the end of a job may ask for an edit, and that for another job
            taken.clear()
            self.session.after_edits(taken.set)
            wait_until(lambda: taken.is_set() and self.is_at_rest(), 10)
        assert not self.failure(), self.failure()

    def is_at_rest(self):
        return is_settled(self.workspace) and self.workspace.document.board is self.session.board

    def failure(self):
        shown = self.window.banners.shown
        return [shown[each].text.text() for each in {"error", "retry"} & shown.keys()]

    def answer(self, ask, *given, callbacks=1):
        answers = []
        ask(*given, *[answers.append] * callbacks)
        return lambda: answers

    def add(self, folder):
        def start(drop):
            self.session.intake.import_photos(drop.plan(FolderUse.IGNORE))

        self.window.background.run(lambda: Drop.of([folder]), start, print)
        return lambda: self.session.board.snapshot.items

    def class_id(self, name):
        return next(each.id for each in self.session.board.snapshot.classes if each.name == name)

    def suggest(self):
        self.workspace.label_page.suggest()
        return lambda: len(self.workspace.label_page.grid.rows)

    def evaluate(self):
        self.show(self.workspace.evaluate_page)
        return lambda: self.workspace.evaluate_page.scores.confusion

    def check(self):
        self.show(self.workspace.curate_page)
        return lambda: self.workspace.curate_page.checking.findings.evidence.version

    def show(self, page):
        self.workspace.show_page(self.workspace.pages.indexOf(page))


def photos_of(options, name):
    """Their folder, and the class of each. Large ones copy four frames, so theirs is arbitrary."""
    if name.endswith("large"):
        many = name == "4000-large"
        root = made_by(options, "make_flight.py", "flight-4000", "4000", "2") if many else None
        root = root or flight(options)
        return root, {path: n // 4 % 4 for n, path in enumerate(sorted(root.iterdir()))}
    folders, root = cifar_classes(options), options.work / "hundred-of-40"
    if name == "60000-small":
        root = folders[0].parent.parent
    elif not root.exists():
        for folder in folders:
            (root / folder.name).mkdir(parents=True)
            for photo in sorted(folder.iterdir())[-40:]:
                shutil.copyfile(photo, root / folder.name / photo.name)
    numbers = {folder.name: n for n, folder in enumerate(folders)}
    return root, {p: numbers[p.parent.name] for p in sorted(root.rglob("*")) if p.is_file()}


def plan_day(options, name):
    out, few, rest = (options.work / each for each in ("day", "few.csv", "rest.csv"))
    if name == "frames":
        root = (options.shared / "data" / "frames").resolve()
        coco = json.loads((root / "coco.json").read_text("utf-8"))
        coco["images"] = coco["images"][::30]
        ids = {each["id"] for each in coco["images"]}
        coco["annotations"] = [each for each in coco["annotations"] if each["image_id"] in ids]
        (few := few.with_suffix(".json")).write_text(json.dumps(coco), "utf-8")
        return steps.Day(root, few, rest, out)
    root, classes = photos_of(options, name)
    by_class = {}
    for path, number in classes.items():
        by_class.setdefault(number, []).append((path, f"class {number}"))
    for table, part in ((few, slice(5)), (rest, slice(5, None))):
        with table.open("w", newline="", encoding="utf-8") as file:
            rows = [row for rows in by_class.values() for row in rows[part]]
            csv.writer(file).writerows([("path", "label"), *rows])
    return steps.Day(root, few, rest, out)


def steps_of(part, day):
    if part.startswith("train"):
        return steps.training(day)
    return steps.finding(day) if part == "frames" else steps.inspecting(day) | steps.curating(day)


def one_interface(interface, part, day):
    """For each step: seconds, peak GB of all processes, and the window's longest stall."""
    figures = {}
    with ExitStack() as stack:
        if interface == "Window":
            make_application()
            user = WindowUser(stack.enter_context(opened(day.project)))
            wait_until(lambda: not (user.session.jobs or user.session.intake.is_reading))
        for name, step in steps_of(part, day).items():
            if name == "merge a project":
                # The window may be storing reduced copies, which would tear a plain file copy.
                with closing(sqlite3.connect(day.project, timeout=60)) as db:
                    db.execute("VACUUM INTO ?", [str(day.out / "colleague.gridlens")])
            began, gaps = time.perf_counter(), []
            with watching_memory(peaks := [], own=interface != "Command"):
                if interface == "Window":
                    with watching_stalls(gaps):
                        user.do(step)
                    user.show(user.workspace.label_page)
                elif interface == "Command":
                    verb, *rest = map(str, step.command)
                    command = [BIN / "gridlens-cli", verb, day.project, *rest]
                    done = subprocess.run(command, capture_output=True, text=True)
                    assert not done.returncode, done.stderr
                else:
                    step.program()
            figures[name] = time.perf_counter() - began, max(peaks) / 1e9, max(gaps, default=0)
            print(f"{interface}, {name}: {figures[name][0]:.1f} s", file=sys.stderr)
            for copied in ("copies", "set"):  # each is as large as the photos
                shutil.rmtree(day.out / copied, ignore_errors=True)
    return figures


def in_own_process(work, *given):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *given).result()


def prepare_networks(options):
    """That happens once on a computer, and would count against whichever interface came first."""
    if not (done := cache_folder() / "prepared.gridlens").exists():
        runtime_for(PATCHES)
        api.add(done, examples_folder(options), labels_from_folders=True)
        for engine in ("ensemble", "entropy"):
            api.train(done, engine=engine)


def analysed_beforehand(options, name, day):
    """The cache and the project after adding the photos and five labels a class."""
    if not (kept := options.work / f"analysed-{name}").exists():
        (cache_folder() / "photos.sqlite").unlink(missing_ok=True)
        shutil.rmtree(day.out, ignore_errors=True)
        api.add(day.project, day.photos, labels=day.few)
        shutil.copy(cache_folder() / "photos.sqlite", day.out)
        day.out.rename(kept)
    return kept


def measure(options, part):
    """Each interface starts from the same cache. It is empty, but for training and for 60,000."""
    name, trains = part.removeprefix("train-"), part.startswith("train")
    day, figures = plan_day(options, name), {}
    warm = trains or name == "60000-small"
    kept = in_own_process(analysed_beforehand, options, name, day) if warm else None
    for interface in INTERFACES:
        shutil.rmtree(day.out, ignore_errors=True)
        day.out.mkdir()
        (cache_folder() / "photos.sqlite").unlink(missing_ok=True)
        if kept:
            shutil.copy(kept / "photos.sqlite", cache_folder())
        if trains:
            shutil.copy(kept / day.project.name, day.project)
        for step, each in in_own_process(one_interface, interface, part, day).items():
            figures.setdefault(step, []).append(each)
    return figures


def gaps_in(results):
    """Each is a figure over its target or, where it has none, over the fastest interface's."""
    for part, figures in results.items():
        for step, runs in figures.items():
            seconds, memory, stalls = zip(*runs, strict=True)
            where, worst = f"{part}: {step}", INTERFACES[seconds.index(max(seconds))]
            yield max(stalls) / TARGET_STALL, where, "longest stall, over 50 ms"
            yield max(memory) / TARGET_GB, where, "memory, over 2.5 GB"
            if target := TARGET_SECONDS.get((part, step)):
                yield max(seconds) / target, where, f"{worst}, over {target} s"
            if max(seconds) > NOTICEABLE_SECONDS:
                fastest = max(min(seconds), NOTICEABLE_SECONDS)
                yield max(seconds) / fastest, where, f"{worst}, over the fastest interface"
            smaller, times = GROWTH.get(part.removeprefix("train-"), ("", 0))
            smaller = "train-" * part.startswith("train") + smaller
            if (base := results.get(smaller, {}).get(step)) and seconds[1] > NOTICEABLE_SECONDS:
                allowed = TARGET_GROWTH * times
                yield seconds[1] / base[1][0] / allowed, where, f"growth, over {allowed:.3g}×"


def main():
    options, results = arguments(__doc__, *PARTS), {}
    in_own_process(prepare_networks, options)
    for part in options.only:
        results[part] = measure(options, part)
        print_table(
            [part, *(f"{each}, s" for each in INTERFACES), "Longest stall, ms", "Peak GB"],
            [
                [
                    step,
                    *(f"{seconds:.1f}" for seconds, _, _ in runs),
                    f"{1000 * runs[0][2]:.0f}",
                    f"{max(memory for _, memory, _ in runs):.2f}",
                ]
                for step, runs in results[part].items()
            ],
        )
    worst = sorted(gaps_in(results), reverse=True)[:12]
    print_table(["Gap", "Where", "What"], [[f"{ratio:.2f}", *rest] for ratio, *rest in worst])


if __name__ == "__main__":
    main()
