"""The controls above the grid, which together make a `View`."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QButtonGroup, QLineEdit, QPushButton, QWidget

from gridlens.core.predictions import Status
from gridlens.core.project.snapshot import Class
from gridlens.core.session.board import Order, View

from .basics import ElidedLabel, button, column, frame, icon_button, row
from .choices import ClassChoice, choices
from .tiles import STATUS_WORDS

_TABS = (None, Status.CONFIRMED, Status.CONFIDENT, Status.UNSURE, Status.UNKNOWN)
_ROOMY = 620
_CONFIDENCE = {
    "Any confidence": None,
    "Below 50%": (0.0, 0.5),
    "Below 70%": (0.0, 0.7),
    "70% and up": (0.7, 2.0),
    "90% and up": (0.9, 2.0),
    "95% and up": (0.95, 2.0),
}


class Filters(QWidget):
    changed = Signal()

    def __init__(self, add: QPushButton) -> None:
        super().__init__()
        self._ranked = False
        self._only: tuple[int, ...] | None = None
        self._add, self._add_text = add, add.text()
        self._counts = [0] * len(Status)
        self.tabs = QButtonGroup(self)
        for number in range(len(_TABS)):
            tab = button("", None, "tab")
            tab.setCheckable(True)
            self.tabs.addButton(tab, number)
        self.tabs.button(0).setChecked(True)
        self.tabs.idToggled.connect(lambda _, on: self.changed.emit() if on else None)
        self.search = QLineEdit(placeholderText="Search names and folders", clearButtonEnabled=True)
        self.search.setAccessibleName("Search")
        self.search.textChanged.connect(self.changed)
        self.classes = ClassChoice("Class filter", "All classes")
        self.confidence = choices("Confidence filter", list(_CONFIDENCE))
        self.order = choices("Sort order", [order.value for order in Order])
        for each in (self.classes, self.confidence, self.order):
            each.currentIndexChanged.connect(self.changed)
        self._subset_title = ElidedLabel("strong")
        close = icon_button("x", "Show all photos", self.clear)
        self._subset = frame("card", row(self._subset_title, close, margins=(10, 2, 2, 2)))
        self._subset.hide()
        pickers = row(self.search, self.classes, self.confidence, self.order, spacing=6)
        for index, share in enumerate((5, 4, 4, 4)):
            pickers.setStretch(index, share)
        top = row(*self.tabs.buttons(), None, add, spacing=0)
        self.setLayout(column(top, pickers, self._subset, margins=(12, 10, 14, 6)))

    @property
    def view(self) -> View:
        return View(
            status=_TABS[self.tabs.checkedId()],
            class_id=self.classes.currentData(),
            confidence=_CONFIDENCE[self.confidence.currentText()],
            text=self.search.text(),
            only=self._only,
            order=Order(self.order.currentText()),
            ranked=self._ranked,
        )

    def show_counts(self, counts: list[int]) -> None:
        """In a narrow window, only the chosen tab has room for its count."""
        self._counts = counts
        for tab, status in zip(self.tabs.buttons(), _TABS, strict=True):
            name = "All" if status is None else STATUS_WORDS[status]
            count = sum(counts) if status is None else counts[status]
            tab.setText(f"{name}  {count:,}" if self.width() > _ROOMY or tab.isChecked() else name)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._add.setText(self._add_text if self.width() > _ROOMY else "")
        self.show_counts(self._counts)

    def toggle_class(self, target: Class) -> None:
        index = self.classes.findData(target.id)
        self.classes.setCurrentIndex(0 if index == self.classes.currentIndex() else index)

    def rank(self, ids: tuple[int, ...]) -> None:
        self._only = ids
        self.changed.emit()

    def clear(self) -> None:
        self.show_only(None, "")

    def show_only(self, ids: tuple[int, ...] | None, title: str, ranked: bool = False) -> None:
        """Drop every filter and show just these items, or all for None."""
        self.blockSignals(True)
        self._only, self._ranked = ids, ranked
        self.order.setEnabled(not ranked)
        self._subset.setVisible(ids is not None)
        self._subset_title.setText(title)
        self.tabs.button(0).setChecked(True)
        self.search.clear()
        self.classes.setCurrentIndex(0)
        self.confidence.setCurrentIndex(0)
        self.blockSignals(False)
        self.changed.emit()
