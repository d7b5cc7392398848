"""The Export page: a card for each thing that can leave a project."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gridlens.core.errors import counted
from gridlens.core.exchange.annotating import FORMATS
from gridlens.core.exchange.model_reading import SUFFIX
from gridlens.core.exporting import Export
from gridlens.core.folders import free_name
from gridlens.core.reporting import FORMS
from gridlens.core.reporting.findings import SCOPES
from gridlens.core.training import running

from ..models.document import Document
from ..widgets import files
from ..widgets.basics import button, card, card_columns, column, label, row
from ..widgets.choices import Choice, choices, with_width
from ..widgets.figures import Figures


class ExportPage(QWidget):
    curating_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._report: Path | None = None
        self._listed: tuple[list[int], int] | None = None
        self.save_csv = button("Save CSV…", self.ask_save_predictions, icon="table")
        self.models, self.figures = Choice("Model to export"), Figures()
        self.note, self.result = label(role="muted", wrap=True), label(wrap=True)
        self.save_model = button("Export ONNX…", self.ask_save_model, icon="export")
        choice = row(self.models, self.save_model)
        choice.setStretch(0, 1)
        self.scope = choices("What to report", SCOPES.values())
        self.save_report = {
            suffix: button(f"{title}…", partial(self.ask_save_report, suffix))
            for suffix, title in FORMS.items()
        }
        self.save_report[".pdf"].setProperty("role", "primary")
        self.tally, self.open_report = label(wrap=True), button("Open it", self._open_report, "tab")
        self.open_report.hide()
        self.forms = choices("Format of the boxes", FORMATS.values())
        with_width(self.forms, 130)
        self.save_boxes = button("Export boxes…", self.ask_save_boxes, icon="selection")
        self.save_copies = button("Copy into folders…", self.ask_save_copies, icon="folders")
        told = row(self.tally, self.open_report)
        told.setStretch(0, 1)
        report = card(
            "file-text",
            "Report",
            "A summary, then each finding with its picture, place, time, severity and note, and "
            "whether a person confirmed it.",
            told,
            self.scope,
            row(None, *reversed(self.save_report.values())),
        )
        predictions = card(
            "table",
            "Every item",
            "A row for each, with its class, confidence and status; or a copy of each in a folder "
            "for its class. Unknown items get a folder of their own.",
            row(None, self.save_copies, self.save_csv),
        )
        boxes = card(
            "selection",
            "Boxes",
            "Those that you drew or accepted, with their labels, for other tools.",
            row(None, self.forms, self.save_boxes),
        )
        model = card(
            "cpu",
            "Model for a drone",
            "One ONNX file, with its resizing, class names and thresholds inside. It is checked "
            "against Gridlens on this project's photos before it is written.",
            choice,
            self.figures,
            self.note,
            self.result,
        )
        self.result.hide()
        curated = card(
            "stack",
            "Data set or class pack",
            "The labelled photos for others to train on, or one small file for a field laptop.",
            row(None, button("Go to Curate", self.curating_wanted.emit)),
        )
        left = column(report, predictions, None, spacing=12)
        self.setLayout(card_columns(left, column(model, boxes, curated, None, spacing=12)))
        self.models.currentIndexChanged.connect(self._show_model)
        document.board_changed.connect(self._update)
        self._update()

    def show_run(self, run_id: int) -> None:
        self.models.setCurrentIndex(self.models.findData(run_id))

    def ask_save_predictions(self) -> None:
        session = self._document.session
        suggested = session.path.with_name(f"{session.path.stem} predictions.csv")
        if path := files.ask_target(self, "Save predictions", "CSV table", suggested):
            session.save_predictions(path)

    def ask_save_report(self, suffix: str) -> None:
        document, session = self._document, self._document.session
        suggested = session.path.with_name(f"{session.path.stem} report{suffix}")

        def written(summary: str) -> None:
            self._report = path
            self.open_report.show()
            document.on_notice(summary)

        if path := files.ask_target(self, "Save the report", FORMS[suffix], suggested):
            if path.suffix.lower() != suffix:  # a name such as "line 7.2"
                path = free_name(Path(f"{path}{suffix}"))
            scope = list(SCOPES)[self.scope.currentIndex()]
            session.exports.report(path, scope, document.background.relay(written))

    def ask_save_copies(self) -> None:
        session = self._document.session
        name = f"{session.path.stem} by class"
        if path := files.ask_new_folder(
            self, "Where should the copies go?", session.path.with_name(name)
        ):
            session.exports.copies(path, confirmed_only=False)

    def ask_save_boxes(self) -> None:
        session, form = self._document.session, list(FORMATS)[self.forms.currentIndex()]
        name = f"{session.path.stem} boxes"
        if form == "coco":
            suggested = session.path.with_name(f"{name}.json")
            path = files.ask_target(self, "Export boxes", FORMATS[form], suggested)
        else:
            suggested = session.path.with_name(f"{name} {form}")
            path = files.ask_new_folder(self, "Where should the boxes go?", suggested)
        if path:
            session.exports.boxes(form, path)

    def showEvent(self, event: QShowEvent) -> None:
        self._update()

    def _open_report(self) -> None:
        if self._report:
            files.show(self._report)

    def _show_tally(self) -> None:
        board = self._document.board
        review, snapshot = board.review, board.snapshot
        self.save_boxes.setEnabled(bool((snapshot.items.is_region & ~snapshot.is_proposed).any()))
        if snapshot.is_defect.any():
            waiting = len(review.queue)
            left = f", with {counted(waiting, 'item')} still to review" * bool(waiting)
            self.tally.setText(f"{counted(len(review.findings), 'finding')}{left}.")
        else:
            self.tally.setText("No class is marked as a defect yet, so every item is listed.")

    def ask_save_model(self) -> None:
        document, run_id = self._document, self.models.currentData()
        name = f"run {run_id}" if run_id else "instant"
        suggested = document.session.path.with_name(f"{document.session.path.stem} {name}{SUFFIX}")
        if path := files.ask_target(self, "Export the model", "ONNX model", suggested):
            self.result.hide()
            document.session.exports.model(run_id, path, document.background.relay(self._exported))

    def _exported(self, export: Export) -> None:
        self.result.setText(export.summary())
        self.result.show()
        if not self.isVisible():
            self._document.on_notice(export.summary())

    def _update(self) -> None:
        board = self._document.board
        runs = [run for run in reversed(board.runs) if run.has_model]
        listed = [run.id for run in runs], board.active_id
        if listed != self._listed:
            self._listed = listed
            self.models.clear()
            self.models.addItem("Instant", 0)
            for run in runs:
                self.models.addItem(f"{run.title}  ·  {running.describe(run)}", run.id)
            self.show_run(board.active_id or (runs[0].id if runs else 0))
        self._show_model()
        if self.isVisible():
            self._show_tally()

    def _show_model(self) -> None:
        board, wanted = self._document.board, self.models.currentData()
        run = next((each for each in board.runs if each.id == wanted), None)
        self.figures.show_rows(running.display(run).rows if run else [])
        self.figures.setVisible(run is not None)
        if run is None:
            notes = [
                "Instant is usually the most accurate. For a small, fast model, train a student."
            ]
        else:
            notes = [running.display(run).note]
            if running.is_stale(run, board.snapshot):
                notes.append("This model is older than the labels.")
        self.note.setText(" ".join(notes))
