"""`gridlens --self-test`: the real window and its workers do each main job once."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEventLoop, QTimer

from gridlens.core.curating.dataset import Terms
from gridlens.core.errors import GridlensError
from gridlens.core.folders import check_new_folder
from gridlens.core.project import edits
from gridlens.core.session.dropping import Drop, FolderUse
from gridlens.core.training import TRAINERS
from gridlens.resources import sample

from .widgets.help import AboutDialog, GuideDialog
from .window import MainWindow
from .workspace import Page, Workspace

_BRIEF: dict[str, dict[str, Any]] = {"distil": {"epochs": 2, "views": 2}, "ensemble": {"steps": 30}}
_PATIENCE_SECONDS = 900


class SelfTest:
    """It writes `self-test.txt`, a picture of each page, a project and its exports into `out`."""

    def __init__(self, window: MainWindow, folders: Sequence[Path], out: Path) -> None:
        self._window, self._folders, self._out = window, folders, out

    def run(self) -> int:
        check_new_folder(self._out)
        self._out.mkdir(parents=True, exist_ok=True)
        with (self._out / "self-test.txt").open("w", encoding="utf-8", buffering=1) as record:
            try:
                for line in self._steps():
                    print(line, file=record)
                print("Passed.", file=record)
            except GridlensError as error:
                print(f"Failed: {error}", file=record)
                raise
            finally:
                if self._window.workspace:
                    self._window.workspace.document.close()
        return 0

    def _steps(self) -> Iterator[str]:
        window, drop = self._window, Drop.of(self._folders or [self._drawn()])
        window.open_project(self._out / "self-test.gridlens", create=True)
        self._wait(lambda: window.workspace)
        workspace = window.workspace
        assert workspace
        document, session = workspace.document, workspace.session
        session.intake.import_photos(drop.plan(FolderUse.LABEL))
        self._wait(
            lambda: document.board.fit and not session.jobs and not session.intake.is_reading
        )
        snapshot = document.board.snapshot
        hidden = snapshot.items.ids[2::3].tolist()
        session.edit(edits.label, dict.fromkeys(hidden))
        self._wait(lambda: document.board.snapshot is not snapshot and document.board.is_current)
        right = int((document.board.verdicts.top[2::3, 0] == snapshot.labels[2::3]).sum())
        yield f"Instant: {right} of {len(hidden)} hidden labels predicted right."
        if right < len(hidden) / len(snapshot.classes):
            raise GridlensError("The predictions are no better than chance.")
        for engine in TRAINERS:
            session.training.start(engine, "train", _BRIEF.get(engine, {}))
        self._wait(lambda: sum(run.has_model for run in document.board.runs) == len(TRAINERS))
        yield f"Trained in the worker: {', '.join(TRAINERS)}."
        yield from self._export(workspace)
        yield from self._look(workspace)

    def _export(self, workspace: Workspace) -> Iterator[str]:
        exports, out, done = workspace.session.exports, self._out, list[Any]()
        run_ids = [0, *(run.id for run in workspace.document.board.runs)]
        for run_id in run_ids:
            exports.model(run_id, out / f"run {run_id}.onnx", done.append)
        exports.report(out / "report", "all", done.append)
        exports.dataset(out / "set", Terms(), done.append)
        exports.pack(out / "classes.gridpack", done.append)
        self._wait(lambda: len(done) == len(run_ids) + 3)
        yield from (each if isinstance(each, str) else each.summary() for each in done)

    def _look(self, workspace: Workspace) -> Iterator[str]:
        ready: dict[Page, Callable[[], object]] = {
            Page.EVALUATE: lambda: workspace.evaluate_page.scores.confusion,
            Page.CURATE: lambda: workspace.curate_page.checking.findings.evidence.version,
        }
        for page in Page:
            workspace.show_page(page)
            self._wait(ready.get(page, lambda: True))
            self._wait(lambda: not workspace.session.jobs)
            self._window.grab().save(str(self._out / f"{page.name.lower()}.png"))
        GuideDialog(self._window).close()
        about = AboutDialog(self._window, workspace.session.intake.device)
        yield from (f"{name}: {value}" for name, value in about.facts.items())

    def _drawn(self) -> Path:
        for kind in sample.CLASSES:
            (folder := self._out / "drawn" / kind).mkdir(parents=True)
            for seed in range(9):
                sample.draw(kind, seed).save(folder / f"{seed}.jpg")
        return self._out / "drawn"

    def _wait(self, condition: Callable[[], object]) -> None:
        deadline, loop = time.monotonic() + _PATIENCE_SECONDS, QEventLoop()
        while time.monotonic() < deadline:
            QTimer.singleShot(200, loop.quit)
            loop.exec()
            for topic in {"error", "retry", "weights"} & self._window.banners.shown.keys():
                raise GridlensError(self._window.banners.shown[topic].text.text())
            if condition():
                return
        raise GridlensError("A step took too long.")
