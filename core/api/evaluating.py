"""Measuring engines on a project or on a folder of classes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..engines import DEFAULT_ENGINE, ENGINES, engine_named
from ..errors import GridlensError
from ..imaging.scan import Skipped
from ..jobs.progress import SILENT, Progress
from ..project.store import Project
from ..training import ENGINE_NAMES, TRAINERS, check_engine_name, contest
from ..training.comparison import Comparison, Evaluation
from ..training.contest import Rules
from ..training.examples import Material
from .inputs import Place, folder_labels
from .scratch import scratch_project


def evaluate(
    source: Place,
    *,
    engine: str = DEFAULT_ENGINE,
    ways: int = 5,
    shots: Sequence[int] | None = None,
    episodes: int = 200,
    seed: int = 0,
    progress: Progress = SILENT,
    **settings: Any,
) -> Evaluation:
    """Few-shot episodes and cross-validation. By default, 1 and 5 shots where labels allow."""
    rules = Rules(ways, shots or None, episodes, seed)
    return _compare(Path(source), [engine], rules, settings, progress).evaluations[0]


def compare(
    source: Place,
    *,
    engines: Sequence[str] = ENGINE_NAMES,
    ways: int = 5,
    shots: Sequence[int] | None = None,
    episodes: int = 200,
    seed: int = 0,
    progress: Progress = SILENT,
    **settings: Any,
) -> Comparison:
    """`evaluate` for several engines, on the same folds and episodes."""
    rules = Rules(ways, shots or None, episodes, seed)
    return _compare(Path(source), list(dict.fromkeys(engines)), rules, settings, progress)


def _compare(
    source: Path, engines: list[str], rules: Rules, given: dict[str, Any], progress: Progress
) -> Comparison:
    rules.check()
    if not engines:
        raise GridlensError("Name the engines to compare.")
    for engine in engines:
        check_engine_name(engine)
    own = {
        e: {each.name for each in TRAINERS[e].options} if e in TRAINERS else set() for e in engines
    }
    for name, value in given.items():
        if value is not None and not any(name in names for names in own.values()):
            raise GridlensError(f"There is no setting “{name}” for {' or '.join(engines)}.")
    with _opened(source, engines, progress) as (project, skipped):
        material, given = Material.of(project, progress), given | {"seed": rules.seed}
        settings = {e: {k: v for k, v in given.items() if k in own[e]} for e in engines}
        result = contest.compare(material, settings, rules, progress)
    skipped += material.skipped
    return replace(result, evaluations=[replace(each, skipped=skipped) for each in result])


@contextmanager
def _opened(
    source: Path, engines: list[str], progress: Progress
) -> Iterator[tuple[Project, list[Skipped]]]:
    if not source.is_dir():
        with Project(source, edit=False) as project:
            yield project, []
        return
    folders = folder_labels(source)
    backbone = next((engine_named(e).backbone for e in engines if e in ENGINES), None)
    with scratch_project(folders, (), backbone, progress) as (project, unreadable):
        yield project, [*folders.skipped, *unreadable]
