"""Copies of the items, sorted into a folder for each class."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import GridlensError, PhotoError, counted
from ..exchange.targets import Names, safe_name
from ..fitting import Judged
from ..folders import new_folder
from ..imaging.decode import FULL_SIZE
from ..imaging.item import Item, by_photo, cut
from ..imaging.scan import Skipped
from ..jobs.progress import Progress, map_ahead
from ..predictions import Status
from .findings import UNKNOWN


class Copied(NamedTuple):
    folder: Path
    count: int  # type: ignore[assignment]
    skipped: list[Skipped]

    def summary(self) -> str:
        unread = f" {counted(len(self.skipped), 'photo')} could not be read." * bool(self.skipped)
        return f"Copied {counted(self.count, 'item')} to {self.folder}.{unread}"


def copy_by_class(judged: Judged, out: Path, confirmed_only: bool, progress: Progress) -> Copied:
    """A photo is copied byte for byte, and a region cut from it as a JPEG."""
    snapshot, taken = judged.snapshot, Names()
    rows = np.flatnonzero((judged.status == Status.CONFIRMED) | (not confirmed_only)).tolist()
    if not rows:
        raise GridlensError("There is nothing to copy yet. Add and label photos first.")
    with new_folder(out) as root:
        unknown = taken.unused(root / UNKNOWN)  # first, so that no class can take its name
        folders = [
            taken.unused(root / safe_name(name), whole=True) for name in snapshot.class_names
        ]
        targets: dict[Item, Path] = {}
        for row in rows:
            item, folder = snapshot.items[row], [*folders, unknown][judged.shown_class[row]]
            name = Path(item.photo.name)
            ending = f" at {item.box.left} {item.box.top}.jpg" if item.box else name.suffix
            targets[item] = taken.unused(folder / (safe_name(name.stem) + ending))
            folder.mkdir(exist_ok=True)

        def copy(items: list[Item]) -> Skipped | None:
            try:
                regions = [each for each in items if each.box]
                for each, image in zip(regions, cut(regions, FULL_SIZE), strict=True):
                    image.save(targets[each], quality=95, subsampling=0, comment=b"")
                for each in set(items) - set(regions):
                    targets[each].write_bytes(each.photo.read())
            except PhotoError as error:
                return Skipped(Path(items[0].photo.path), str(error))
            return None

        groups, count, skipped = by_photo(targets), 0, []
        for done, (items, failure) in enumerate(zip(groups, map_ahead(copy, groups), strict=True)):
            progress.update("Copying", done, len(groups))
            skipped += [failure] if failure else []
            count += 0 if failure else len(items)
    return Copied(out, count, skipped)
