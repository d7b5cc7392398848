"""What a session's workers run. Each takes its job's progress last."""

import threading
from dataclasses import dataclass
from pathlib import Path

from ..arrays import Floats, Ints
from ..classifying import catch_up
from ..engines.contract import Space
from ..evaluation.confusion import cross_validate, too_few_to_score
from ..evaluation.similarity_map import SimilarityMap, choose_points, lay_out
from ..features.backbones import Backbone
from ..features.device import loaded_runtime, with_runtime
from ..features.runtime import Runtime, prepared_paths
from ..importing import ImportPlan, read_plan
from ..jobs.worker import JobProgress
from ..project.relink import missing_items
from ..project.store import Project
from .board import Fit


def is_prepared(backbone: Backbone) -> bool:
    """Whether features can be computed without a download or tuning first."""
    on_disk = any(path.exists() for path in prepared_paths(backbone).values())
    return on_disk or loaded_runtime(backbone) is not None


def prepare(backbone: Backbone, source: Path | None, progress: JobProgress) -> None:
    """Get the weights and make the CPU's network, which is also what a GPU falls back on."""
    from tqdm import tqdm

    from ..features.cpu import cpu_runtime
    from ..features.weights import install_weights

    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker would leak
    if source:
        progress.update("Checking the weights")
        install_weights(backbone, source)
    cpu_runtime(backbone, progress)


def import_photos(plan: ImportPlan, backbone: Backbone, progress: JobProgress) -> None:
    """Delivers batches, and the device. Photos never wait for a download: features can follow."""

    def read(runtime: Runtime | None) -> None:
        if runtime:
            progress.deliver(runtime.device)
        read_plan(plan, runtime, progress, progress.deliver)

    if is_prepared(backbone):
        with_runtime(backbone, read, progress)
    else:
        read(None)


def check_project(path: Path, backbone: Backbone, progress: JobProgress) -> frozenset[int]:
    """Delivers the device whenever features have arrived. Returns the ids of missing items."""
    with Project(path, edit=False) as project:

        def analyse(runtime: Runtime) -> set[int]:
            def announce() -> None:
                progress.deliver(runtime.device)

            announce()
            return set(catch_up(project, runtime, progress, announce))

        unusable: set[int] = set()
        if is_prepared(backbone):
            unusable = with_runtime(backbone, analyse, progress)
        return frozenset(unusable | missing_items(project.snapshot().items).keys())


@dataclass(frozen=True, eq=False)
class Assessment:
    """Delivers a `Confusion`, then returns a `SimilarityMap`, which takes longer."""

    space: Space
    codes: Floats
    labels: Ints
    classes: tuple[str, ...]
    ids: Ints
    map_rows: Ints
    map_codes: Floats

    @classmethod
    def of(cls, fit: Fit | None) -> "Assessment":
        if fit is None or not 2 <= len(fit.examples.classes) < len(fit.examples.rows):
            raise too_few_to_score()
        snapshot, examples, codes = fit.snapshot, fit.examples, fit.pool.codes
        chosen = choose_points(fit.rows, snapshot.labels)
        return cls(
            space=fit.pool.space,
            codes=codes[examples.rows],
            labels=examples.labels,
            classes=tuple(snapshot.classes[each].name for each in examples.classes),
            ids=snapshot.items.ids[examples.items],
            map_rows=chosen,
            map_codes=codes[fit.rows[chosen]],
        )

    def __call__(self, progress: JobProgress) -> SimilarityMap:
        progress.deliver(
            cross_validate(self.space, self.codes, self.labels, self.classes, self.ids, progress)
        )
        progress.update("Drawing the similarity map")
        return SimilarityMap(self.map_rows, lay_out(self.space.directions(self.map_codes)))
