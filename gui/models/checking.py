"""The findings of the checks, kept in step with every edit while the Curate page is open."""

from PySide6.QtCore import QObject, Signal

from gridlens.core.curating.findings import Evidence, Findings
from gridlens.core.errors import Cancelled, GridlensError
from gridlens.core.jobs.worker import Job

from .document import Document


class Checking(QObject):
    """Fixing findings does not start another check, so the list holds still. Adding photos does,
    and so does undoing that.
    """

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document, self._curating = document, document.session.curating
        self.findings, self.problem = Findings(), ""
        self.job: Job | None = None
        self._evidence, self._newest_id = Evidence(), -1
        self._watching = self._reading = False
        document.board_changed.connect(self._follow)
        document.jobs_changed.connect(self._follow)

    @property
    def is_outdated(self) -> bool:
        return self._evidence.version != self._document.board.snapshot.data_version

    def watch(self, watching: bool) -> None:
        if watching and not self._watching and self.is_outdated:
            self._newest_id = -1
        self._watching = watching
        self._follow()

    def check(self) -> None:
        def seen(evidence: Evidence) -> None:
            if evidence.version or not self._evidence.version:  # a part must not empty the lists
                self._evidence = evidence
            self.job = None if evidence.version else self.job
            self._follow()

        def failed(error: GridlensError) -> None:
            self.job = None
            self.problem = "The check was stopped." if isinstance(error, Cancelled) else str(error)
            self.changed.emit()

        if self.job is None:
            relay, self.problem = self._document.background.relay, ""
            self._newest_id = self._document.board.snapshot.stored.newest_id
            self.job = self._curating.check(relay(seen), relay(failed))
            self.changed.emit()

    def _follow(self) -> None:
        if not self._watching:
            return
        snapshot, findings = self._document.board.snapshot, self.findings
        newest = snapshot.stored.newest_id
        taken_back = snapshot.just_undid and 0 < newest < self._newest_id
        gained = newest > max(self._newest_id, 0)
        if (gained or taken_back) and not self._document.session.intake.is_reading:
            self.check()
        if not self._reading and (findings.snapshot, findings.evidence) != (
            snapshot,
            self._evidence,
        ):
            self._reading = True
            self._curating.read_findings(
                self._evidence, self._document.background.relay(self._read)
            )

    def _read(self, findings: Findings) -> None:
        self.findings, self._reading = findings, False
        self.changed.emit()
        self._follow()
