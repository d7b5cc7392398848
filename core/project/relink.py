"""Finding photos again after their folder has moved."""

import os
from collections import defaultdict
from pathlib import Path

from ..imaging.photo import Photo, file_hash, file_stamp
from ..imaging.scan import scan
from ..jobs.progress import SILENT, Progress, map_ahead
from .items import Items


def missing_items(items: Items) -> dict[int, Photo]:
    pairs = zip(items.ids.tolist(), items.photos, strict=True)
    missing = {photo for photo in set(items.photos) if photo.problem()}
    return {item_id: photo for item_id, photo in pairs if photo in missing}


def find_moved(items: Items, folder: Path, progress: Progress = SILENT) -> dict[int, str]:
    """The new path under `folder` of each missing item that is there, matched by content."""
    missing = missing_items(items)
    sizes = {photo.bytes for photo in missing.values()}
    candidates = [path for path in scan([folder]).photos if file_stamp(path)[0] in sizes]
    taken = {(photo.path, photo.hash) for photo in items.photos}
    by_hash: defaultdict[str, list[str]] = defaultdict(list)
    for done, (path, digest) in enumerate(
        zip(candidates, map_ahead(file_hash, candidates), strict=True)
    ):
        progress.update("Comparing photos", done, len(candidates))
        if (str(path), digest) not in taken:
            by_hash[digest].append(str(path))
    moved = {}
    for item_id, photo in missing.items():
        if files := by_hash[photo.hash]:
            moved[item_id] = max(files, key=lambda path: shared_ending(path, photo.path))
            files.remove(moved[item_id])  # one file is one photo
    return moved


def shared_ending(one: str, other: str) -> int:
    """Among identical files, the one whose path ends most like the old path is the same file."""
    return len(os.path.commonprefix([one[::-1], other[::-1]]))  # noqa: RUF071
