"""Finding photos again after their folder has moved."""

import os
from collections import defaultdict
from pathlib import Path

from ..errors import PhotoError
from ..imaging.decode import content_hash, read_file
from ..imaging.photo import Photo, file_size
from ..imaging.scan import scan
from ..jobs.progress import SILENT, Progress, map_ahead
from .snapshot import Items


def missing_items(items: Items) -> dict[int, Photo]:
    pairs = zip(items.ids.tolist(), items.photos, strict=True)
    return {item_id: photo for item_id, photo in pairs if photo.is_missing()}


def find_moved(items: Items, folder: Path, progress: Progress = SILENT) -> dict[int, str]:
    """The new path under `folder` of each missing item that is there, matched by content."""
    missing = missing_items(items)
    sizes = {photo.bytes for photo in missing.values()}
    candidates = [path for path in scan([folder]).photos if file_size(path) in sizes]
    by_hash: defaultdict[str, list[str]] = defaultdict(list)
    for done, (path, digest) in enumerate(
        zip(candidates, map_ahead(file_hash, candidates), strict=True)
    ):
        progress.update("Comparing photos", done, len(candidates))
        by_hash[digest].append(str(path))
    return {
        item_id: max(by_hash[photo.hash], key=lambda path: shared_ending(path, photo.path))
        for item_id, photo in missing.items()
        if photo.hash in by_hash
    }


def shared_ending(one: str, other: str) -> int:
    """Among identical files, the one whose path ends most like the old path is the same file."""
    return len(os.path.commonprefix([one[::-1], other[::-1]]))  # noqa: RUF071


def file_hash(path: Path) -> str:
    """Empty where the file cannot be read."""
    try:
        return content_hash(read_file(path))
    except PhotoError:
        return ""
