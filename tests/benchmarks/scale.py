"""The window at 60,000 photos and at a tenth of that. Caching the features comes first."""

import json
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

from common import arguments, cifar_classes, print_table
from window import (
    is_settled,
    launch_seconds,
    make_application,
    opened,
    pause,
    wait_until,
    watching_memory,
    watching_stalls,
)

# isort: split
from gridlens.core import api
from gridlens.core.project import edits

PER_CLASS = (60, 600)


def photos_of(options, each):
    return [photo for folder in cifar_classes(options) for photo in sorted(folder.iterdir())[:each]]


def one_size(options, each):
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from gridlens.core.importing import ImportPlan
    from gridlens.gui.workspace import Page

    plan, figures, peaks = ImportPlan(dict.fromkeys(photos_of(options, each))), {}, []
    (project := options.work / f"scale-{each}.gridlens").unlink(missing_ok=True)

    @contextmanager
    def phase(name):
        with watching_stalls(gaps := []):
            yield
            pause(0.3)
        figures[f"Longest stall, {name}, ms"] = 1000 * max(gaps)

    def label_delay(step, classes):
        # Another photo for each number of classes: a label that is given again needs no refit.
        grid.go_to(each * step + 20 + classes % 7 * 5 + step % 5)
        pause(0.3)
        before, began = document.board.snapshot, time.perf_counter()
        QTest.keyClick(grid, str(1 + step % 5))
        wait_until(lambda: document.board.snapshot is not before and document.board.is_current)
        QApplication.sendPostedEvents()  # paints whatever is still waiting
        return 1000 * (time.perf_counter() - began)

    with watching_memory(peaks), opened(project) as window:
        workspace = window.workspace
        page, document, session = workspace.label_page, workspace.document, workspace.session
        grid = page.grid
        wait_until(lambda: not session.jobs, 50)
        began = time.perf_counter()
        with phase("importing"):
            session.intake.import_photos(plan)
            wait_until(
                lambda: (
                    len(document.board.snapshot.items) == len(plan.photos) and is_settled(workspace)
                ),
                50,
            )
        figures["Import from cached features, s"] = time.perf_counter() - began
        items = document.board.snapshot.items
        for classes in (5, 100):
            picked = [c * each + n for c in range(classes) for n in range(5)]
            session.edit(
                edits.label, {int(items.ids[r]): items.photos[r].folder_name for r in picked}
            )
            pause(3)
            with phase(f"labelling {classes} classes"):
                delay = statistics.median(label_delay(step, classes) for step in range(11))
            figures[f"Label to predictions, {classes} classes, ms"] = delay
        with phase("scrolling"):
            for position in range(0, len(items), len(items) // 40):
                grid.go_to(position)
                pause(0.05)
        with phase("filtering and sorting"):
            for text in ("a", "ap", "app", ""):
                page.filters.search.setText(text)
                pause(0.5)
            for order in (*range(1, page.filters.order.count()), 0):
                page.filters.order.setCurrentIndex(order)
                pause(0.5)
        with phase("selecting all"):
            QTest.keyClick(grid, "A", Qt.KeyboardModifier.ControlModifier)
            pause(0.5)
            assert len(grid.selected_rows()) == len(items)
            grid.go_to(0)
        with phase("training"):
            session.training.start("ensemble", "train", {"backbones": ["mobilenetv3"], "steps": 30})
            wait_until(lambda: any(run.has_model for run in document.board.runs), 50)
        for shown in (Page.REVIEW, Page.REGIONS, Page.EVALUATE, Page.CURATE):
            with phase(f"opening {shown.name.title()}"):
                workspace.show_page(shown)
                pause(1)
                wait_until(lambda: not session.jobs, 50)
    figures["Peak memory, all processes, GB"] = max(peaks) / 1e9
    figures["Launch to a usable grid, s"] = statistics.median(
        launch_seconds(project) for _ in range(3)
    )
    return figures


def main():
    options = arguments(__doc__, *map(str, PER_CLASS))
    if len(options.only) == 1:
        app = make_application()
        print(json.dumps(one_size(options, int(options.only[0])), indent=1))
        app.quit()
        return
    if not (warm := options.work / "cifar.gridlens").exists():
        api.add(warm, cifar_classes(options)[0].parent.parent, labels_from_folders=True)
    command = sys.executable, __file__, options.shared, "--work", options.work, "--only"
    small, large = (json.loads(subprocess.check_output([*command, each])) for each in options.only)
    print_table(
        ["", "6,000 photos", "60,000 photos"],
        [
            [name, *(f"{v:.3g}" if v < 100 else f"{v:.0f}" for v in (small[name], large[name]))]
            for name in small
        ],
    )


if __name__ == "__main__":
    main()
