"""Matching the entries of an annotation file to a project's photos and their upright pixels."""

import os
import re
import unicodedata
from collections import defaultdict
from pathlib import PurePath

from ..imaging.item import Box
from ..imaging.photo import Photo
from ..imaging.scan import PHOTO_SUFFIXES
from ..project.items import Items
from .annotations import Entry

_SLACK = 0.01  # of a side. Tools let a box run a little over the edge
_STAND_INS = ("labels", "annotations", "images", "jpegimages")


class Unplaced(Exception):
    """Why an entry cannot be used."""


class Matcher:
    """By relative path, then by unique base name. `roots` are folders that paths may start from."""

    def __init__(self, frames: Items, roots: list[str]) -> None:
        self._frames, self._roots = frames, roots
        self._parts = [_parts(each.path) for each in frames.photos]
        self._by_stem: defaultdict[str, list[int]] = defaultdict(list)
        for row, parts in enumerate(self._parts):
            self._by_stem[_stem(parts[-1])].append(row)
        self._known: dict[tuple[object, str], int] = {}

    def row(self, entry: Entry) -> int:
        key = entry.source, entry.photo
        if key not in self._known:
            self._known[key] = self._match(entry)
        return self._known[key]

    def _match(self, entry: Entry) -> int:
        named, own = _parts(entry.photo), _parts(str(entry.source.with_suffix("")))
        # A file for one photo bears its name, which outlives a <filename> from before a renaming.
        if entry.source.suffix.lower() != ".json" and (own[-1] in self._by_stem or not named):
            rows, wanted = self._by_stem[own[-1]], (*own[:-1], *(named[-1:] or own[-1:]))
        else:
            rows, wanted = self._by_stem[_stem(named[-1])] if named else [], named
        shown = entry.photo or entry.source.stem
        if not rows:
            raise Unplaced(f"no photo named “{shown}” was added")
        rows = [row for row in rows if self._parts[row][-1] == wanted[-1]] or rows
        for root in (str(entry.source.parent), *self._roots):
            exact = _parts(os.path.normpath(os.path.join(root, *wanted)))  # noqa: PTH118
            if len(same := [row for row in rows if self._parts[row] == exact]) == 1:
                return same[0]
        depths = [_shared_folders(self._parts[row], wanted) for row in rows]
        if (count := depths.count(max(depths))) > 1:
            raise Unplaced(f"{count} photos are named “{shown}”; give its folder too")
        return rows[depths.index(max(depths))]


def _parts(path: str) -> tuple[str, ...]:
    plain = unicodedata.normalize("NFC", path).casefold().strip()
    return tuple(each for each in re.split(r"[\\/]", plain) if each not in ("", "."))


def _stem(name: str) -> str:
    path = PurePath(name)
    return path.stem if path.suffix in PHOTO_SUFFIXES else name


def _shared_folders(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    """From the file upwards. A data set keeps labels/a beside images/a."""
    sides = [[f for f in reversed(each[:-1]) if f not in _STAND_INS] for each in (one, other)]
    return len(os.path.commonprefix(sides))  # noqa: RUF071


def upright_box(entry: Entry, photo: Photo, orientation: int) -> Box:
    """A file that gives the picture's size as it is stored, on its side, measures it that way."""
    width, height = entry.size or (photo.width, photo.height)
    left, top, right, bottom = entry.edges
    if right <= left or bottom <= top:
        raise Unplaced("its box has no area")
    xs, ys = (left / width, right / width), (top / height, bottom / height)
    if entry.size != (1, 1) and not _same_shape(width, height, photo):
        if orientation < 5 or not _same_shape(height, width, photo):
            raise Unplaced(
                f"it was drawn on a picture of {width:g} × {height:g}, "
                f"but {photo.name} is {photo.width} × {photo.height}"
            )
        xs, ys = ys, xs
        xs = (1 - xs[1], 1 - xs[0]) if orientation in (6, 7) else xs
        ys = (1 - ys[1], 1 - ys[0]) if orientation in (7, 8) else ys
    for (low, high), side in ((xs, photo.width), (ys, photo.height)):
        if max(-low, high - 1) > max(_SLACK, 1.5 / side):
            raise Unplaced(f"its box lies outside {photo.name} ({photo.width} × {photo.height})")
    pixels = xs[0] * photo.width, ys[0] * photo.height, xs[1] * photo.width, ys[1] * photo.height
    if not (box := Box.within(photo, *pixels)).is_usable:
        raise Unplaced("its box is under 2 pixels wide or high")
    return box


def _same_shape(width: float, height: float, photo: Photo) -> bool:
    return abs(width / height * photo.height / photo.width - 1) < 0.01
