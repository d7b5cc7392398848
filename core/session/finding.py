"""Find as a background job, whose proposals join the project as they arrive."""

import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import GridlensError, counted
from ..features.backbones import PATCHES
from ..features.device import with_runtime
from ..features.runtime import Runtime
from ..finding.job import Searched, search, unboxed_frames
from ..finding.lessons import check_boxed, teaching_version
from ..jobs.progress import Progress
from ..jobs.worker import Job, Worker
from ..project import regions
from ..project.snapshot import Snapshot, State
from .listener import Listener, tell_failure

if TYPE_CHECKING:
    from .session import Session

_BATCH_SECONDS = 1.0


class Finding:
    def __init__(self, session: Session, listener: Listener) -> None:
        self._session, self._listener = session, listener
        self.worker = Worker(listener.on_jobs, idle_seconds=60, politeness=8)
        self._taught: int | None = None

    @property
    def job(self) -> Job | None:
        return next(iter(self.worker.jobs), None)

    def has_more_to_learn(self, snapshot: Snapshot) -> bool:
        """Whether boxes were decided on since the last search began."""
        return self._taught not in (None, teaching_version(snapshot))

    def start(self, first_id: int = -1) -> None:
        """It begins at this frame, which is where the person is."""
        self._session.after_edits(partial(self._start, first_id))

    def _start(self, first_id: int) -> None:
        if self.job:
            return
        session, snapshot = self._session, self._session.board.snapshot
        session.require_editable()
        check_boxed(snapshot)
        if not (wanted := sorted(unboxed_frames(snapshot), key=lambda each: each < first_id)):
            raise GridlensError("Every photo has boxes or a label already. Add more photos.")
        if not self.has_more_to_learn(snapshot):  # so a search that was stopped goes on
            had = set(snapshot.frames.ids[snapshot.regions.frames_with(State.PROPOSED)].tolist())
            wanted.sort(key=lambda each: each in had)
        self._taught, counts = teaching_version(snapshot), dict[int, int | None]()

        def arrived(batch: list[Searched]) -> None:
            found = {each.frame_id: each.likely for each in batch if not each.problem}
            counts.update({e.frame_id: None if e.problem else len(e.likely) for e in batch})
            session.edit(regions.propose, found)

        def done(_: object) -> None:
            read = [each for each in counts.values() if each is not None]
            unread = f" {len(counts) - len(read):,} could not be read." * (len(read) < len(counts))
            self._listener.on_notice(
                f"Found {counted(sum(read), 'region')} in {counted(len(read), 'photo')}.{unread}"
            )

        failed = partial(tell_failure, self._listener, retry=partial(self.start, first_id))
        task = partial(_search, session.path, wanted)
        job = Job("Find regions", task, done, failed, arrived, self._listener.on_notice)
        session.intake.read(job, self.worker)


def _search(path: Path, frame_ids: list[int], progress: Progress) -> None:
    searched: set[int] = set()

    def work(runtime: Runtime) -> None:
        batch, sent = [], 0.0
        try:
            for each in search(
                path, [i for i in frame_ids if i not in searched], runtime, progress
            ):
                batch.append(each)
                searched.add(each.frame_id)
                if time.monotonic() - sent > _BATCH_SECONDS:
                    progress.deliver(batch)
                    batch, sent = [], time.monotonic()
        finally:
            progress.deliver(batch)

    with_runtime(PATCHES, work, progress)
