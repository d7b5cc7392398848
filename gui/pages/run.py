"""One run on the Train page: its progress and buttons, its charts, and its figures."""

from collections.abc import Callable
from datetime import datetime

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from gridlens.core.jobs.worker import Job
from gridlens.core.project.runs import Run
from gridlens.core.training import running
from gridlens.core.training.contract import Settings
from gridlens.core.training.display import Display

from ..charts.cards import PanelCard
from ..models.document import Document
from ..widgets.basics import (
    ElidedLabel,
    Tabs,
    button,
    column,
    frame,
    icon_button,
    label,
    row,
    tooltip,
)
from ..widgets.dialogs import confirm, confirm_cancel
from ..widgets.figures import Figures
from ..widgets.run_list import RunList, standing
from ..widgets.status import job_text, show_progress
from .layers import LayersView


class RunView(QWidget):
    export_wanted = Signal(int)
    items_wanted = Signal(list, str)
    adopted = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, training = document, document.session.training
        self.runs = RunList(document)
        self.title, self.state = ElidedLabel("heading"), label(role="muted", wrap=True)
        self.bar = QProgressBar(textVisible=False)

        def on_run(act: Callable[[Run], object]) -> Callable[[], object]:
            return lambda: (run := self.runs.run) and act(run)

        self.stop = button("Stop", on_run(training.stop), icon="stop")
        self.stop.setToolTip("End now, and keep the best so far")
        self.cancel = button("Cancel", on_run(self._cancel))
        self.cancel.setToolTip("End now, and discard this run")
        self.resume = button("Resume", on_run(training.resume), "primary", "play")
        self.use = button("Use", on_run(lambda run: training.activate(run.id)), "primary", "check")
        self.use.setToolTip("Let this model make the predictions")
        self.adopt = button("Adopt the best", on_run(self.adopted.emit), "primary", "check")
        self.export = button(
            "Export", on_run(lambda r: self.export_wanted.emit(r.id)), icon="export"
        )
        self.delete = icon_button("trash", "Delete this run", on_run(self._delete))
        self._editing = self.stop, self.cancel, self.resume, self.use, self.adopt, self.delete
        top = row(self.title, *self._editing[:-1], self.export, self.delete, spacing=6)
        top.setStretch(0, 1)
        head = frame("card", column(top, self.state, self.bar, spacing=4, margins=(14, 9, 10, 11)))

        self.left, self.right = PanelCard(document), PanelCard(document)
        self.layers, self.pairs = LayersView(document), Tabs("", "")
        self.right.items_wanted.connect(self.items_wanted)
        self.pairs.changed.connect(self.refresh)
        self._figures_title, self.figures = label(role="strong"), Figures()
        self.note = label(role="muted", wrap=True)
        figures = column(self._figures_title, self.figures, self.note, None, spacing=4, margins=12)
        bottom = row(
            frame("card", column(self.runs, margins=8)), frame("card", figures), spacing=12
        )
        charts = row(self.left, self.right, self.layers, spacing=12)
        for line in (charts, bottom):
            line.setStretch(0, 1)
            line.setStretch(1, 1)
        middle = column(row(self.pairs, None), charts, spacing=6)
        middle.setStretch(1, 1)
        layout = column(head, middle, bottom, spacing=12, margins=(12, 14, 14, 14))
        layout.setStretch(1, 1)
        self.runs.setSizeAdjustPolicy(RunList.SizeAdjustPolicy.AdjustIgnored)
        self.runs.setFixedHeight(172)
        self.setLayout(layout)
        self.runs.picked.connect(self.refresh)
        document.jobs_changed.connect(self.refresh)

    def showEvent(self, event: object) -> None:
        self.refresh()

    def refresh(self) -> None:
        self.runs.refresh()
        if (run := self.runs.run) is None or not self.isVisible():
            return
        training = self._document.session.training
        job, report = training.jobs.get(run.id), training.reports.get(run.id, run.report)
        shown = running.display(run, report)
        self._show_head(run, job, report, shown)
        self._show_charts(run, report, shown)
        self._figures_title.setText(shown.title)
        self.figures.show_rows(shown.rows)
        self.note.setText(shown.note)

    def _show_charts(self, run: Run, report: Settings, shown: Display) -> None:
        """Two at a time."""
        pairs = [shown.panels[:2], shown.panels[2:]]
        self.pairs.setVisible(bool(pairs[1]))
        for tab, pair in zip(self.pairs.buttons, pairs, strict=True):
            tab.setText("  ·  ".join(panel.title for panel in pair))
        panels = pairs[self.pairs.current] or pairs[0]
        for number, card in enumerate((self.left, self.right)):
            card.setVisible(number < len(panels))
            if number < len(panels):
                card.show_panel(panels[number], run.title)
        self.layers.setVisible(shown.layers)
        if shown.layers:
            self.layers.show_report(run, report)

    def _show_head(self, run: Run, job: Job | None, report: Settings, shown: Display) -> None:
        board, session = self._document.board, self._document.session
        self.title.setText(f"{run.title}  ·  {running.describe(run)}")
        self.title.setToolTip(tooltip(running.record(run)))
        if job:
            parts = [job_text(job) if job.step else "Queued", report.get("device", "")]
            show_progress(self.bar, job)
        else:
            started = f"{datetime.fromisoformat(run.started):%d %b %Y, %H:%M}"
            seed = f"seed {run.settings['seed']}" if "seed" in run.settings else ""
            parts = [standing(run, board, None), started, report.get("device", ""), seed]
        lines = "  ·  ".join(filter(None, parts)), report.get("message"), shown.verdict
        self.state.setText("\n".join(str(each) for each in lines if each))
        for widget, wanted in (
            (self.bar, job),
            (self.stop, job and not shown.layers),
            (self.cancel, job),
            (self.resume, not job and running.can_resume(run)),
            (self.use, run.has_model and run is not board.active_run),
            (self.adopt, not job and run.kind == "sweep" and shown.verdict),
            (self.export, run.has_model),
            (self.delete, not job),
        ):
            widget.setVisible(bool(wanted))
        for each in self._editing:
            each.setEnabled(not session.read_only)
        self.stop.setEnabled(bool(job and shown.keepable and not job.stopping))

    def _cancel(self, run: Run) -> None:
        training = self._document.session.training
        if (job := training.jobs.get(run.id)) and confirm_cancel(self, job):
            training.discard(run)

    def _delete(self, run: Run) -> None:
        if confirm(self, f"Delete {run.title.lower()} and its results? This cannot be undone."):
            self._document.session.training.discard(run)
