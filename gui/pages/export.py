"""The Export page: a card for each thing that can leave a project."""

from PySide6.QtWidgets import QComboBox, QFrame, QWidget

from gridlens.core.exchange.model_reading import SUFFIX
from gridlens.core.exporting import Export
from gridlens.core.training import running

from ..models.document import Document
from ..widgets import files
from ..widgets.basics import Glyph, Part, button, column, frame, label, row
from ..widgets.figures import Figures

_CARD_WIDTH = 620


class ExportPage(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._listed: tuple[list[int], int] | None = None
        self.save_csv = button("Save CSV…", self.ask_save_predictions, "primary", "table")
        self.models, self.figures = QComboBox(), Figures()
        self.models.setAccessibleName("Model to export")
        self.models.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.note, self.result = label(role="muted", wrap=True), label(wrap=True)
        self.save_model = button("Export ONNX…", self.ask_save_model, "primary", "export")
        choice = row(self.models, self.save_model)
        choice.setStretch(0, 1)
        predictions = _card(
            "table",
            "Predictions",
            "One row for each photo, with its class, confidence and status. It opens in Excel.",
            row(None, self.save_csv),
        )
        model = _card(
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
        self.setLayout(row(None, column(predictions, model, None, spacing=12), None, margins=14))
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

    def ask_save_model(self) -> None:
        document, run_id = self._document, self.models.currentData()
        name = f"run {run_id}" if run_id else "instant"
        suggested = document.session.path.with_name(f"{document.session.path.stem} {name}{SUFFIX}")
        if path := files.ask_target(self, "Export the model", "ONNX model", suggested):
            self.result.hide()
            document.session.export_model(run_id, path, document.background.relay(self._exported))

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


def _card(icon: str, title: str, purpose: str, *parts: Part) -> QFrame:
    top = row(Glyph(icon, 20, "link"), label(title, "heading"), None)
    card = frame("card", column(top, label(purpose, "muted", wrap=True), *parts, margins=16))
    card.setFixedWidth(_CARD_WIDTH)
    return card
