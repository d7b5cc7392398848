"""The Evaluate page's contents: headline figures, three charts and two tables."""

from functools import cached_property

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QStackedWidget, QWidget

from gridlens.core.errors import counted
from gridlens.core.evaluation.confusion import READABLE_CLASSES, Confusion
from gridlens.core.evaluation.similarity_map import SimilarityMap
from gridlens.core.session.board import Board
from gridlens.core.training.display import Lines
from gridlens.core.training.roc_lines import class_rocs

from ..charts.chart import Chart
from ..charts.confusion import ConfusionChart
from ..charts.lines import LineChart
from ..charts.saving import SaveMenu
from ..charts.similarity import SimilarityChart
from ..models.document import Document
from ..widgets.basics import (
    ElidedLabel,
    Tabs,
    button,
    column,
    frame,
    icon_button,
    label,
    percent,
    row,
)
from ..widgets.score_tables import ClassScores, Mixups

_CHARTS = ("Confusion matrix", "Similarity map", "ROC curves")


class _Figure(QFrame):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.setObjectName("card")
        self.value, self.basis = label(role="figure"), ElidedLabel("muted")
        self.setLayout(
            column(
                label(title, "section"), self.value, self.basis, spacing=1, margins=(14, 9, 14, 9)
            )
        )

    def show_figure(self, share: float | None, basis: str) -> None:
        self.value.setText(percent(share))
        self.basis.setText(basis)


class Results(QWidget):
    items_wanted = Signal(list, str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.confusion: Confusion | None = None
        self.accuracy, self._balanced = _Figure("Accuracy"), _Figure("Balanced accuracy")
        self._balanced.setToolTip("The mean recall: every class counts equally, however rare")
        self._confident = _Figure("Right when confident")
        self.matrix, self._document = ConfusionChart(), document
        self._rocs = Lines()
        self._points: tuple[SimilarityMap | None, Board] = None, Board()
        self.scores, self.mixups = ClassScores(), Mixups()
        for source in (self.matrix, self.scores, self.mixups):
            source.items_wanted.connect(self.items_wanted)

        self._charts, self.tabs = QStackedWidget(), Tabs(*_CHARTS)
        self._charts.addWidget(self.matrix)
        self.tabs.changed.connect(self._show_chart)
        self.focus = QCheckBox("Most confused only")
        self.focus.setChecked(True)
        self.focus.toggled.connect(self._show_matrix)
        self._captions = ["", "", ""]
        self.caption = label(role="muted", wrap=True)
        self.save_menu = SaveMenu(
            self, document, lambda: (self._chart, _CHARTS[self.tabs.current].lower())
        )
        save = button("Save", None, icon="download-simple")
        save.setMenu(self.save_menu)
        whole = icon_button("corners-out", "Show the whole chart", lambda: self._chart.reset_zoom())
        tools = row(self.tabs, None, self.focus, 6, whole, save, spacing=4)
        chart_card = frame("card", column(tools, self.caption, self._charts, margins=12))

        self.unscored = label(role="muted", wrap=True)
        self._no_mixups = label("No example was taken for another class.", "muted")
        tables = column(
            frame(
                "card",
                column(label("Per class", "heading"), self.scores, self.unscored, margins=12),
            ),
            frame(
                "card",
                column(
                    label("Most confused pairs", "heading"),
                    self._no_mixups,
                    self.mixups,
                    margins=12,
                ),
            ),
            spacing=12,
        )
        left = column(
            row(self.accuracy, self._balanced, self._confident, spacing=12), chart_card, spacing=12
        )
        left.setStretch(1, 1)
        layout = row(left, tables, spacing=12, margins=(14, 8, 14, 14))
        layout.setStretch(0, 2)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @cached_property
    def map(self) -> SimilarityChart:
        """Made when first shown, like `rocs`: three charts at once would stall the window."""
        self._charts.addWidget(made := SimilarityChart())
        made.items_wanted.connect(self.items_wanted)
        return made

    @cached_property
    def rocs(self) -> LineChart:
        self._charts.addWidget(made := LineChart())
        return made

    def show_confusion(self, confusion: Confusion) -> None:
        self.confusion, snapshot = confusion, self._document.board.snapshot
        examples, (low, high) = counted(len(confusion.ids), "example"), confusion.interval
        classes = counted(len(confusion.classes) - len(confusion.unscored_classes), "class")
        self.accuracy.show_figure(
            confusion.accuracy, f"{examples}; likely {percent(low)} to {percent(high)}"
        )
        self._balanced.show_figure(confusion.balanced_accuracy, f"{examples} in {classes}")
        self._confident.show_figure(
            confusion.confident_precision,
            f"{confusion.confident_count:,} of {examples} were confident",
        )
        self.scores.show_confusion(confusion)
        self.mixups.show_confusion(confusion)
        self._no_mixups.setVisible(not self.mixups.topLevelItemCount())
        self.mixups.setHeaderHidden(not self.mixups.topLevelItemCount())
        self.unscored.setText(confusion.note)
        self.unscored.setVisible(bool(confusion.note))
        _, self._captions[2], curves = class_rocs(
            confusion, {c.name: c.colour for c in snapshot.classes}
        )
        assert isinstance(curves, Lines)
        self._rocs, self._points = curves, (None, Board())
        self._captions[1] = "Drawing the map…"
        self._show_matrix()

    def show_map(self, points: SimilarityMap, board: Board) -> None:
        self._points = points, board
        self._captions[1] = (
            f"{len(points.rows):,} of {counted(len(board.snapshot.items), 'photo')}, placed by "
            "their looks alone. Filled marks are examples and hollow ones are predictions. "
            "Click one to open it."
        )
        self._show_chart()

    @property
    def _chart(self) -> Chart:
        return (
            self.rocs if self.tabs.current == 2 else self.map if self.tabs.current else self.matrix
        )

    def _show_matrix(self) -> None:
        if (confusion := self.confusion) is None:
            return
        every = list(range(len(confusion.classes)))
        readable = confusion.readable_classes()
        shown = readable if self.focus.isChecked() else every
        self.focus.setEnabled(readable != every)
        self.matrix.show_confusion(confusion, shown)
        part = f" Showing {len(shown)} of {len(every)} classes." if shown != every else ""
        self._captions[0] = (
            f"Each of {counted(len(confusion.ids), 'example')} was predicted by a model that had "
            f"not seen its label. Click a cell to see its photos.{part}"
            + (" Scroll to zoom." if len(shown) > READABLE_CLASSES else "")
        )
        self._show_chart()

    def _show_chart(self) -> None:
        index = self.tabs.current
        self._charts.setCurrentWidget(self._chart)
        if index == 1:
            self.map.show_map(*self._points)
        elif index == 2:
            self.rocs.show_lines(self._rocs)
        self.caption.setText(self._captions[index])
        self.focus.setVisible(index == 0 and self.focus.isEnabled())
