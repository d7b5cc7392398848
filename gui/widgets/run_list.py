"""Past, running and queued runs, newest first."""

from datetime import datetime

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from gridlens.core.jobs.worker import Job
from gridlens.core.project.runs import Run, State
from gridlens.core.session.board import Board
from gridlens.core.training import running

from ..models.document import Document
from .basics import tooltip

_ID = Qt.ItemDataRole.UserRole


def standing(run: Run, board: Board, job: Job | None) -> str:
    if job:
        return "Stopping" if job.stopping else "Training" if job.step else "Queued"
    if running.is_stale(run, board.snapshot):
        return (
            "In use, older than the labels" if run is board.active_run else "Older than the labels"
        )
    if run is board.active_run:
        return "In use"
    if run.report.get("adopted"):
        return "Adopted"
    return "Interrupted" if run.state == State.UNFINISHED else run.state.title()


class RunList(QTreeWidget):
    picked = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._ids: list[int] = []
        self.setAccessibleName("Runs")
        self.setRootIsDecorated(False)
        self.setHeaderLabels(["Run", "Model", "State"])
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.currentItemChanged.connect(self.picked)

    @property
    def run(self) -> Run | None:
        item = self.currentItem()
        wanted = item.data(0, _ID) if item else None
        return next((each for each in self._document.board.runs if each.id == wanted), None)

    def pick(self, run_id: int) -> None:
        if run_id in self._ids and (item := self.topLevelItem(self._ids.index(run_id))):
            self.setCurrentItem(item)

    def refresh(self) -> None:
        """A new run is selected; otherwise the selection stays."""
        board, jobs = self._document.board, self._document.session.training.jobs
        runs, current = board.runs[::-1], self.run
        if (ids := [run.id for run in runs]) != self._ids:
            keep = current and ids[0] in self._ids
            self._ids = ids
            self.blockSignals(True)
            self.clear()
            for run in runs:
                item = QTreeWidgetItem(self, [f"{run.title}  ", running.describe(run)])
                item.setData(0, _ID, run.id)
                started = f"{datetime.fromisoformat(run.started):%d %b %Y, %H:%M}"
                item.setToolTip(1, tooltip(f"{running.describe(run)}\n{started}"))
            if ids:
                self.pick(current.id if current and keep else ids[0])
            self.blockSignals(False)
        for number, run in enumerate(runs):
            if line := self.topLevelItem(number):
                line.setText(2, standing(run, board, jobs.get(run.id)))
