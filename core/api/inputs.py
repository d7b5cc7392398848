"""Turning the API's path arguments into analysed photos."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from ..engines.contract import Engine
from ..errors import GridlensError
from ..features import cache
from ..features.device import with_runtime
from ..features.pipeline import FeatureStore, read_photos
from ..features.runtime import Runtime
from ..folders import absolute
from ..imaging.photo import Photo
from ..imaging.scan import Scan, Skipped, no_photos, scan
from ..jobs.progress import Progress
from ..project.class_edits import MAX_CLASSES, too_many_classes
from ..project.names import clean_name
from ..project.photo_edits import MAX_PHOTOS
from ..project.snapshot import UNLABELLED

type Place = str | os.PathLike[str]
type Places = Place | Iterable[Place]


class Analysed(NamedTuple):
    store: FeatureStore
    photos: dict[Path, Photo]
    skipped: list[Skipped]


class FolderLabels(NamedTuple):
    """The class of each file in a folder with one sub-folder per class."""

    names: list[str]
    of_path: dict[Path, int]
    skipped: list[Skipped]

    def labels(self, paths: Iterable[Path]) -> Ints:
        return np.array([self.of_path.get(path, UNLABELLED) for path in paths], np.int64)


def as_paths(places: Places) -> list[Path]:
    return [Path(p) for p in ([places] if isinstance(places, str | os.PathLike) else places)]


def find_photos(places: Places) -> Scan:
    """A path that is not there is a mistake in the call, so it stops everything."""
    paths = as_paths(places)
    for path in paths:
        if not os.path.lexists(path):
            raise GridlensError(f"{path} does not exist. Check the path.")
    found = scan(paths)
    if not found.photos:
        raise no_photos(found.skipped)
    if len(found.photos) > MAX_PHOTOS:
        raise GridlensError(f"That is over the limit of {MAX_PHOTOS:,} photos. Work in parts.")
    return found


def folder_labels(folder: Place) -> FolderLabels:
    root, found = absolute(Path(folder)), find_photos(folder)
    names: dict[str, tuple[int, str]] = {}
    of_path, skipped = {}, found.skipped
    for path, name in found.photos.items():
        if name is None:
            skipped.append(Skipped(path, "not in a class folder"))
        else:
            name = clean_name(name)
            of_path[path] = names.setdefault(name.casefold(), (len(names), name))[0]
    if len(names) < 2:
        raise GridlensError(
            f"{folder} needs one sub-folder of photos for each class, and at least two classes."
        )
    used = {path.relative_to(root).parts[0] for path in of_path}
    skipped += [
        Skipped(child, "no photos in it, so it is not a class")
        for child in sorted(root.iterdir())
        if child.is_dir() and child.name not in used and not child.name.startswith(".")
    ]
    if len(names) > MAX_CLASSES:
        raise too_many_classes()
    return FolderLabels([name for _, name in names.values()], of_path, skipped)


def analyse(paths: Iterable[Path], engine: Engine, progress: Progress) -> Analysed:
    """Compute features for files that are in no project."""
    distinct = list(dict.fromkeys(paths))

    def work(runtime: Runtime) -> Analysed:
        result = Analysed(FeatureStore.of(runtime), {}, [])
        for batch in read_photos(distinct, runtime, progress, previews=False):
            for path, outcome in batch:
                if isinstance(outcome, Skipped):
                    result.skipped.append(outcome)
                else:
                    result.photos[path] = outcome
        return result

    cache.trim()
    return with_runtime(engine.backbone, work, progress)
