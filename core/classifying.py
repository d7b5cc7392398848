"""Getting a project's features and its model up to date."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from blake3 import blake3

from .arrays import Ints
from .chosen import Chosen
from .engines.contract import Engine, Model
from .engines.pool import Pool, build_pool
from .engines.storage import dump_model, load_model
from .errors import GridlensError, PhotoError
from .features import cache
from .features.backbones import AnyBackbone
from .features.device import with_runtime
from .features.pipeline import PREVIEW, FeatureStore, read_copy, read_photos
from .features.runtime import Runtime
from .imaging.decode import content_hash, read_file
from .imaging.photo import Photo
from .imaging.scan import Skipped
from .jobs.progress import Progress
from .predictions import Examples, too_few_classes
from .project.snapshot import UNLABELLED, Items, Snapshot
from .project.store import Project, StoredModel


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
    ) -> "Labelled":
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
    ) -> "Labelled":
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
        raise no_usable_example(names[lost[0]])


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


def photo_or_copy(project: Project, photo: Photo) -> bytes:
    with suppress(PhotoError):
        if content_hash(data := read_file(Path(photo.path))) == photo.hash:
            return data
    if jpeg := reduced_copies(project, [photo.hash]).get(photo.hash):
        return jpeg
    raise PhotoError(f"{photo.name} cannot be found. Relink it, or choose another photo.")


def with_reduced_copy(project: Project, hashes: set[str]) -> set[str]:
    cached = cache.present(PREVIEW, list(hashes))
    return cached | {each for each in hashes - cached if project.reduced_copy(each)}


def catch_up(
    project: Project,
    runtime: Runtime,
    progress: Progress,
    on_batch: Callable[[], None] = lambda: None,
    only: set[str] | None = None,
    items: Items | None = None,
) -> dict[int, Skipped]:
    """Compute whatever the cache lacks. Returns the items whose file could not be used, by id.

    A long job gives the `items` that it began with, since some may have been removed since.
    """
    cache.trim()
    store, items = FeatureStore.of(runtime), items or project.snapshot().items
    hashes = items.hashes if only is None else list(only)
    unready = set(hashes) - (store.originals(hashes) & cache.present(PREVIEW, hashes))
    lacking = {
        i: p for i, p in zip(items.ids.tolist(), items.photos, strict=True) if p.hash in unready
    }
    paths = list(dict.fromkeys(Path(photo.path) for photo in lacking.values()))
    read: dict[Path, Photo | Skipped] = {}
    for batch in read_photos(paths, runtime, progress, previews=True):
        read.update(batch)
        on_batch()
    unusable = {}
    for item_id, photo in lacking.items():
        outcome = read[Path(photo.path)]
        if isinstance(outcome, Skipped):
            unusable[item_id] = outcome
        elif outcome.hash != photo.hash:
            unusable[item_id] = Skipped(Path(photo.path), "the file has changed since it was added")
    gone = list({lacking[item_id].hash for item_id in unusable})
    gone = sorted(set(gone) - store.present(gone))
    for done, digest in enumerate(gone):
        progress.update("Analysing stored copies", done, len(gone))
        if jpeg := reduced_copies(project, [digest]).get(digest):
            read_copy(digest, jpeg, runtime)
    return unusable


def analyse_project(
    project: Project, backbone: AnyBackbone, progress: Progress, only: set[str] | None = None
) -> tuple[FeatureStore, list[Skipped]]:
    """Bring a project's features up to date; also returns the photos that are left without."""

    def work(runtime: Runtime) -> tuple[FeatureStore, list[Skipped]]:
        store, items = FeatureStore.of(runtime), project.snapshot().items
        unusable = catch_up(project, runtime, progress, only=only)
        hashes = [items.hashes[row] for row in items.rows_of(np.array(list(unusable), np.int64))]
        covered = store.present(hashes)
        return store, [
            s for s, h in zip(unusable.values(), hashes, strict=True) if h not in covered
        ]

    return with_runtime(backbone, work, progress)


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
    stored = project.stored_model(engine.name)
    if stored and stored.fingerprint == _fingerprint(snapshot, engine, store, stored.arrays):
        return load_model(engine, stored.arrays)
    return None


def store_model(project: Project, snapshot: Snapshot, model: Model, store: FeatureStore) -> None:
    arrays = dump_model(model)
    fingerprint = _fingerprint(snapshot, model.engine, store, arrays)
    project.store_active_model(model.engine.name, StoredModel(fingerprint, arrays))


def _fingerprint(snapshot: Snapshot, engine: Engine, store: FeatureStore, arrays: bytes) -> str:
    """Covers the arrays too, so that a damaged model is refitted like a stale one."""
    pairs = zip(snapshot.items.hashes, snapshot.label_names, strict=True)
    origin = engine.version, store.key, sorted({(digest, name or "") for digest, name in pairs})
    return blake3(repr(origin).encode() + arrays).hexdigest(16)
