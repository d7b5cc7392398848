"""Getting a project's features and its model up to date."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from blake3 import blake3
from PIL import Image

from .arrays import Ints
from .chosen import Chosen
from .engines.contract import Engine, Model
from .engines.pool import Pool, build_pool
from .engines.storage import dump_model, load_model
from .errors import GridlensError, PhotoError
from .features import cache
from .features.backbones import AnyBackbone
from .features.device import with_runtime
from .features.pipeline import LEAST_SIDE, PREVIEW, FeatureStore, read_copy, read_items
from .features.runtime import Runtime
from .imaging.decode import decode
from .imaging.item import Item, picture
from .imaging.scan import Skipped
from .jobs.progress import Progress
from .predictions import Examples, too_few_classes
from .project import models
from .project.snapshot import UNLABELLED, Snapshot
from .project.store import Project


@dataclass(frozen=True, eq=False)
class Labelled:
    """A pool, and the examples among its photos."""

    engine: Engine
    pool: Pool
    examples: Examples
    classes: tuple[str, ...]

    @classmethod
    def build(
        cls,
        engine: Engine,
        store: FeatureStore,
        hashes: list[str],
        labels: Ints,
        names: list[str],
        progress: Progress,
    ) -> Labelled:
        pool = build_pool(engine, store, hashes)
        if pool is None:
            raise GridlensError("None of the photos could be read. Relink them, or try again.")
        rows = pool.rows_of(hashes)
        examples = Examples.among(rows, labels)
        refuse_lost_class(labels, examples.classes, names)
        tell_if_disputed(rows, labels, examples, progress)
        return cls(engine, pool, examples, tuple(names[each] for each in examples.classes))

    @classmethod
    def of(
        cls, engine: Engine, store: FeatureStore, snapshot: Snapshot, progress: Progress
    ) -> Labelled:
        hashes, names = snapshot.items.hashes, snapshot.class_names
        return cls.build(engine, store, hashes, snapshot.labels, names, progress)

    def fit(self) -> Model:
        return Model(self.engine, self.pool.space, self.examples.fit(self.pool), self.classes)


def tell_if_disputed(rows: Ints, labels: Ints, examples: Examples, progress: Progress) -> None:
    unused = (labels != UNLABELLED) & (rows >= 0) & ~np.isin(rows, examples.rows)
    if disputed := int(unused.sum()):
        progress.notice(
            f"{disputed:,} labelled files are not used as examples, "
            "because identical files have different labels."
        )


def refuse_lost_class(labels: Ints, kept: Ints, names: Sequence[str]) -> None:
    """Its photos would be filed under the other classes."""
    if len(lost := np.setdiff1d(labels[labels != UNLABELLED], kept)):
        raise no_usable_example(names[int(lost[0])])


def no_usable_example(name: str) -> GridlensError:
    return GridlensError(
        f"The class “{name}” has no usable example: its photos are missing or unreadable, or are "
        "also in another class. Give it another example, or remove it."
    )


def reduced_copies(project: Project, hashes: Sequence[str]) -> dict[str, bytes]:
    """JPEGs from the cache, else from the project's copies of its examples."""
    found = cache.fetch(PREVIEW, hashes)
    rest = (each for each in hashes if each not in found)
    return found | {each: jpeg for each in rest if (jpeg := project.reduced_copy(each))}


def picture_or_copy(project: Project, item: Item) -> Image.Image:
    with suppress(PhotoError):
        return picture(item, LEAST_SIDE)
    if jpeg := reduced_copies(project, [item.hash]).get(item.hash):
        return decode(jpeg, LEAST_SIDE).image
    raise PhotoError(f"{item.photo.name} cannot be found. Relink it, or choose another photo.")


def with_reduced_copy(project: Project, hashes: set[str]) -> set[str]:
    cached = cache.present(PREVIEW, list(hashes))
    return cached | {each for each in hashes - cached if project.reduced_copy(each)}


def catch_up(
    project: Project,
    items: Iterable[Item],
    runtime: Runtime,
    progress: Progress,
    on_batch: Callable[[], None] = lambda: None,
) -> dict[Item, str]:
    """Compute whatever the cache lacks. Returns the items whose file could not be used, and why."""
    cache.trim()
    store, items = FeatureStore.of(runtime), list(items)
    hashes = [each.hash for each in items]
    ready = store.originals(hashes) & cache.present(PREVIEW, hashes)
    unusable: dict[Item, str] = {}
    for batch in read_items((each for each in items if each.hash not in ready), runtime, progress):
        unusable |= {item: reason for item, reason in batch if reason}
        on_batch()
    gone = list({each.hash for each in unusable})
    gone = sorted(set(gone) - store.present(gone))
    for done, digest in enumerate(gone):
        progress.update("Analysing stored copies", done, len(gone))
        if jpeg := reduced_copies(project, [digest]).get(digest):
            read_copy(digest, jpeg, runtime)
    return unusable


def analyse_items(
    project: Project, items: Sequence[Item], backbone: AnyBackbone, progress: Progress
) -> tuple[FeatureStore, list[Skipped]]:
    """Bring their features up to date; also returns the photos that are left without."""

    def work(runtime: Runtime) -> tuple[FeatureStore, list[Skipped]]:
        store, unusable = FeatureStore.of(runtime), catch_up(project, items, runtime, progress)
        covered = store.present([each.hash for each in unusable])
        left = ((item, why) for item, why in unusable.items() if item.hash not in covered)
        return store, list({Skipped(Path(item.photo.path), why): None for item, why in left})

    return with_runtime(backbone, work, progress)


def analyse_project(
    project: Project, backbone: AnyBackbone, progress: Progress
) -> tuple[FeatureStore, list[Skipped]]:
    return analyse_items(project, project.snapshot().items.entries, backbone, progress)


def with_two_classes(snapshot: Snapshot) -> Snapshot:
    if (count := int(np.count_nonzero(snapshot.counts))) < 2:
        raise too_few_classes(count)
    return snapshot


def ready_model(
    project: Project, snapshot: Snapshot, chosen: Chosen, store: FeatureStore
) -> Model | None:
    """The chosen model, if it needs no fitting."""
    return chosen.trained_model(snapshot) or _stored_model(project, snapshot, chosen.engine, store)


def current_model(
    project: Project, snapshot: Snapshot, chosen: Chosen, store: FeatureStore, progress: Progress
) -> Model:
    """The project's features must be up to date."""
    ready = ready_model(project, snapshot, chosen, store)
    return ready or Labelled.of(chosen.engine, store, snapshot, progress).fit()


def _stored_model(
    project: Project, snapshot: Snapshot, engine: Engine, store: FeatureStore
) -> Model | None:
    """The model that `train` stored, if nothing that it was fitted on has changed since."""
    stored = models.stored(project, engine.name)
    if stored and stored.fingerprint == _fingerprint(snapshot, engine, store, stored.arrays):
        return load_model(engine, stored.arrays)
    return None


def store_model(project: Project, snapshot: Snapshot, model: Model, store: FeatureStore) -> None:
    arrays = dump_model(model)
    fingerprint = _fingerprint(snapshot, model.engine, store, arrays)
    models.store_as_active(project, model.engine.name, models.StoredModel(fingerprint, arrays))


def _fingerprint(snapshot: Snapshot, engine: Engine, store: FeatureStore, arrays: bytes) -> str:
    """Covers the arrays too, so that a damaged model is refitted like a stale one."""
    pairs = zip(snapshot.items.hashes, snapshot.label_names, strict=True)
    origin = engine.version, store.key, sorted({(digest, name or "") for digest, name in pairs})
    return blake3(repr(origin).encode() + arrays).hexdigest(16)
