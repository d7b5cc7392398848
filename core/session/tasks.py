"""What a session's workers run. Each takes its job's progress last."""

from pathlib import Path
from typing import NamedTuple

from ..classifying import catch_up
from ..features.backbones import AnyBackbone, Composite, OnnxBackbone
from ..features.device import loaded_runtime, with_runtime
from ..features.runtime import Device, Runtime, prepared_paths
from ..imaging.photo import Photo
from ..importing import ImportPlan, read_plan
from ..jobs.worker import JobProgress
from ..project.captures import Captures, stored_hashes, unstored
from ..project.relink import missing_items
from ..project.store import Project


class Arrival(NamedTuple):
    """News that `device` is putting features of the backbone with this key into the cache."""

    key: str
    device: Device

    @classmethod
    def of(cls, runtime: Runtime) -> Arrival:
        return cls(runtime.backbone.key, runtime.device)


def is_prepared(backbone: AnyBackbone) -> bool:
    """Whether features can be computed without a download or tuning first."""
    if isinstance(backbone, OnnxBackbone):
        return True
    networks = [n for n, _ in backbone.sources] if isinstance(backbone, Composite) else [backbone]
    on_disk = all(any(p.exists() for p in prepared_paths(n).values()) for n in networks)
    return on_disk or loaded_runtime(backbone) is not None


def nothing(_: JobProgress) -> None:
    """Stands in for a task that a later one has made needless."""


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


def check_project(
    path: Path, backbone: AnyBackbone, progress: JobProgress
) -> tuple[frozenset[int], Captures]:
    """Delivers arrivals. Returns the ids of missing items, and the captures not yet stored."""
    with Project(path, edit=False) as project:
        snapshot = project.snapshot()

        def analyse(runtime: Runtime) -> set[Photo]:
            def announce() -> None:
                progress.deliver(Arrival.of(runtime))

            announce()
            failed = catch_up(project, snapshot.items.entries, runtime, progress, announce)
            return {each.photo for each in failed}

        lost = with_runtime(backbone, analyse, progress) if is_prepared(backbone) else set()
        lost |= set(missing_items(snapshot.frames).values())
        pairs = zip(snapshot.stored.ids.tolist(), snapshot.stored.photos, strict=True)
        fresh = unstored(snapshot.frames, stored_hashes(project), progress)
        return frozenset(i for i, photo in pairs if photo in lost), fresh
