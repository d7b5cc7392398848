"""Work that a window asks for only to look at: layers, maps, and a comparison of engines."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import Cancelled, GridlensError
from ..features.backbones import Network
from ..imaging.photo import Photo
from ..jobs.progress import Progress
from ..jobs.worker import Job, Worker
from ..project.store import Project
from ..training import contest
from ..training.entropy import looking
from ..training.examples import Material
from .tasks import is_prepared

Answer = Callable[[Any], None]
_WINDOW_EPISODES = 100


class Studying:
    """Each `answer` gets the result or the error, on a background thread."""

    def __init__(self, project: Path, quick: Worker, patient: Worker) -> None:
        self._project, self._quick, self._patient = project, quick, patient

    def is_ready(self, network: Network) -> bool:
        """Whether its maps can be shown without a download."""
        return is_prepared(looking.profiler(network))

    def profile(self, network: Network, hashes: list[str], answer: Answer) -> None:
        task = partial(looking.profile_of, self._project, network, hashes)
        self._newest(Job("Chart the layers", task, answer, answer))

    def maps(self, network: Network, photo: Photo, layer: int, keep: float, answer: Answer) -> None:
        task = partial(looking.ranked_maps, self._project, network, photo, layer, keep)
        self._newest(Job("Rank the maps", task, answer, answer))

    def compare(self, engines: Sequence[str], episodes: bool, each: Answer, end: Answer) -> Job:
        """`each` gets an engine's name with its evaluation or its error."""
        rules = contest.Rules(shots=None if episodes else (), episodes=_WINDOW_EPISODES)
        task = partial(_compare, self._project, engines, rules)
        job = Job("Compare engines", task, end, end, each, heavy=True)
        return self._patient.submit(job)

    def _newest(self, job: Job) -> None:
        for waiting in self._quick.jobs[1:]:
            if waiting.title == job.title:
                waiting.cancel()
        self._quick.submit(job)


def _compare(path: Path, engines: Sequence[str], rules: contest.Rules, progress: Progress) -> None:
    with Project(path, edit=False) as project:
        material = Material.of(project, progress)
        contest.check_scorable(material, rules)
        for engine in engines:
            named = _Named(progress, contest.engine_title(engine))
            try:
                settings = contest.settings_for(material, engine, {})
                progress.deliver(
                    (engine, contest.evaluate(material, engine, settings, rules, named))
                )
            except Cancelled:
                raise
            except GridlensError as error:  # one missing download must not cost the others
                progress.deliver((engine, error))


class _Named(Progress):
    def __init__(self, whole: Progress, name: str) -> None:
        self._whole, self._name = whole, name

    def update(self, step: str, done: int = 0, total: int = 0) -> None:
        self._whole.update(f"{self._name}: {step[0].lower()}{step[1:]}", done, total)
