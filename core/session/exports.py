"""What leaves an open project, and the boxes that come into it from other tools."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import boxing, inspection
from ..curating.dataset import DataSet, Terms, export_dataset
from ..curating.packing import export_pack
from ..errors import GridlensError, counted
from ..exchange.annotations import Annotations, read_annotations
from ..exporting import Export, export_model
from ..importing import ImportReport
from ..jobs.progress import Progress
from ..jobs.worker import Job
from ..project.store import Project
from ..training import running
from .listener import Listener, tell_failure

if TYPE_CHECKING:
    from .session import Session

_TITLE = "Export"


class Exports:
    """Each begins after the last edit that was asked for."""

    def __init__(self, session: Session, listener: Listener) -> None:
        self._session, self._listener = session, listener
        self._failed = partial(tell_failure, listener)

    @property
    def is_busy(self) -> bool:
        return any(job.title == _TITLE and not job.has_result for job in self._session.jobs)

    def model(self, run_id: int, out: Path, on_done: Callable[[Export], None]) -> None:
        self._submit(partial(_model, self._session.path, run_id, out), on_done, heavy=True)

    def report(self, out: Path, scope: str, on_done: Callable[[str], None]) -> None:
        if self.is_complete():
            task = partial(inspection.export_report, self._session.path, out, scope)
            self._submit(task, on_done, heavy=True)  # Typst keeps what it has laid out

    def copies(self, out: Path, confirmed_only: bool) -> None:
        if self.is_complete():
            task = partial(inspection.export_copies, self._session.path, out, confirmed_only)
            self._submit(task, lambda copied: self._listener.on_notice(copied.summary()))

    def dataset(self, out: Path, terms: Terms, on_done: Callable[[DataSet], None]) -> None:
        def done(written: DataSet) -> None:
            if written.new_splits and not self._session.read_only:
                self._session.edit(written.keep_split)
            on_done(written)

        if self.is_complete():
            self._submit(partial(export_dataset, self._session.path, out, terms), done)

    def pack(self, out: Path, on_done: Callable[[str], None]) -> None:
        if self.is_complete():
            self._submit(partial(export_pack, self._session.path, out), on_done)

    def boxes(self, form: str, out: Path) -> None:
        self._submit(partial(_boxes, self._session.path, form, out), self._listener.on_notice)

    def take_boxes(self, path: Path) -> None:
        def add(project: Project, annotations: Annotations) -> None:
            self._listener.on_import(ImportReport(boxes=boxing.import_boxes(project, annotations)))

        edit = self._session.edit
        if self.is_complete():
            job = Job("Read boxes", partial(_read, path), lambda r: edit(add, r), self._failed)
            self._session.slow_worker.submit(job)

    def is_complete(self) -> bool:
        if importing := self._session.intake.is_importing:
            self._failed(GridlensError("Photos are still being added. Wait until that is done."))
        return not importing

    def _submit(
        self, task: Callable[[Progress], object], done: Callable[[Any], None], heavy: bool = False
    ) -> None:
        job = Job(_TITLE, task, done, self._failed, on_notice=self._listener.on_notice, heavy=heavy)
        self._session.after_edits(partial(self._session.slow_worker.submit, job))


def _model(path: Path, run_id: int, out: Path, progress: Progress) -> Export:
    with Project(path, edit=False) as project:
        return export_model(project, running.chosen_model(project, run_id), out, progress)


def _boxes(path: Path, form: str, out: Path, _: Progress) -> str:
    with Project(path, edit=False) as project:
        count = boxing.export_boxes(project.snapshot(), form, out)
    return f"Wrote {counted(count, 'box')} to {out}."


def _read(path: Path, progress: Progress) -> Annotations:
    progress.update("Reading boxes")
    return read_annotations(path)
