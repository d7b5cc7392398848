"""Work that a window asks for only to look at: scores, layers, maps and why."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..assist.why import Heat, heat_map
from ..classifying import picture_or_copy
from ..errors import GridlensError
from ..features.backbones import Network
from ..features.device import with_runtime
from ..fitting import Fit
from ..imaging.item import Item
from ..jobs.progress import Progress
from ..jobs.worker import Job
from ..project.store import Project
from ..training import contest
from ..training.entropy import looking
from ..training.examples import Material
from .assessment import Assessment
from .board import Board
from .listener import Listener
from .tasks import is_prepared, nothing

if TYPE_CHECKING:
    from .session import Session

type Answer = Callable[[Any], None]
_WINDOW_EPISODES = 100


class Studying:
    """Each `answer` gets the result or the error, on a background thread."""

    def __init__(self, session: Session, listener: Listener) -> None:
        self._project, self._on_notice = session.path, listener.on_notice
        self._quick, self._patient = session.slow_worker, session.training.worker
        self._later = session.after_refresh

    def is_ready(self, network: Network) -> bool:
        """Whether its maps can be shown without a download."""
        return is_prepared(looking.profiler(network))

    def profile(self, network: Network, hashes: list[str], answer: Answer) -> None:
        task = partial(looking.profile_of, self._project, network, hashes)
        self._newest(Job("Chart the layers", task, answer, answer))

    def maps(self, network: Network, item: Item, layer: int, keep: float, answer: Answer) -> None:
        task = partial(looking.ranked_maps, self._project, network, item, layer, keep)
        self._newest(Job("Rank the maps", task, answer, answer))

    def why(self, item: Item, fit: Fit, class_name: str, answer: Answer) -> None:
        task = partial(_why, self._project, item, fit.model, class_name)
        self._newest(Job("Show why", task, answer, answer))

    def compare(self, engines: Sequence[str], episodes: bool, each: Answer, end: Answer) -> Job:
        """`each` gets the comparison so far."""
        rules = contest.Rules(shots=None if episodes else (), episodes=_WINDOW_EPISODES)
        task = partial(_compare, self._project, engines, rules)
        job = Job("Compare engines", task, end, end, each, self._on_notice, heavy=True)
        return self._patient.submit(job)

    def evaluate(
        self, board: Board, on_confusion: Answer, on_map: Answer, on_error: Answer, refused: Answer
    ) -> Job:
        """Score a current board. `refused` gets the error if it has too few labels."""

        def submit() -> None:
            try:
                job.task = Assessment.of(board, self._project)
            except GridlensError as error:
                refused(error)
            else:
                self._quick.submit(job)

        job = Job("Evaluate", nothing, on_map, on_error, on_confusion, self._on_notice)
        self._later(submit)
        return job

    def _newest(self, job: Job) -> None:
        for waiting in self._quick.jobs[1:]:
            if waiting.title == job.title:
                waiting.cancel()
        self._quick.submit(job)


def _why(path: Path, item: Item, model: Any, class_name: str, progress: Progress) -> Heat:
    with Project(path, edit=False) as project:
        work = partial(heat_map, picture_or_copy(project, item), model, class_name)
    return with_runtime(model.engine.backbone, lambda runtime: work(runtime, progress), progress)


def _compare(path: Path, engines: Sequence[str], rules: contest.Rules, progress: Progress) -> None:
    with Project(path, edit=False) as project:
        contest.compare(Material.of(project, progress), {e: {} for e in engines}, rules, progress)
