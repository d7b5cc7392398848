"""Curating an open project: taking things in, checking, mapping and splitting."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..curating import atlas, checking, merging, packs, splitting, unpacking
from ..curating.findings import Evidence, Findings
from ..errors import GridlensError
from ..importing import ImportReport
from ..jobs.progress import Progress
from ..jobs.worker import Job, Worker
from ..labelling import Tables, take_tables
from ..project import curation
from ..project.curation import Curation
from ..project.snapshot import SplitRule
from ..project.store import Project
from .listener import Listener

if TYPE_CHECKING:
    from .session import Session

type Failed = Callable[[GridlensError], None]


class Curating:
    """Each job begins after the last edit that was asked for."""

    def __init__(self, session: Session, project: Project, listener: Listener) -> None:
        self._session, self._project, self._listener = session, project, listener
        self.worker = Worker(listener.on_jobs, idle_seconds=120)

    def take_tables(self, read: Callable[[], Tables]) -> None:
        self._take(lambda project: ImportReport(tables=take_tables(project, read())))

    def merge(self, path: Path) -> None:
        if path.suffix.lower() == packs.SUFFIX:
            self._session.after_edits(lambda: self.take_pack(packs.read_pack(path)))
        else:
            self._take(lambda project: ImportReport(tables=merging.merge_project(project, path)))

    def take_pack(self, pack: packs.Pack) -> None:
        self._session.edit(lambda p: self._listener.on_notice(unpacking.install_pack(p, pack)))

    def read_findings(self, evidence: Evidence, then: Callable[[Findings], None]) -> None:
        def read() -> None:
            findings = Findings(Curation.of(self._project, self._session.board.snapshot), evidence)
            # Worked out here, and not on the window's thread.
            _ = findings.plain_duplicates, findings.snapshot.stored.short_paths
            then(findings)

        self._session.after_edits(read)

    def check(self, seen: Callable[[Evidence], None], failed: Failed) -> Job:
        """`seen` gets the evidence as it grows. The last has a `version`."""
        return self._submit("Check", checking.check, seen, failed)

    def map(self, class_id: int | None, done: Callable[[atlas.Atlas], None], failed: Failed) -> Job:
        return self._submit("Map", partial(atlas.draw_atlas, class_id=class_id), done, failed)

    def split(self, rule: SplitRule, done: Callable[[str], None], failed: Failed) -> Job:
        def store(result: tuple[dict[int, int], str]) -> None:
            self._session.edit(curation.store_split, rule, result[0])
            done(result[1])

        return self._submit("Split", partial(_split, rule=rule), store, failed)

    def _take(self, work: Callable[[Project], ImportReport]) -> None:
        if self._session.exports.is_complete():
            self._session.edit(lambda project: self._listener.on_import(work(project)))

    def _submit(
        self,
        title: str,
        work: Callable[..., object],
        done: Callable[[Any], None],
        failed: Failed,
    ) -> Job:
        job = Job(title, partial(_reading, self._session.path, work), done, failed, done)
        self._session.after_edits(partial(self.worker.submit, job))
        return job


def _reading(path: Path, work: Callable[..., object], progress: Progress) -> object:
    with Project(path, edit=False) as project:
        return work(project, progress=progress)


def _split(project: Project, rule: SplitRule, progress: Progress) -> tuple[dict[int, int], str]:
    division = splitting.split_afresh(project, rule, progress)
    return division.by_id, division.summary()
