"""Everything on screen for one open project: the rail of pages, and the project's messages."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QToolButton, QWidget

from gridlens.core.errors import DamagedProject, GridlensError, WeightsError, counted
from gridlens.core.importing import ImportReport
from gridlens.core.project.runs import Run, State
from gridlens.core.project.store import Project
from gridlens.core.session.listener import Retry

from .models.document import Document
from .pages.curate import CuratePage
from .pages.deciding import DecidingPage
from .pages.evaluate import EvaluatePage
from .pages.export import ExportPage
from .pages.label import LabelPage
from .pages.regions import RegionsPage
from .pages.review import ReviewPage
from .pages.train import TrainPage
from .theme import set_glyph
from .widgets import files
from .widgets.banners import Banners
from .widgets.basics import ToolButton, column, frame, row
from .widgets.dialogs import ReportDialog
from .widgets.keys import listed

_FOCUS = Qt.FocusPolicy.NoFocus, Qt.FocusPolicy.TabFocus
_Keyed = DecidingPage | RegionsPage | CuratePage


class Page(IntEnum):
    LABEL = 0
    REGIONS = 1
    REVIEW = 2
    TRAIN = 3
    EVALUATE = 4
    CURATE = 5
    EXPORT = 6


class Workspace(QWidget):
    damaged = Signal(object)

    def __init__(self, project: Project, banners: Banners) -> None:
        super().__init__()
        self.document = Document(self, project)
        self.session, self._banners = self.document.session, banners
        self._missing, self._fallback, self._snapshot = 0, "", self.document.board.snapshot
        self.label_page, self.evaluate_page = LabelPage(self.document), EvaluatePage(self.document)
        self.train_page, self.export_page = TrainPage(self.document), ExportPage(self.document)
        self.regions_page, self.review_page = RegionsPage(self.document), ReviewPage(self.document)
        self.curate_page = CuratePage(self.document)
        self._stale_run, self._told_wide = 0, False
        self.pages, self._rail = QStackedWidget(), QButtonGroup(self)
        for title, icon, page in (
            ("Label", "tag", self.label_page),
            ("Regions", "selection", self.regions_page),
            ("Review", "clipboard-text", self.review_page),
            ("Train", "chart-line", self.train_page),
            ("Evaluate", "chart-bar", self.evaluate_page),
            ("Curate", "stack", self.curate_page),
            ("Export", "export", self.export_page),
        ):
            self._rail.addButton(_rail_button(title, icon), self.pages.addWidget(page))
        self._rail.idClicked.connect(self.show_page)
        rail = column(*self._rail.buttons(), None, spacing=4, margins=(5, 8, 5, 8))
        self.setLayout(row(frame("rail", rail), self.pages, spacing=0))
        self.show_page(Page.LABEL)

        self.evaluate_page.items_wanted.connect(self._show_items)
        self.evaluate_page.labelling_wanted.connect(lambda: self.show_page(Page.LABEL))
        for source in (self.label_page.view, self.review_page.view, self.curate_page):
            source.alike_wanted.connect(self._show_alike)
            source.frame_wanted.connect(self._show_frame)
        self.curate_page.items_wanted.connect(self._show_items)
        self.curate_page.tabs.changed.connect(lambda: banners.dismiss("conflicts"))
        self.export_page.curating_wanted.connect(self._show_hand_on)
        self.review_page.report_wanted.connect(lambda: self.show_page(Page.EXPORT))
        self.review_page.items_wanted.connect(self._show_items)
        self.document.board_changed.connect(self._watch_wide)
        self.train_page.items_wanted.connect(self._show_items)
        self.train_page.export_wanted.connect(self._show_export)
        self.document.trained.connect(self._report_run)
        self.document.board_changed.connect(self._watch_model)
        self.document.noticed.connect(self._notice)
        self.document.failed.connect(self.show_failure)
        self.document.imported.connect(self._report_import)
        self.document.board_changed.connect(self._watch_missing)
        self.document.board_changed.connect(self._drop_stale_error)
        self.document.jobs_changed.connect(self._watch_device)
        self._watch_model()
        if project.read_only:
            text = (
                f"{project.path} is read-only. You can look and export; to edit, open a copy of it."
            )
            banners.say("read-only", text)

    def show_page(self, index: int) -> None:
        self._rail.button(index).setChecked(True)
        for each in self._rail.buttons():  # Tab enters the rail at the open page
            each.setFocusPolicy(_FOCUS[each.isChecked()])
        self.pages.setCurrentIndex(index)
        if isinstance(page := self.pages.currentWidget(), _Keyed):
            page.take_keyboard()
        if index == Page.REGIONS:
            self._banners.dismiss("wide")
        elif index == Page.CURATE:
            self._banners.dismiss("conflicts")
        elif index == Page.TRAIN:
            self._banners.dismiss("trained")

    def travel(self, undo_or_redo: Callable[[Project], None]) -> None:
        self.regions_page.editor.finish()  # a nudge that still waits is the last edit
        self.session.edit(undo_or_redo)

    def page_keys(self) -> dict[str, list[tuple[str, str]]]:
        page = self.pages.currentWidget()
        keyed = page if isinstance(page, _Keyed) else self.label_page
        groups = {f"{self._rail.button(self.pages.indexOf(keyed)).text()} page": listed(keyed.keys)}
        if keyed in (self.label_page, self.curate_page):
            others = ("Menu", "Merge, colour and more"), ("Esc", "Back to the photos")
            groups["In the list of classes"] = [
                *listed(self.label_page.classes.editing.keys),
                *others,
            ]
        return groups

    def ask_relink(self) -> None:
        if folder := files.ask_folder(self, "Where are the photos now?"):
            self.session.intake.relink(folder)

    def ask_weights(self, then: Retry = None) -> None:
        if folder := files.ask_folder(self, "Choose the folder with the weights"):
            self._banners.dismiss("weights")
            self.session.intake.install_weights(folder, then)

    def show_failure(self, error: GridlensError, retry: Retry = None) -> None:
        if isinstance(error, DamagedProject):
            self.damaged.emit(error)
            return
        topic = "weights" if isinstance(error, WeightsError) else "retry" if retry else "error"

        def again() -> None:
            self._banners.dismiss(topic)
            if retry:
                retry()

        if isinstance(error, WeightsError):
            actions = {"Download": again, "Choose a folder…": lambda: self.ask_weights(retry)}
        else:
            actions = {"Try again": again} if retry else {}
        self._banners.say(topic, str(error), actions)

    def _notice(self, text: str) -> None:
        self._banners.toast.say(text)

    def _report_import(self, report: ImportReport) -> None:
        actions: dict[str, Callable[[], object]] = {}
        if report.remarks:
            actions["See which and why"] = lambda: ReportDialog(self, report).open()
        if report.conflicts:
            actions["Decide"] = self._show_conflicts
        if actions:  # a list of what was left out must outlast the conflicts
            self._banners.say(
                "import" if report.left_out else "conflicts", report.summary(), actions
            )
        else:
            self._notice(report.summary())

    def _show_conflicts(self) -> None:
        self.show_page(Page.CURATE)
        self.curate_page.show_conflicts()

    def _show_hand_on(self) -> None:
        self.show_page(Page.CURATE)
        self.curate_page.tabs.buttons[-1].setChecked(True)

    def _show_items(self, ids: Sequence[int], title: str) -> None:
        self.label_page.show_items(ids, title)
        self.show_page(Page.LABEL)

    def _show_alike(self, item_id: int) -> None:
        self.show_page(Page.LABEL)
        self.label_page.show_alike(item_id)

    def _show_frame(self, item_id: int) -> None:
        self.show_page(Page.REGIONS)
        self.regions_page.open_item(item_id)

    def _watch_wide(self) -> None:
        """Said once, and not to someone who is boxing already."""
        board = self.document.board
        if not (count := int(board.too_wide.sum())) or self.regions_page.isVisible():
            self._banners.dismiss("wide")
        elif not self._told_wide and not board.snapshot.is_proposed.any():
            self._told_wide = True
            first = int(board.snapshot.items.ids[board.too_wide.argmax()])

            go = partial(self._show_frame, first)
            text = (
                f"{counted(count, 'photo')} too wide a view to classify whole. "
                "Box the parts in a few, and Find does the rest."
            ).replace(" too", " is too" if count == 1 else " are too")
            self._banners.say("wide", text, {"Go to Regions": go}, warning=False)

    def _show_run(self, run_id: int) -> None:
        self.show_page(Page.TRAIN)
        self.train_page.show_run(run_id)

    def _show_export(self, run_id: int) -> None:
        self.export_page.show_run(run_id)
        self.show_page(Page.EXPORT)

    def _report_run(self, run: Run) -> None:
        text = f"{run.title} {'has finished' if run.state == State.FINISHED else 'was stopped'}."
        if self.train_page.isVisible():
            self._notice(text)
        else:
            actions = {"See its results": partial(self._show_run, run.id)}
            self._banners.say("trained", text, actions, warning=False)

    def _watch_model(self) -> None:
        board, before = self.document.board, self._stale_run
        self._stale_run = board.active_id if board.is_stale else 0
        if not self._stale_run:
            self._banners.dismiss("stale")
        elif self._stale_run != before:
            text = (
                f"Run {board.active_id} makes the predictions, and is older than the labels. "
                "It has not learned your latest changes."
            )
            actions = {
                "Use Instant": partial(self.session.training.activate, 0),
                "Train again": partial(self._show_run, board.active_id),
            }
            if board.active_run and board.active_run.is_pack:
                text = (
                    "The class pack's model makes the predictions, and does not learn from your "
                    "labels. Instant does, but knows only this project's examples."
                )
                del actions["Train again"]
            self._banners.say("stale", text, {} if self.session.read_only else actions)

    def _drop_stale_error(self) -> None:
        """A refused edit's message goes once another edit succeeds."""
        before, self._snapshot = self._snapshot, self.document.board.snapshot
        if self._snapshot is not before and not self.session.intake.is_reading:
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
            actions = {"Look again": self.session.intake.check_photos, "Relink…": self.ask_relink}
            self._banners.say("missing", text, actions)

    def _watch_device(self) -> None:
        device = self.session.intake.device
        if device and device.fallback != self._fallback:
            self._fallback = device.fallback
            self._banners.say("device", f"Using the CPU. {device.fallback}")

    @property
    def path(self) -> Path:
        return self.session.path


def _rail_button(title: str, icon: str) -> QToolButton:
    made = ToolButton()
    made.setText(title)
    made.setCheckable(True)
    made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
    made.setIconSize(QSize(22, 22))
    made.setFixedWidth(60)
    set_glyph(made, icon)
    return made
