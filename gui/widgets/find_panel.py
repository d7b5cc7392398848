"""Starting Find, and saying what it needs next."""

from PySide6.QtWidgets import QFrame

from gridlens.core.errors import counted
from gridlens.core.project import regions
from gridlens.core.session.frames import Frames

from ..models.document import Document
from .basics import button, column, label

_ENOUGH_FRAMES = 5


class FindPanel(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("footer")
        self._session, self._frame_id = document.session, -1
        self.advice = label(role="muted", wrap=True)
        self.start = button("Find", self.toggle, "primary", "magnifying-glass")
        self.discard = button(
            "Discard proposals", lambda: self._session.edit(regions.discard_proposals), "tab"
        )
        self.setLayout(column(self.advice, self.start, self.discard, spacing=6, margins=12))

    def toggle(self) -> None:
        if job := self._session.finding.job:
            job.cancel()
        else:
            self._session.finding.start(self._frame_id)

    def refresh(self, frames: Frames, frame_id: int) -> None:
        self._frame_id, finding = frame_id, self._session.finding
        boxed, waiting = frames.boxed_count, int(frames.proposals.sum())
        title = "Find again" if waiting else "Find in the others"
        if finding.job:
            title, advice = "Stop", "Proposals show as they arrive. Your answers teach it."
        elif not boxed:
            advice = f"Box every part in about {_ENOUGH_FRAMES} photos. Find then does the rest."
        elif waiting and finding.has_more_to_learn(frames.snapshot):
            advice = f"{counted(waiting, 'proposal')} left. Find again to use your answers."
        elif waiting:
            advice = f"{counted(waiting, 'proposal')} left, here and on the Review page."
        else:
            aim = f" About {_ENOUGH_FRAMES} work well." if boxed < _ENOUGH_FRAMES else ""
            advice = f"{counted(boxed, 'photo')} boxed.{aim} What has no box counts as background."
        self.advice.setText(advice)
        self.start.setText(title)
        self.start.setEnabled(bool(boxed or finding.job) and not self._session.read_only)
        self.discard.setVisible(bool(waiting) and not finding.job)
