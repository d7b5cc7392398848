"""The Train page: engines on the left, and the runs that they have made on the right."""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from gridlens.core.exchange.model_reading import SUFFIX
from gridlens.core.project.runs import Run
from gridlens.core.training import TRAINERS

from ..models.document import Document
from ..widgets import files
from ..widgets.basics import EmptyState, button, column, frame, row, scrolling
from ..widgets.engine_cards import InstantCard, TrainerCard

if TYPE_CHECKING:
    from .run import RunView


class TrainPage(QWidget):
    export_wanted = Signal(int)
    items_wanted = Signal(list, str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._wanted = document, 0
        self.view: RunView | None = None
        self.instant = InstantCard(document)
        self.cards = {name: TrainerCard(document, each) for name, each in TRAINERS.items()}
        for name, card in self.cards.items():
            card.opened.connect(partial(self.open_card, name))
        latest = (run.engine for run in reversed(document.board.runs) if run.engine in self.cards)
        self.open_card(next(latest, next(iter(self.cards))))
        self.borrow = button(
            "Use a student from another project…", self.ask_student, "row", "download-simple"
        )
        self.borrow.setToolTip("Its exported ONNX file becomes the backbone for these classes")
        self.borrow.setEnabled(not document.session.read_only)
        cards = self.instant, *self.cards.values(), self.borrow, None
        side = scrolling(frame("", column(*cards, spacing=10, margins=(14, 14, 2, 14))))
        side.setFixedWidth(340)
        empty = EmptyState("chart-line")
        empty.say(
            "No runs yet",
            "Choose an engine on the left and train it. Its charts appear here, and you can go on "
            "labelling while it learns.",
        )
        self._right = QStackedWidget()
        self._right.addWidget(empty)
        self.setLayout(row(side, self._right, spacing=0))
        document.board_changed.connect(self._update)

    def showEvent(self, event: QShowEvent) -> None:
        # pyqtgraph takes a moment to import, which must not hold up the window.
        self._document.background.run(
            lambda: import_module("pyqtgraph"), lambda _: self._build(), lambda _: None
        )

    def open_card(self, engine: str) -> None:
        """One at a time, so that all of them fit."""
        for name, card in self.cards.items():
            card.set_open(name == engine)

    def show_run(self, run_id: int) -> None:
        self._wanted = run_id
        self._update()

    def ask_student(self) -> None:
        if path := files.ask_existing(self, "Choose an exported student", "ONNX model", SUFFIX):
            session = self._document.session
            session.training.borrow(path, session.slow_worker)

    def _build(self) -> None:
        if self.view is None:
            from .run import RunView

            self.view = RunView(self._document)
            self.view.export_wanted.connect(self.export_wanted)
            self.view.items_wanted.connect(self.items_wanted)
            self.view.adopted.connect(self._adopt)
            self._right.addWidget(scrolling(self.view))
        self._update()

    def _update(self) -> None:
        if self.view:
            self._right.setCurrentIndex(1 if self._document.board.runs else 0)
            self.view.refresh()
            self.view.runs.pick(self._wanted)
            self._wanted = 0

    def _adopt(self, sweep: Run) -> None:
        self._document.session.training.adopt(sweep)
        self.open_card(sweep.engine)
        form = self.cards[sweep.engine].form
        form.pick(sweep.settings)
        form.clear("alpha1", "alpha2")  # typed values would win over the adopted ones
        form.fold.setChecked(True)
