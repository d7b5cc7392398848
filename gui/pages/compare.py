"""Every engine on the same folds, and the button that puts the best to work."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QHeaderView,
    QProgressBar,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from gridlens.core.errors import Cancelled, GridlensError, counted
from gridlens.core.exchange.tables import save_table
from gridlens.core.jobs.worker import Job
from gridlens.core.training import ENGINE_NAMES, TRAINERS, contest
from gridlens.core.training.comparison import Comparison, Evaluation, engine_title
from gridlens.core.training.roc_lines import engine_rocs

from ..charts.cards import ChartCard, PanelCard
from ..charts.confusion import ConfusionChart
from ..models.document import Document
from ..theme import glyph, theme
from ..widgets import files
from ..widgets.basics import EmptyState, button, column, frame, icon_button, label, restyle, row
from ..widgets.status import job_text, show_progress


class CompareView(QWidget):
    items_wanted = Signal(list, str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.comparison = Comparison()
        self._job: Job | None = None
        self._label_version = ""
        self.ticks = {name: QCheckBox(engine_title(name)) for name in ENGINE_NAMES}
        self.episodes = QCheckBox("Also 1 and 5 shots")
        self.episodes.setToolTip("100 episodes of each, which takes a few minutes more")
        self.start = button("Compare", self._start, "primary", "play")
        self.cancel = button("Cancel", lambda: self._job.cancel() if self._job else None)
        self.outlook, self.bar = label(role="muted", wrap=True), QProgressBar(textVisible=False)
        choices = row(
            *self.ticks.values(), None, self.episodes, self.start, self.cancel, spacing=14
        )
        head = frame(
            "card", column(choices, self.outlook, self.bar, spacing=4, margins=(14, 9, 10, 10))
        )

        self.table, self.verdict = QTreeWidget(), label(wrap=True)
        self.table.setAccessibleName("Engines compared")
        self.table.setRootIsDecorated(False)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.use = button("", self._use, "primary", "check")
        self.save = icon_button("download-simple", "Save this table", self.ask_save)
        ending = row(self.verdict, self.save, self.use)
        ending.setStretch(0, 1)
        self.matrix, self.rocs = ConfusionChart(), PanelCard(document)
        self._matrix_card = ChartCard(document, [self.matrix])
        charts = row(self._matrix_card, self.rocs, spacing=12)
        charts.setStretch(0, 1)
        charts.setStretch(1, 1)
        results = column(
            frame("card", column(self.table, ending, spacing=4, margins=(12, 6, 10, 10))),
            charts,
            spacing=12,
        )
        results.setStretch(1, 1)
        self._results, self._empty = frame("", results), EmptyState("scales")
        self._empty.say(
            "Which engine suits these photos?",
            "Each predicts every example without having seen its label, on the same folds and "
            "with its default settings. One click then puts the winner to work.",
        )
        layout = column(head, self._results, self._empty, spacing=12, margins=(14, 8, 14, 14))
        layout.setStretch(1, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)

        for tick in self.ticks.values():
            tick.setChecked(True)
            tick.toggled.connect(self._plan)
        self._matrix_card.items_wanted.connect(self.items_wanted)
        self.table.currentItemChanged.connect(self._show_selected)
        document.board_changed.connect(self._plan)
        document.jobs_changed.connect(self._show_job)
        self._show_results()

    def showEvent(self, event: QShowEvent) -> None:
        self._plan()

    def ask_save(self) -> None:
        document, project = self._document, self._document.session.path
        suggested = project.with_name(f"{project.stem} engines.csv")
        if path := files.ask_target(self, "Save the comparison", "CSV table", suggested):
            document.save(
                partial(save_table, list(self.comparison.table()), path, excel=True), path
            )

    @property
    def _ticked(self) -> list[str]:
        return [name for name, tick in self.ticks.items() if tick.isChecked()]

    @property
    def _selected(self) -> Evaluation | None:
        index = self.table.currentIndex().row()
        return self.comparison.evaluations[index] if index >= 0 else None

    def _plan(self) -> None:
        if not self.isVisible():
            return
        self._show_job()
        self._show_verdict()
        snapshot, ticked = self._document.board.snapshot, self._ticked

        def show(text: str, ready: bool) -> None:
            if not self._job and (snapshot, ticked) == (
                self._document.board.snapshot,
                self._ticked,
            ):
                self.outlook.setText(text)
                restyle(self.outlook, "role", "muted" if ready else "caution")
                self.start.setEnabled(ready)

        self._document.background.run(
            partial(contest.outlook, snapshot, ticked),
            lambda text: show(text, True),
            lambda error: show(str(error), False),
        )

    def _start(self) -> None:
        document, relay = self._document, self._document.background.relay
        self.comparison = Comparison()
        self._label_version = document.board.snapshot.label_version
        self._job = document.session.studying.compare(
            self._ticked, self.episodes.isChecked(), relay(self._arrived), relay(self._ended)
        )
        self._show_results()

    def _arrived(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self._show_results()

    def _ended(self, error: GridlensError | None) -> None:
        self._job = None
        if error and not isinstance(error, Cancelled):
            self._document.on_failure(error, None)
        elif not error and not self.isVisible():
            self._document.on_notice("The comparison of engines has ended.")
        self._plan()

    def _show_job(self) -> None:
        job = self._job
        for widget in (self.bar, self.cancel):
            widget.setVisible(job is not None)
        self.start.setVisible(job is None)
        for tick in (*self.ticks.values(), self.episodes):
            tick.setEnabled(job is None)
        if job:
            self.outlook.setText(job_text(job) if job.step else "Queued")
            show_progress(self.bar, job)

    def _show_results(self) -> None:
        (header, *lines), winner = self.comparison.texts(), self.comparison.winner
        self._results.setVisible(bool(lines))
        self._empty.setVisible(not lines)
        self.table.clear()
        self.table.setColumnCount(len(header))
        self.table.setHeaderLabels(header)
        for each, cells in zip(self.comparison, lines, strict=True):
            item = QTreeWidgetItem(self.table, cells)
            if each is winner:
                item.setIcon(0, glyph("trophy-fill", theme.colours.caution))
                self.table.setCurrentItem(item)
        rows = self.table.sizeHintForRow(0) * len(lines)
        self.table.setFixedHeight(self.table.header().sizeHint().height() + rows + 4)
        self.rocs.show_panel(engine_rocs(self.comparison), "engines")
        self._show_job()

    def _show_selected(self) -> None:
        if each := self._selected:
            confusion = each.confusion
            self.matrix.show_confusion(confusion, confusion.readable_classes())
            caption = f"{counted(len(confusion.ids), 'example')}. Click a cell to see its photos."
            self._matrix_card.say(f"Confusion matrix, {each.title}", caption)
        self._show_verdict()

    def _show_verdict(self) -> None:
        document, selected = self._document, self._selected
        changed = document.board.snapshot.label_version != self._label_version
        parts = (
            *self.comparison.notes,
            "The labels have changed since." * changed,
            self.comparison.gaps,
        )
        self.verdict.setText(" ".join(filter(None, parts)))
        if selected:
            in_use = selected.engine not in TRAINERS and not document.board.active_id
            self.use.setText(f"{selected.title} is in use" if in_use else f"Use {selected.title}")
            self.use.setEnabled(not in_use and not document.session.read_only)

    def _use(self) -> None:
        if selected := self._selected:
            self._document.session.training.put_to_work(selected.engine)
