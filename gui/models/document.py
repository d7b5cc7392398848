"""The open project, with its session's news turned into Qt signals."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal

from gridlens.core.errors import GridlensError
from gridlens.core.importing import ImportReport
from gridlens.core.project.runs import Run
from gridlens.core.project.store import Project
from gridlens.core.session.listener import Retry
from gridlens.core.session.session import Session

from .background import Background
from .pictures import Pictures
from .thumbnails import Thumbnails


class Document(QObject):
    """`board` changes only on the window's thread, so every widget sees the same one."""

    board_changed = Signal()
    jobs_changed = Signal()
    imported = Signal(object)
    trained = Signal(object)
    noticed = Signal(str)
    failed = Signal(object, object)
    _board_published = Signal()
    _jobs_moved = Signal()
    _noticed = Signal(str)
    _failed = Signal(object, object)

    def __init__(self, parent: QObject, project: Project) -> None:
        super().__init__(parent)
        self._board_published.connect(self._take_board, Qt.ConnectionType.QueuedConnection)
        self._jobs_moved.connect(self.jobs_changed, Qt.ConnectionType.QueuedConnection)
        # Queued, so that what a session says as it opens is heard by those who connect next.
        self._noticed.connect(self.noticed, Qt.ConnectionType.QueuedConnection)
        self._failed.connect(self.failed, Qt.ConnectionType.QueuedConnection)
        self.background = Background(self, threads=2)
        self.thumbnails = Thumbnails(self, project.path)
        self.pictures = Pictures(self)
        self.session = Session(project, self)
        self.board = self.session.board
        self.focus_id = -1  # the item shown on the Label page
        self.jobs_changed.connect(self.thumbnails.try_again)

    def close(self) -> None:
        self.session.close()
        self.background.close()
        self.thumbnails.close()
        self.pictures.close()

    def save(self, write: Callable[[], object], path: Path) -> None:
        self.background.run(
            write,
            lambda _: self.on_notice(f"Saved {path}."),
            lambda error: self.on_failure(error, None),
        )

    def on_board(self) -> None:
        self._board_published.emit()

    def on_jobs(self) -> None:
        self._jobs_moved.emit()

    def on_import(self, report: ImportReport) -> None:
        self.imported.emit(report)

    def on_trained(self, run: Run) -> None:
        self.trained.emit(run)

    def on_notice(self, message: str) -> None:
        self._noticed.emit(message)

    def on_failure(self, error: GridlensError, retry: Retry) -> None:
        self._failed.emit(error, retry)

    def _take_board(self) -> None:
        if self.board is not self.session.board:
            self.board = self.session.board
            self.board_changed.emit()
