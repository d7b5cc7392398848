"""The Label page's right side: the selected photo, its likeliest classes and nearest examples."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QStackedWidget

from gridlens.core.arrays import Pixels
from gridlens.core.errors import GridlensError
from gridlens.core.imaging.photo import Photo
from gridlens.core.predictions import TOP_CLASSES, Status
from gridlens.core.session.pictures import viewing_pixels

from ..models.document import Document
from .basics import ElidedLabel, column, frame, label, row, tooltip
from .evidence import ExampleButton, GuessButton
from .tiles import describe
from .viewer import Viewer

GUESS_KEYS = "ASD"
_NEAREST = 3
_EXPLANATIONS = {
    Status.CONFIRMED: "An example of its class.",
    Status.CONFIDENT: "Enter accepts it.",
    Status.UNSURE: "A close call. Your answer teaches it most.",
    Status.UNKNOWN: "Unlike every class. It may need a new one.",
    Status.PENDING: "Not yet analysed, or too few examples.",
}


class Inspector(QStackedWidget):
    guess_chosen = Signal(int)
    example_chosen = Signal(int)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._document = document
        self._photo: Photo | None = None
        self._loading = self._sharp = False
        self.viewer = Viewer()
        self.name, self.facts = ElidedLabel("strong", keep_end=True), ElidedLabel("muted")
        self.verdict, self._explanation = (
            ElidedLabel("heading", keep_end=True),
            ElidedLabel("muted"),
        )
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
            column(self.verdict, self._explanation, spacing=1),
            self._likeliest,
            self._nearest,
            spacing=12,
            margins=(14, 10, 14, 12),
        )
        layout = column(self.viewer, details, spacing=0)
        layout.setStretch(0, 1)
        nothing = label(
            "Select a photo to see it large, with its likeliest classes.", "muted", wrap=True
        )
        nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        nothing.setMargin(30)
        self.addWidget(nothing)
        self.addWidget(frame("", layout))
        document.thumbnails.loaded.connect(self._show_thumbnail)

    def show_row(self, row: int | None) -> None:
        self.setCurrentIndex(row is not None)
        if row is None:
            self._photo = None
            return
        board = self._document.board
        classes, photo = board.snapshot.classes, board.snapshot.items.photos[row]
        if photo != self._photo:
            self._photo, self._sharp = photo, False
            self.name.setText(photo.name)
            self.name.setToolTip(tooltip(photo.path))
            self.facts.setText(f"{photo.width} × {photo.height}  ·  {photo.folder_name}")
            self.viewer.show_pixmap(self._document.thumbnails.get(photo.hash))
            self._load_sharp()
        self.verdict.setText(describe(board, row))
        self._explanation.setText(_EXPLANATIONS[Status(board.status[row])])
        guesses, nearest = board.guesses(row), board.nearest_examples(row, _NEAREST)
        self._likeliest.setVisible(bool(guesses))
        self._nearest.setVisible(bool(nearest))
        for rank, guess in enumerate(self.guesses):
            guess.setVisible(rank < len(guesses))
            if rank < len(guesses):
                guess.show_guess(classes[guesses[rank][0]], guesses[rank][1])
        for rank, example in enumerate(self.examples):
            example.show_example(board, nearest[rank] if rank < len(nearest) else None)

    def _show_thumbnail(self) -> None:
        if self._photo and not self._sharp:
            self.viewer.show_pixmap(self._document.thumbnails.get(self._photo.hash), keep_view=True)

    def _load_sharp(self) -> None:
        """One load at a time; when it ends, the photo selected by then is next."""
        photo = self._photo
        if self._loading or photo is None:
            return

        def finish(outcome: QImage | GridlensError) -> None:
            self._loading = False
            if photo is not self._photo:
                self._load_sharp()
            elif isinstance(outcome, QImage):
                self._sharp = True
                self.viewer.show_pixmap(QPixmap.fromImage(outcome), keep_view=True)
            else:
                self.facts.setText(f"Preview only: {outcome}")

        self._loading = True
        self._document.background.run(lambda: _to_image(viewing_pixels(photo)), finish, finish)


def _to_image(pixels: Pixels) -> QImage:
    height, width, _ = pixels.shape
    borrowed = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    return borrowed.convertToFormat(QImage.Format.Format_RGB32)
