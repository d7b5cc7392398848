"""Predicting, from folders of examples, a project or an exported model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Bools
from ..classifying import (
    Labelled,
    analyse_project,
    no_usable_example,
    ready_model,
    with_two_classes,
)
from ..curating import packs
from ..engines import DEFAULT_ENGINE, engine_named
from ..engines.contract import Engine, Model
from ..engines.pool import encode_cached
from ..errors import GridlensError
from ..exchange.model_reading import SUFFIX as MODEL_SUFFIX
from ..exchange.model_reading import ExportedModel
from ..exchange.tables import predictions_table, save_table
from ..features.pipeline import FeatureStore
from ..imaging.item import Item
from ..imaging.scan import Skipped, no_photos
from ..jobs.progress import SILENT, Progress
from ..predictions import Prediction, Verdicts, prediction_rows
from ..project.store import Project
from ..training import TRAINERS, check_engine_name, running
from .inputs import FolderLabels, Place, Places, analyse, find_photos, folder_labels
from .scratch import scratch_project, trained_once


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
    check_engine_name(engine)
    folders, found = folder_labels(examples), find_photos(photos)
    if engine in TRAINERS:
        chosen, model = _trained_on_folders(engine, folders, found.photos, progress)
    else:
        chosen, model = engine_named(engine), None
    store, read, unreadable = analyse([*folders.of_path, *found.photos], chosen, progress)
    hashes, labels = [photo.hash for photo in read.values()], folders.labels(read)
    model = model or Labelled.build(chosen, store, hashes, labels, folders.names, progress).fit()
    if unread := set(range(len(folders.names))) - set(labels.tolist()):
        raise no_usable_example(folders.names[min(unread)])
    items = {path: Item.of(photo) for path, photo in read.items()}
    known = [(items[path], folders.names[n]) for path, n in folders.of_path.items() if path in read]
    wanted = [items[path] for path in found.photos if path in read]
    if not wanted:
        raise no_photos(unreadable)
    skipped = list(dict.fromkeys([*folders.skipped, *found.skipped, *unreadable]))
    return Results(_predict(model, store, wanted, _given_labels(wanted, known)), skipped)


def predict(
    project: Place, photos: Places | None = None, *, progress: Progress = SILENT
) -> Results:
    """Predict a project's own photos or, without adding them, `photos`.

    `project` may also be an exported model or a class pack.
    """
    if Path(project).suffix.lower() == packs.SUFFIX:
        return _predict_packed(Path(project), photos, progress)
    if Path(project).suffix.lower() == MODEL_SUFFIX:
        return _predict_exported(Path(project), photos, progress)
    with Project(Path(project), edit=False) as opened:
        chosen = running.chosen_model(opened)
        snapshot = opened.snapshot() if chosen.head else with_two_classes(opened.snapshot())
        running.tell_if_stale(opened, chosen, progress)
        engine, wanted, labels = chosen.engine, list(snapshot.items.entries), snapshot.label_names
        if photos is None:
            store, skipped = analyse_project(opened, engine.backbone, progress)
        else:
            found = find_photos(photos)
            store, read, unreadable = analyse(found.photos, engine, progress)
            if not read:
                raise no_photos(unreadable)
            known = [(i, name) for i, name in zip(wanted, labels, strict=True) if name is not None]
            wanted, skipped = list(map(Item.of, read.values())), [*found.skipped, *unreadable]
            labels = _given_labels(wanted, known)
        model = ready_model(opened, snapshot, chosen, store)
        if model is None:  # labels or photos have changed, and a stale model would ignore that
            if photos is not None:
                store, _ = analyse_project(opened, engine.backbone, progress)
            model = Labelled.of(engine, store, snapshot, progress).fit()
    wide = snapshot.too_wide_among(np.array([0 if i.box else i.extent.area for i in wanted]))
    return Results(_predict(model, store, wanted, labels, wide) if wanted else [], skipped)


def _predict_packed(path: Path, photos: Places | None, progress: Progress) -> Results:
    if photos is None:
        raise GridlensError("Name the photos that the class pack is to predict.")
    model, found = packs.read_pack(path).ready_model, find_photos(photos)
    store, read, unreadable = analyse(found.photos, model.engine, progress)
    if not read:
        raise no_photos(unreadable)
    rows = _predict(model, store, list(map(Item.of, read.values())), [None] * len(read))
    return Results(rows, [*found.skipped, *unreadable])


def _predict_exported(path: Path, photos: Places | None, progress: Progress) -> Results:
    if photos is None:
        raise GridlensError("An exported model holds no photos. Name the photos to predict.")
    model, found = ExportedModel.open(path), find_photos(photos)
    outcomes = list(model.predict(list(found.photos), progress))
    unreadable = [each for each in outcomes if isinstance(each, Skipped)]
    if len(unreadable) == len(outcomes):
        raise no_photos(unreadable)
    rows = [each for each in outcomes if isinstance(each, Prediction)]
    return Results(rows, [*found.skipped, *unreadable])


def _trained_on_folders(
    engine: str, folders: FolderLabels, photos: Iterable[Path], progress: Progress
) -> tuple[Engine, Model | None]:
    pool = [each for each in photos if each not in folders.of_path]
    drawn = np.random.default_rng(0).permutation(len(pool))[: TRAINERS[engine].pool_limit]
    with scratch_project(folders, [pool[n] for n in np.sort(drawn)], None, progress) as (
        project,
        _,
    ):
        chosen = trained_once(project, engine, progress)
        return chosen.engine, chosen.trained_model(project.snapshot())


def _given_labels(photos: list[Item], known: Iterable[tuple[Item, str]]) -> list[str | None]:
    """A person's label for each photo: that of the same file, or the one its twins agree on."""
    exact = dict(known)
    by_hash: defaultdict[str, set[str]] = defaultdict(set)
    for photo, name in exact.items():
        by_hash[photo.hash].add(name)
    agreed = {digest: names.pop() for digest, names in by_hash.items() if len(names) == 1}
    return [exact.get(photo, agreed.get(photo.hash)) for photo in photos]


def _predict(
    model: Model,
    store: FeatureStore,
    photos: list[Item],
    labels: list[str | None],
    too_wide: Bools | None = None,
) -> list[Prediction]:
    found, codes = zip(*encode_cached(model.space, store, [p.hash for p in photos]), strict=True)
    positions = {digest: row for row, digest in enumerate(h for some in found for h in some)}
    rows = np.array([positions.get(photo.hash, -1) for photo in photos])
    verdicts = Verdicts.of(model.head, np.concatenate(codes))
    verdicts = verdicts.arranged(rows, np.arange(len(model.classes)))
    verdicts = verdicts if too_wide is None else verdicts.doubting(too_wide)
    return prediction_rows(photos, labels, verdicts, list(model.classes), model.engine.name)
