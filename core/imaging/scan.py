"""Find the photos among dropped files and folders, and the classes that their folders imply."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..errors import GridlensError
from ..folders import absolute

PHOTO_SUFFIXES = frozenset(
    f".{suffix}"
    for family in (
        "jpg jpeg jpe jfif mpo",
        "heic heif hif avif",
        "png tif tiff bmp webp gif pgm ppm",
    )
    for suffix in family.split()
)
_SYSTEM_NAMES = frozenset(
    {"thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "system volume information", "@eadir"}
)
MAX_DEPTH = 100
_NUMBER = re.compile("[0-9]+")
_SPLIT_NAMES = frozenset({"train", "val", "valid", "validation", "test", "base", "novel"})


class Skipped(NamedTuple):
    """A file or folder that was left out, and why."""

    path: Path
    reason: str


@dataclass
class Scan:
    """`photos` maps each file, in name order, to the class that its folder implies, if any."""

    photos: dict[Path, str | None] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)

    def by_innermost(self) -> Scan:
        """For a folder of people's folders, each of which holds the classes."""
        return Scan({p: name and p.parent.name for p, name in self.photos.items()}, self.skipped)


def natural_key(text: str) -> str:
    """Sort key that puts 'tower 2' before 'tower 10'."""
    return _NUMBER.sub(lambda found: f"\0{found[0]:0>20}", text.casefold())


def scan(paths: Iterable[str | Path]) -> Scan:
    found = Scan()
    for path in map(absolute, paths):
        if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises where access is denied)
            inside = list(_walk(path, (), found.skipped, set()))
            if not inside and not any(path == skipped.path for skipped in found.skipped):
                found.skipped.append(Skipped(path, "the folder holds no photos"))
            classes = _folder_classes(path.name, {folders for _, folders in inside})
            found.photos.update((photo, classes[folders]) for photo, folders in inside)
        elif not os.path.isfile(path):  # noqa: PTH113
            found.skipped.append(Skipped(path, "no such file or folder"))
        elif path.suffix.lower() in PHOTO_SUFFIXES:
            found.photos.setdefault(path, None)
        else:
            found.skipped.append(_not_a_photo(path))
    return found


def no_photos(skipped: list[Skipped]) -> GridlensError:
    cause = f" {skipped[0].path}: {skipped[0].reason}." if skipped else ""
    return GridlensError(f"No readable photos were found.{cause}")


def _not_a_photo(path: Path) -> Skipped:
    return Skipped(path, f"not a supported photo type ({path.suffix.lower() or 'no extension'})")


def _walk(
    folder: Path,
    below: tuple[str, ...],
    skipped: list[Skipped],
    visited: set[Path],
) -> Iterator[tuple[Path, tuple[str, ...]]]:
    if len(below) > MAX_DEPTH:
        skipped.append(Skipped(folder, f"deeper than the limit of {MAX_DEPTH} folders"))
        return
    real = folder.resolve()
    if folder.is_symlink() and below and any(real.is_relative_to(root) for root in visited):
        return  # a second name for a folder that is listed anyway, or a loop
    if not below or folder.is_symlink():
        visited.add(real)
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: natural_key(entry.name))
    except OSError as error:
        skipped.append(Skipped(folder, f"the folder cannot be read: {error.strerror}"))
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_NAMES:
            continue
        path = folder / entry.name
        try:
            is_folder, is_file = entry.is_dir(), entry.is_file()
        except OSError as error:
            skipped.append(Skipped(path, f"cannot be read: {error.strerror}"))
            continue
        if is_folder:
            yield from _walk(path, (*below, entry.name), skipped, visited)
        elif not is_file:
            skipped.append(Skipped(path, "a broken link, or not an ordinary file"))
        elif path.suffix.lower() in PHOTO_SUFFIXES:
            yield path, below
        else:
            skipped.append(_not_a_photo(path))


def _folder_classes(root: str, places: set[tuple[str, ...]]) -> dict[tuple[str, ...], str | None]:
    """The class of each place under a dropped folder: its topmost folder that differs."""
    below = {place: place for place in places}
    while _is_packaging(set(below.values())):
        below = {place: rest[1:] for place, rest in below.items()}
    if () in places and len({rest[0] for rest in below.values() if rest}) < 2:
        return dict.fromkeys(places, root)
    return {place: rest[0] if rest else None for place, rest in below.items()}


def _is_packaging(places: set[tuple[str, ...]]) -> bool:
    """Whether the top level only splits into train and test, or only wraps the real folders."""
    tops = {place[0].lower() for place in places if place}
    deeper = sum(len(place) > 1 for place in places)
    return (tops <= _SPLIT_NAMES and deeper > 0) or (len(tops) == 1 and deeper > 1)
