"""Everything on screen for one open project: the rail of pages, and the project's messages."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QToolButton, QWidget

from gridlens.core.errors import GridlensError, WeightsError, counted
from gridlens.core.importing import ImportReport
from gridlens.core.project.store import Project
from gridlens.core.session.session import Retry

from .models.document import Document
from .pages.evaluate import EvaluatePage
from .pages.label import LabelPage
from .theme import set_glyph
from .widgets import files
from .widgets.banners import Banners
from .widgets.basics import column, frame, row
from .widgets.dialogs import ReportDialog


class Workspace(QWidget):
    def __init__(self, project: Project, banners: Banners) -> None:
        super().__init__()
        self.document = Document(self, project)
        self.session, self._banners = self.document.session, banners
        self._missing, self._fallback, self._snapshot = 0, "", self.document.board.snapshot
        self.label_page, self.evaluate_page = LabelPage(self.document), EvaluatePage(self.document)
        self.pages, self._rail = QStackedWidget(), QButtonGroup(self)
        for title, icon, page in (
            ("Label", "tag", self.label_page),
            ("Evaluate", "chart-bar", self.evaluate_page),
        ):
            self._rail.addButton(_rail_button(title, icon), self.pages.addWidget(page))
        self._rail.idClicked.connect(self.show_page)
        self.export_button = _rail_button("Save CSV", "export", checkable=False)
        self.export_button.clicked.connect(self.ask_save_predictions)
        rail = column(
            *self._rail.buttons(), None, self.export_button, spacing=4, margins=(5, 8, 5, 8)
        )
        self.setLayout(row(frame("rail", rail), self.pages, spacing=0))
        self.show_page(0)

        self.evaluate_page.items_wanted.connect(self._show_items)
        self.evaluate_page.labelling_wanted.connect(lambda: self.show_page(0))
        self.document.noticed.connect(self._notice)
        self.document.failed.connect(self.show_failure)
        self.document.imported.connect(self._report_import)
        self.document.board_changed.connect(self._watch_missing)
        self.document.board_changed.connect(self._drop_stale_error)
        self.document.jobs_changed.connect(self._watch_device)
        if project.read_only:
            text = (
                f"{project.path} is read-only. You can look and export; to edit, open a copy of it."
            )
            banners.say("read-only", text)

    def show_page(self, index: int) -> None:
        self._rail.button(index).setChecked(True)
        self.pages.setCurrentIndex(index)
        if index == 0:
            self.label_page.take_keyboard()

    def ask_save_predictions(self) -> None:
        suggested = self.session.path.with_name(f"{self.session.path.stem} predictions.csv")
        if path := files.ask_target(self, "Save predictions", "CSV table", suggested):
            self.session.save_predictions(path)

    def ask_relink(self) -> None:
        if folder := files.ask_folder(self, "Where are the photos now?"):
            self.session.relink(folder)

    def ask_weights(self) -> None:
        if folder := files.ask_folder(self, "Choose the folder with the weights"):
            self._banners.dismiss("weights")
            self.session.prepare_model(folder)

    def show_failure(self, error: GridlensError, retry: Retry = None) -> None:
        topic = "weights" if isinstance(error, WeightsError) else "retry" if retry else "error"

        def again() -> None:
            self._banners.dismiss(topic)
            if retry:
                retry()

        if isinstance(error, WeightsError):
            actions = {"Download": again, "Choose a folder…": self.ask_weights}
        else:
            actions = {"Try again": again} if retry else {}
        self._banners.say(topic, str(error), actions)

    def _notice(self, text: str) -> None:
        self._banners.toast.say(text)

    def _report_import(self, report: ImportReport) -> None:
        if report.skipped or report.kept_labels:
            details = {"See which and why": lambda: ReportDialog(self, report).open()}
            self._banners.say("import", report.summary(), details)
        else:
            self._banners.dismiss("import")
            self._notice(report.summary())

    def _show_items(self, ids: Sequence[int], title: str) -> None:
        self.label_page.show_items(ids, title)
        self.show_page(0)

    def _drop_stale_error(self) -> None:
        """A refused edit's message goes once another edit succeeds."""
        before, self._snapshot = self._snapshot, self.document.board.snapshot
        if self._snapshot is not before and not self.session.is_reading:
            self._banners.dismiss("error")

    def _watch_missing(self) -> None:
        before, self._missing = self._missing, self.document.board.missing_count
        if not self._missing:
            self._banners.dismiss("missing")
        elif self._missing != before:
            text = (
                f"{counted(self._missing, 'photo')} cannot be found. Their labels are safe. "
                "Put the card back, or show Gridlens the folder that they moved to."
            )
            actions = {"Look again": self.session.check_photos, "Relink…": self.ask_relink}
            self._banners.say("missing", text, actions)

    def _watch_device(self) -> None:
        device = self.session.device
        if device and device.fallback != self._fallback:
            self._fallback = device.fallback
            self._banners.say("device", f"Using the CPU. {device.fallback}")

    @property
    def path(self) -> Path:
        return self.session.path


def _rail_button(title: str, icon: str, checkable: bool = True) -> QToolButton:
    made = QToolButton()
    made.setText(title)
    made.setCheckable(checkable)
    made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
    made.setIconSize(QSize(22, 22))
    made.setFixedWidth(60)
    set_glyph(made, icon)
    return made
