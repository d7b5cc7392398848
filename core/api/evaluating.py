"""Measuring an engine on a project or on a folder of classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..classifying import Labelled, analyse_project
from ..engines import DEFAULT_ENGINE, engine_named
from ..errors import GridlensError
from ..evaluation.confusion import Confusion, cross_validate, too_few_to_score
from ..evaluation.episodes import EpisodeScore, head_of, score_episodes, supports_shots
from ..imaging.scan import Skipped
from ..jobs.progress import SILENT, Progress
from ..project.store import Project
from ..training import TRAINERS, check_engine_name
from .inputs import Place, analyse, folder_labels
from .scratch import blind_engine, scratch_project

USUAL_SHOTS = (1, 5)
MAX_EPISODES = 100_000


@dataclass(frozen=True)
class Evaluation:
    engine: str
    episodes: list[EpisodeScore]
    confusion: Confusion
    skipped: list[Skipped]

    def to_dict(self) -> dict[str, Any]:
        confusion = self.confusion
        return {
            "engine": self.engine,
            "episodes": [score._asdict() for score in self.episodes],
            "cross_validation": {
                "items": len(confusion.ids),
                "accuracy": confusion.accuracy,
                "interval": confusion.interval,
                "balanced_accuracy": confusion.balanced_accuracy,
                "confident_items": confusion.confident_count,
                "confident_precision": confusion.confident_precision,
                "classes": [score._asdict() for score in confusion.class_scores],
                "matrix": confusion.matrix.tolist(),
            },
        }


def evaluate(
    source: Place,
    *,
    engine: str = DEFAULT_ENGINE,
    ways: int = 5,
    shots: Sequence[int] | None = None,
    episodes: int = 200,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Evaluation:
    """Few-shot episodes and cross-validation. By default, 1 and 5 shots where labels allow."""
    if ways < 2 or min(shots or [1]) < 1 or seed < 0 or not 1 <= episodes <= MAX_EPISODES:
        raise GridlensError(
            f"Use at least 2 ways and 1 shot, 1 to {MAX_EPISODES:,} episodes, and a seed from 0."
        )
    check_engine_name(engine)
    data, skipped = _load(Path(source), engine, progress)
    space, labels = data.pool.space, data.examples.labels
    codes = data.pool.codes[data.examples.rows]
    confusion = cross_validate(space, codes, labels, data.classes, data.examples.items, progress)
    scores = [
        score_episodes(head_of(space), codes, labels, ways, count, episodes, seed, progress)
        for count in shots or [each for each in USUAL_SHOTS if supports_shots(labels, each)]
    ]
    return Evaluation(engine, scores, confusion, skipped)


def _load(source: Path, name: str, progress: Progress) -> tuple[Labelled, list[Skipped]]:
    """An engine that trains does so without labels here, or it would be scored on what it saw."""
    if source.is_dir():
        folders = folder_labels(source)
        if name in TRAINERS:
            named = {path: folders.names[number] for path, number in folders.of_path.items()}
            with scratch_project(named, progress) as project:
                engine = blind_engine(project, name, progress)
        else:
            engine = engine_named(name)
        store, read, unreadable = analyse(folders.of_path, engine, progress)
        hashes = [photo.hash for photo in read.values()]
        data = Labelled.build(engine, store, hashes, folders.labels(read), folders.names, progress)
        return data, [*folders.skipped, *unreadable]
    with Project(source, edit=False) as project:
        snapshot = project.snapshot()
        if len(snapshot.example_rows) < 3:
            raise too_few_to_score()
        engine = blind_engine(project, name, progress) if name in TRAINERS else engine_named(name)
        store, skipped = analyse_project(project, engine, progress)
        return Labelled.of(engine, store, snapshot, progress), skipped
