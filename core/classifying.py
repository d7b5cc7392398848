"""Getting a project's features and its model up to date."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from blake3 import blake3

from .arrays import Ints
from .engines import DEFAULT_ENGINE, engine_named
from .engines.contract import Engine, Model
from .engines.pool import Pool, build_pool
from .engines.storage import dump_model, load_model
from .errors import GridlensError
from .features import cache
from .features.pipeline import PREVIEW, FeatureStore, read_copy, read_photos
from .features.runtime import Runtime
from .imaging.photo import Photo
from .imaging.scan import Skipped
from .jobs.progress import Progress
from .predictions import Examples
from .project.snapshot import UNLABELLED, Snapshot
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
        """Refuses to lose a class, whose photos would then be filed under the others."""
        pool = build_pool(engine, store, hashes)
        if pool is None:
            raise GridlensError("None of the photos could be read. Relink them, or try again.")
        rows = pool.rows_of(hashes)
        examples = Examples.among(rows, labels)
        labelled = labels != UNLABELLED
        if len(lost := np.setdiff1d(labels[labelled], examples.classes)):
            raise no_usable_example(names[lost[0]])
        if disputed := int((labelled & (rows >= 0) & ~np.isin(rows, examples.rows)).sum()):
            progress.notice(
                f"{disputed:,} labelled files are not used as examples, "
                "because identical files have different labels."
            )
        return cls(engine, pool, examples, tuple(names[each] for each in examples.classes))

    @classmethod
    def of(
        cls, engine: Engine, store: FeatureStore, snapshot: Snapshot, progress: Progress
    ) -> "Labelled":
        hashes, names = snapshot.items.hashes, snapshot.class_names
        return cls.build(engine, store, hashes, snapshot.labels, names, progress)

    def fit(self) -> Model:
        return Model(self.engine, self.pool.space, self.examples.fit(self.pool), self.classes)


def no_usable_example(name: str) -> GridlensError:
    return GridlensError(
        f"The class “{name}” has no usable example: its photos are missing or unreadable, or are "
        "also in another class. Give it another example, or remove it."
    )


def active_engine(project: Project) -> Engine:
    return engine_named(project.setting("engine", DEFAULT_ENGINE))


def catch_up(
    project: Project,
    runtime: Runtime,
    progress: Progress,
    on_batch: Callable[[], None] = lambda: None,
) -> dict[int, Skipped]:
    """Compute whatever the cache lacks. Returns the items whose file could not be used, by id."""
    cache.trim()
    store, items = FeatureStore.of(runtime), project.snapshot().items
    ready = cache.present(store.key, items.hashes) & cache.present(PREVIEW, items.hashes)
    lacking = {
        i: p for i, p in zip(items.ids.tolist(), items.photos, strict=True) if p.hash not in ready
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
        progress.update("Analysing stored examples", done, len(gone))
        if jpeg := project.reduced_copy(digest):
            read_copy(digest, jpeg, runtime)
    return unusable


def stored_model(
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
