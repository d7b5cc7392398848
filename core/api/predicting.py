"""Fitting models and predicting with them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..classifying import Labelled, active_engine, no_usable_example, store_model, stored_model
from ..engines import DEFAULT_ENGINE, engine_named
from ..engines.contract import Model
from ..engines.pool import encode_cached
from ..exchange.tables import predictions_table, save_table
from ..features.pipeline import FeatureStore
from ..imaging.photo import Photo
from ..imaging.scan import Skipped, no_photos
from ..importing import keep_example_copies
from ..jobs.progress import SILENT, Progress
from ..predictions import Prediction, Verdicts, prediction_rows, too_few_classes
from ..project.snapshot import Snapshot
from ..project.store import Project
from .inputs import Place, Places, analyse, analyse_project, find_photos, folder_labels


@dataclass(frozen=True)
class Results:
    """One `Prediction` per photo, and the files that could not be used."""

    predictions: list[Prediction]
    skipped: list[Skipped]

    def __iter__(self) -> Iterator[Prediction]:
        return iter(self.predictions)

    def __len__(self) -> int:
        return len(self.predictions)

    def to_csv(self, path: Place, *, excel: bool = False) -> None:
        save_table(predictions_table(self), Path(path), excel=excel)


def classify(
    examples: Place, photos: Places, *, engine: str = DEFAULT_ENGINE, progress: Progress = SILENT
) -> Results:
    """Classify `photos` from a folder with one sub-folder per class. No project is made."""
    chosen, folders, found = engine_named(engine), folder_labels(examples), find_photos(photos)
    store, read, unreadable = analyse([*folders.of_path, *found.photos], chosen, progress)
    hashes, labels = [photo.hash for photo in read.values()], folders.labels(read)
    model = Labelled.build(chosen, store, hashes, labels, folders.names, progress).fit()
    if unread := set(range(len(folders.names))) - set(labels.tolist()):
        raise no_usable_example(folders.names[min(unread)])
    known = [(read[path], folders.names[n]) for path, n in folders.of_path.items() if path in read]
    wanted = [read[path] for path in found.photos if path in read]
    if not wanted:
        raise no_photos(unreadable)
    skipped = list(dict.fromkeys([*folders.skipped, *found.skipped, *unreadable]))
    return Results(_predict(model, store, wanted, _given_labels(wanted, known)), skipped)


def train(project: Place, *, engine: str = DEFAULT_ENGINE, progress: Progress = SILENT) -> Model:
    """Fit a model, store it in the project and make it the active one."""
    chosen = engine_named(engine)
    with Project(Path(project)) as opened:
        opened.require_editable()
        snapshot = _with_two_classes(opened)
        store, skipped = analyse_project(opened, chosen, progress)
        for path, reason in skipped:
            progress.notice(f"skipped {path}: {reason}")
        model = Labelled.of(chosen, store, snapshot, progress).fit()
        store_model(opened, snapshot, model, store)
        keep_example_copies(opened)
        return model


def predict(
    project: Place, photos: Places | None = None, *, progress: Progress = SILENT
) -> Results:
    """Predict the project's own photos or, without adding them, `photos`."""
    with Project(Path(project), edit=False) as opened:
        snapshot, engine = _with_two_classes(opened), active_engine(opened)
        wanted, labels = list(snapshot.items.photos), snapshot.label_names
        if photos is None:
            store, skipped = analyse_project(opened, engine, progress)
        else:
            found = find_photos(photos)
            store, read, unreadable = analyse(found.photos, engine, progress)
            if not read:
                raise no_photos(unreadable)
            known = [(p, name) for p, name in zip(wanted, labels, strict=True) if name is not None]
            wanted, skipped = list(read.values()), [*found.skipped, *unreadable]
            labels = _given_labels(wanted, known)
        model = stored_model(opened, snapshot, engine, store)
        if model is None:  # labels or photos have changed, and a stale model would ignore that
            if photos is not None:
                store, _ = analyse_project(opened, engine, progress)
            model = Labelled.of(engine, store, snapshot, progress).fit()
    return Results(_predict(model, store, wanted, labels), skipped)


def _with_two_classes(project: Project) -> Snapshot:
    snapshot = project.snapshot()
    if (count := int(np.count_nonzero(snapshot.counts))) < 2:
        raise too_few_classes(count)
    return snapshot


def _given_labels(photos: list[Photo], known: Iterable[tuple[Photo, str]]) -> list[str | None]:
    """A person's label for each photo: that of the same file, or the one its twins agree on."""
    exact = dict(known)
    by_hash: defaultdict[str, set[str]] = defaultdict(set)
    for photo, name in exact.items():
        by_hash[photo.hash].add(name)
    agreed = {digest: names.pop() for digest, names in by_hash.items() if len(names) == 1}
    return [exact.get(photo, agreed.get(photo.hash)) for photo in photos]


def _predict(
    model: Model, store: FeatureStore, photos: list[Photo], labels: list[str | None]
) -> list[Prediction]:
    found, codes = zip(*encode_cached(model.space, store, [p.hash for p in photos]), strict=True)
    positions = {digest: row for row, digest in enumerate(h for some in found for h in some)}
    rows = np.array([positions.get(photo.hash, -1) for photo in photos])
    verdicts = Verdicts.of(model.head, np.concatenate(codes))
    verdicts = verdicts.arranged(rows, np.arange(len(model.classes)))
    return prediction_rows(photos, labels, verdicts, list(model.classes), model.engine.name)
