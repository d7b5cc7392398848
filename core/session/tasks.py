"""What a session's workers run. Each takes its job's progress last."""

from pathlib import Path
from typing import NamedTuple

from ..classifying import catch_up
from ..exporting import Export, export_model
from ..features.backbones import AnyBackbone, Composite, OnnxBackbone
from ..features.device import loaded_runtime, with_runtime
from ..features.runtime import Device, Runtime, prepared_paths
from ..importing import ImportPlan, read_plan
from ..jobs.worker import JobProgress
from ..project.relink import missing_items
from ..project.store import Project
from ..training import running


class Arrival(NamedTuple):
    """News that `device` is putting features of the backbone with this key into the cache."""

    key: str
    device: Device

    @classmethod
    def of(cls, runtime: Runtime) -> "Arrival":
        return cls(runtime.backbone.key, runtime.device)


def is_prepared(backbone: AnyBackbone) -> bool:
    """Whether features can be computed without a download or tuning first."""
    if isinstance(backbone, OnnxBackbone):
        return True
    networks = [n for n, _ in backbone.sources] if isinstance(backbone, Composite) else [backbone]
    on_disk = all(any(p.exists() for p in prepared_paths(n).values()) for n in networks)
    return on_disk or loaded_runtime(backbone) is not None


def install(source: Path, progress: JobProgress) -> str:
    from ..features.weights import install_weights

    progress.update("Checking the weights")
    return " and ".join(each.title for each in install_weights(source))


def prepare(backbone: AnyBackbone, progress: JobProgress) -> None:
    """Get the weights and make the CPU's network, which is also what a GPU falls back on."""
    from ..features.cpu import cpu_runtime

    cpu_runtime(backbone, progress)


def import_photos(plan: ImportPlan, backbone: AnyBackbone, progress: JobProgress) -> None:
    """Delivers batches and arrivals. Photos never wait for a download: features can follow."""

    def read(runtime: Runtime | None) -> None:
        if runtime:
            progress.deliver(Arrival.of(runtime))
        read_plan(plan, runtime, progress, progress.deliver)

    if is_prepared(backbone):
        with_runtime(backbone, read, progress)
    else:
        read(None)


def check_project(path: Path, backbone: AnyBackbone, progress: JobProgress) -> frozenset[int]:
    """Delivers arrivals. Returns the ids of missing items."""
    with Project(path, edit=False) as project:

        def analyse(runtime: Runtime) -> set[int]:
            def announce() -> None:
                progress.deliver(Arrival.of(runtime))

            announce()
            return set(catch_up(project, runtime, progress, announce))

        unusable: set[int] = set()
        if is_prepared(backbone):
            unusable = with_runtime(backbone, analyse, progress)
        return frozenset(unusable | missing_items(project.snapshot().items).keys())


def export(project: Path, run_id: int, path: Path, progress: JobProgress) -> Export:
    with Project(project, edit=False) as opened:
        return export_model(opened, running.chosen_model(opened, run_id), path, progress)
