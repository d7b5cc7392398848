"""What is known of the selected item: its likeliest classes and its nearest examples."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from gridlens.core.imaging.item import Item
from gridlens.core.predictions import TOP_CLASSES, Status
from gridlens.core.session.board import Board

from ..models.document import Document
from .basics import ElidedLabel, column, frame, label, row, scrolling, tooltip
from .evidence import ExampleButton, GuessButton
from .tiles import describe

GUESS_KEYS = "ASD"
_NEAREST = 3
_LEAST_HEIGHT, _ROOMY = 380, 560
_EXPLANATIONS = {
    Status.CONFIRMED: "An example of its class.",
    Status.CONFIDENT: "Enter accepts it.",
    Status.UNSURE: "Your answer teaches it.",
    Status.UNKNOWN: "Unlike every class. A new one?",
    Status.PENDING: "Not analysed, or too few examples.",
}


class Inspector(QStackedWidget):
    guess_chosen = Signal(int)
    example_chosen = Signal(int)

    def __init__(
        self, document: Document, *, above: QWidget | None = None, form: QWidget | None = None
    ) -> None:
        """It has a picture `above` it, or else a `form` among its details."""
        super().__init__()
        self.setObjectName("panel")
        self._document = document
        self._item: Item | None = None
        self._has_nearest, self._scrolls = False, above is None
        self.name, self.facts = ElidedLabel("strong", keep_end=True), ElidedLabel("muted")
        self.verdict, self.explanation = ElidedLabel("heading", keep_end=True), ElidedLabel("muted")
        self.guesses = [GuessButton(key) for key in GUESS_KEYS[:TOP_CLASSES]]
        self.examples = [ExampleButton(document.thumbnails) for _ in range(_NEAREST)]
        for rank, guess in enumerate(self.guesses):
            guess.clicked.connect(lambda _=False, rank=rank: self.guess_chosen.emit(rank))
        for example in self.examples:
            example.clicked.connect(lambda _=False, e=example: self.example_chosen.emit(e.row))
        self._likeliest = frame(
            "", column(label("Likeliest classes", "section"), *self.guesses, spacing=2)
        )
        self._nearest = frame(
            "", column(label("Nearest examples", "section"), row(*self.examples), spacing=6)
        )
        details = column(
            column(self.name, self.facts, spacing=1),
            column(self.verdict, self.explanation, spacing=1),
            self._likeliest,
            *([form, self._nearest, None] if form else [self._nearest]),
            spacing=10,
            margins=(14, 8, 14, 10),
        )
        nothing = label(
            "Select a photo to see it large, with its likeliest classes.", "muted", wrap=True
        )
        nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        nothing.setMargin(30)
        self.addWidget(nothing)
        if above:
            layout = column(above, details, spacing=0)
            layout.setStretch(0, 1)
            self.addWidget(frame("", layout))
        else:
            self.addWidget(scrolling(frame("panel", details)))
        document.pictures.loaded.connect(self._show_facts)

    def show_row(self, row: int | None) -> None:
        self.setCurrentIndex(row is not None)
        if row is None:
            self._item = None
            return
        board = self._document.board
        classes, self._item = board.snapshot.classes, board.snapshot.items[row]
        self.name.setText(self._item.name)
        self.name.setToolTip(tooltip(self._item.photo.path))
        self._show_facts()
        self.verdict.setText(describe(board, row))
        self.explanation.setText(_explanation(board, row))
        guesses, nearest = board.guesses(row), board.nearest_examples(row, _NEAREST)
        self._likeliest.setVisible(bool(guesses))
        self._has_nearest = bool(nearest)
        self._fit()
        for rank, guess in enumerate(self.guesses):
            guess.setVisible(rank < len(guesses))
            if rank < len(guesses):
                guess.show_guess(classes[guesses[rank][0]], guesses[rank][1])
        for rank, example in enumerate(self.examples):
            example.show_example(board, nearest[rank] if rank < len(nearest) else None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, _LEAST_HEIGHT)

    def _fit(self) -> None:
        """In a low window the picture matters more."""
        self._nearest.setVisible(self._has_nearest and (self._scrolls or self.height() > _ROOMY))

    def _show_facts(self) -> None:
        if item := self._item:
            problem, size = self._document.pictures.problems.get(item.photo), item.extent
            facts = f"{size.width} × {size.height}  ·  {item.photo.folder_name}"
            self.facts.setText(f"Preview only: {problem}" if problem else facts)


def _explanation(board: Board, row: int) -> str:
    status = Status(board.status[row])
    if board.too_wide[row]:
        return "Too wide a view. Press R to box its parts."
    if board.snapshot.is_proposed[row]:
        return "Proposed. Enter accepts it; X rejects it."
    if status is not Status.CONFIDENT and board.hides_small_parts(row):
        return "If its parts are small, press R to box them."
    return _EXPLANATIONS[status]
