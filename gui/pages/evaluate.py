"""The Evaluate page: the model in use, or every engine side by side."""

from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from ..models.document import Document
from ..widgets.basics import Tabs, column, row, scrolling
from .scores import ScoresView

if TYPE_CHECKING:
    from .compare import CompareView


class EvaluatePage(QWidget):
    items_wanted = Signal(list, str)
    labelling_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.scores, self.tabs = ScoresView(document), Tabs("Model in use", "Compare engines")
        self.compare: CompareView | None = None
        self._views = QStackedWidget()
        self._views.addWidget(self.scores)
        self.setLayout(column(row(self.tabs, None, margins=(14, 8, 14, 0)), self._views, spacing=0))
        self.scores.items_wanted.connect(self.items_wanted)
        self.scores.labelling_wanted.connect(self.labelling_wanted)
        self.tabs.changed.connect(self._switch)

    def _switch(self) -> None:
        # pyqtgraph takes a moment to import, which must not hold up the window.
        self._document.background.run(
            lambda: import_module("pyqtgraph"), lambda _: self._show(), lambda _: None
        )

    def _show(self) -> None:
        if self.compare is None:
            from .compare import CompareView

            self.compare = CompareView(self._document)
            self.compare.items_wanted.connect(self.items_wanted)
            self._views.addWidget(scrolling(self.compare))
        self._views.setCurrentIndex(self.tabs.current)
