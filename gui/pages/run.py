"""One run on the Train page: its progress and buttons, two charts, and its figures."""

from collections.abc import Callable
from datetime import datetime

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QProgressBar, QToolButton, QWidget

from gridlens.core.jobs.worker import Job
from gridlens.core.project.runs import Run
from gridlens.core.training import running
from gridlens.core.training.comparison import comparison, comparison_note
from gridlens.core.training.contract import Settings
from gridlens.core.training.distil.sweep import Sweep

from ..charts.lines import LineChart
from ..charts.runs import Panel, curve_panels, sweep_panels
from ..charts.saving import SaveMenu
from ..models.document import Document
from ..widgets.basics import ElidedLabel, button, column, frame, icon_button, label, row, tooltip
from ..widgets.dialogs import confirm, confirm_cancel
from ..widgets.figures import Figures
from ..widgets.run_list import RunList, standing
from ..widgets.status import job_text

_NOT_YET = "This fills in once there is a student."


class _ChartCard(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("card")
        self.chart, self._name = LineChart(), ""
        self.title, self.caption = ElidedLabel("strong"), label(role="muted", wrap=True)
        self.save_menu = SaveMenu(self, document, lambda: (self.chart, self._name))
        save = icon_button("download-simple", "Save this chart", None)
        save.setMenu(self.save_menu)
        save.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        top = row(self.title, save)
        top.setStretch(0, 1)
        layout = column(top, self.caption, self.chart, spacing=2, margins=(12, 8, 8, 8))
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def show_panel(self, panel: Panel, run: Run) -> None:
        self._name = f"{run.title} {panel.title}".lower()
        self.title.setText(panel.title)
        self.caption.setText(panel.caption)
        self.chart.show_lines(panel.lines)


class RunView(QWidget):
    export_wanted = Signal(int)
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

        self.left, self.right = _ChartCard(document), _ChartCard(document)
        self._borrowed = label(
            "This student was trained elsewhere. While it is in use, it reads each photo and your "
            "examples give it its classes, so it follows every label at once.",
            "muted",
            wrap=True,
        )
        self._figures_title, self.figures = label(role="strong"), Figures()
        self.note = label(role="muted", wrap=True)
        figures = column(self._figures_title, self.figures, self.note, None, spacing=4, margins=12)
        bottom = row(
            frame("card", column(self.runs, margins=8)), frame("card", figures), spacing=12
        )
        charts = row(self.left, self.right, self._borrowed, spacing=12)
        for line in (charts, bottom):
            line.setStretch(0, 1)
            line.setStretch(1, 1)
        layout = column(head, charts, bottom, spacing=12, margins=(12, 14, 14, 14))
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
        sweep = Sweep(run.settings, report) if run.kind == "sweep" else None
        self._show_head(run, job, report, sweep)
        panels = sweep_panels(sweep) if sweep else curve_panels(run.settings, report)
        self._borrowed.setVisible(not panels)
        for number, card in enumerate((self.left, self.right)):
            card.setVisible(bool(panels))
            if panels:
                card.show_panel(panels[number], run)
        if sweep:
            rows = [(name, *scores.values()) for name, scores in sweep.ablation.items()]
            self._figures_title.setText("What each loss adds")
            self.figures.show_rows([(sweep.ablation_title, *sweep.columns), *rows] if rows else [])
            self.note.setText(sweep.ablation_verdict or "This fills in as the students finish.")
        else:
            self._figures_title.setText("Student beside teacher")
            self.figures.show_rows(comparison(report))
            self.note.setText(comparison_note(report) or ("" if run.has_model else _NOT_YET))

    def _show_head(self, run: Run, job: Job | None, report: Settings, sweep: Sweep | None) -> None:
        board, session = self._document.board, self._document.session
        self.title.setText(f"{run.title}  ·  {running.describe(run)}")
        self.title.setToolTip(tooltip(running.record(run)))
        if job:
            parts = [job_text(job) if job.step else "Queued", report.get("device", "")]
            self.bar.setRange(0, 1000 if job.total or not job.step else 0)
            self.bar.setValue(1000 * job.done // max(job.total, 1))
        else:
            started = f"{datetime.fromisoformat(run.started):%d %b %Y, %H:%M}"
            seed = f"seed {run.settings['seed']}" if "seed" in run.settings else ""
            parts = [standing(run, board, None), started, report.get("device", ""), seed]
        lines = "  ·  ".join(filter(None, parts)), report.get("message"), sweep and sweep.verdict
        self.state.setText("\n".join(str(each) for each in lines if each))
        for widget, shown in (
            (self.bar, job),
            (self.stop, job),
            (self.cancel, job),
            (self.resume, not job and running.can_resume(run)),
            (self.use, run.has_model and run is not board.active_run),
            (self.adopt, not job and sweep and sweep.best),
            (self.export, run.has_model),
            (self.delete, not job),
        ):
            widget.setVisible(bool(shown))
        for each in self._editing:
            each.setEnabled(not session.read_only)
        keepable = report.get("points") or report.get("curves", {}).get("losses")
        self.stop.setEnabled(bool(job and keepable and not job.stopping))

    def _cancel(self, run: Run) -> None:
        training = self._document.session.training
        if (job := training.jobs.get(run.id)) and confirm_cancel(self, job):
            training.discard(run)

    def _delete(self, run: Run) -> None:
        if confirm(self, f"Delete {run.title.lower()} and its results? This cannot be undone."):
            self._document.session.training.discard(run)
