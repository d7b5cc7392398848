"""The status bar: what the project holds, the running jobs, and the device."""

from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from gridlens.core.errors import counted
from gridlens.core.features.runtime import Device
from gridlens.core.jobs.worker import Job
from gridlens.core.session.board import Board

from .basics import ElidedLabel, Glyph, button, duration, frame, label, percent, row, tooltip
from .dialogs import confirm_cancel

_SHOWN_JOBS = 2


def job_text(job: Job) -> str:
    parts = ["Stopping" if job.cancelled_at else job.step]
    if job.total:
        share = percent(min(job.done / job.total, 1))
        parts.append(share if job.precious else f"{job.done:,} of {job.total:,}")
    if (seconds := job.seconds_left) is not None:
        parts.append(f"{duration(seconds)} left")
    return "  ·  ".join(parts)


def show_progress(bar: QProgressBar, job: Job) -> None:
    bar.setRange(0, 1000 if job.total or not job.step else 0)  # a count of samples could overflow
    bar.setValue(1000 * job.done // max(job.total, 1))


class _JobView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._job: Job | None = None
        self.text, self.bar = label(role="muted"), QProgressBar(textVisible=False)
        self.bar.setFixedWidth(110)
        self.cancel = button("Cancel", self._cancel, "tab")
        self.cancel.setStyleSheet("padding: 1px 6px")
        self.setLayout(row(self.text, self.bar, self.cancel, margins=(0, 0, 8, 0)))

    def _cancel(self) -> None:
        if (job := self._job) and confirm_cancel(self.window(), job):
            job.cancel()

    def show_job(self, job: Job | None) -> None:
        self._job = job
        self.setVisible(job is not None)
        if job is None:
            return
        self.text.setText(job_text(job))
        show_progress(self.bar, job)


class StatusBar(QStatusBar):
    def __init__(self) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.setFixedHeight(30)
        self.setContentsMargins(10, 0, 8, 0)
        self.summary, self.device = ElidedLabel("muted"), label(role="muted")
        self.jobs = [_JobView() for _ in range(_SHOWN_JOBS)]
        self._device_box = frame("", row(Glyph("cpu", 15, "muted"), self.device, spacing=5))
        self.addWidget(self.summary, 1)
        for widget in (*self.jobs, self._device_box):
            self.addPermanentWidget(widget)
        self.show_work([], None)

    def show_contents(self, board: Board | None, read_only: bool = False) -> None:
        parts = []
        if board is not None:
            snapshot, regions = board.snapshot, int(board.snapshot.items.is_region.sum())
            parts = [
                counted(len(snapshot.frames), "photo"),
                *[counted(regions, "region")] * bool(regions),
                f"{len(snapshot.example_rows):,} labelled",
            ]
            if run := board.active_run:
                age = ", older than the labels" if board.is_stale else ""
                parts.append(f"Predicted by {run.title.lower()}{age}")
            if read_only:
                parts.append("Read-only")
            elif snapshot.just_undid:
                parts.append(f"Undone: {snapshot.redo_title}")
            elif snapshot.undo_title:
                parts.append(f"Saved: {snapshot.undo_title}")
        self.summary.setText("  ·  ".join(parts))

    def show_work(self, jobs: list[Job], device: Device | None) -> None:
        running = [job for job in jobs if job.step]
        for index, view in enumerate(self.jobs):
            view.show_job(running[index] if index < len(running) else None)
        self._device_box.setVisible(device is not None)
        if device:
            self.device.setText(device.name + (" (GPU not in use)" if device.fallback else ""))
            self._device_box.setToolTip(
                tooltip(device.fallback or f"Running in {device.precision}")
            )
