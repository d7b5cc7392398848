"""Matching the entries of an annotation file or a table to photos, and their upright pixels."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path, PurePath
from typing import NamedTuple

from ..imaging.item import Box
from ..imaging.photo import Photo
from ..imaging.scan import PHOTO_SUFFIXES
from .annotations import Entry

_SLACK = 0.01  # of a side. Tools let a box run a little over the edge
_ENDING = 5  # parts of a path
_STAND_INS = ("labels", "annotations", "images", "jpegimages")
_ADDED_BY_TOOLS = re.compile(r"^[0-9a-f]{8}-|_[a-z]{3,4}\.rf\.\w+$")  # Label Studio, Roboflow


class Unplaced(Exception):
    """Why an entry cannot be used."""


class _Claim(NamedTuple):
    row: int
    fit: tuple[bool, int, bool]
    path: tuple[str, ...]


class Matcher:
    """By relative path, then by unique base name. `roots` are folders that paths may start from.

    Each of `wanted` is a file, and what it calls a photo.
    """

    def __init__(
        self,
        paths: Sequence[str],
        roots: list[str],
        wanted: Iterable[tuple[Path, str]],
        *,
        tables: bool = False,
    ) -> None:
        self._roots, self._parts = roots, [_parts(each) for each in paths]
        self._by_ending: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        self._by_stem: defaultdict[str, list[int]] = defaultdict(list)
        for row, parts in enumerate(self._parts):
            self._by_stem[_stem(parts[-1])].append(row)
            for length in range(2, min(len(parts), _ENDING) + 1) if tables else ():
                self._by_ending[parts[-length:]].append(row)
        self._rows: dict[tuple[Path, str], int | str] = {}
        claims: defaultdict[tuple[int, str], dict[tuple[Path, str], _Claim]] = defaultdict(dict)
        for source, photo in dict.fromkeys(wanted):
            whole = tables or source.suffix.lower() == ".json"
            if isinstance(claim := self._claim(source, photo, whole), str):
                self._rows[source, photo] = claim
            else:
                claims[claim.row, source.suffix.lower()][source, photo] = claim
        by_folder = any(each.fit[1] for rivals in claims.values() for each in rivals.values())
        for (row, _), rivals in claims.items():  # names repeat, and one of them may be missing
            best = max(each.fit for each in rivals.values())
            winners = {each.path for each in rivals.values() if each.fit == best}
            problem = f"several annotated photos would be the one {paths[row]}"
            for key, each in rivals.items():
                lost = f"no photo “{key[1] or key[0].stem}” was added from its folder"
                outcome = lost if each.fit < best else problem if len(winners) > 1 else row
                if (
                    tables
                    and self._parts[row][:-1][::-1][: len(each.path) - 1] == each.path[-2::-1]
                ):
                    outcome = row  # a shorter way to say the same
                elif tables and not any(each.fit[:2]) and (by_folder or _exists(*key)):
                    outcome = lost
                self._rows[key] = outcome

    def row(self, source: Path, photo: str) -> int:
        if isinstance(row := self._rows[source, photo], str):
            raise Unplaced(row)
        return row

    def _claim(self, source: Path, photo: str, whole: bool) -> _Claim | str:
        """The photo that is meant, or why there is none. A `whole` source is about many."""
        named, own = _parts(photo), _parts(str(source.with_suffix("")))
        # A file for one photo bears its name, which outlives a <filename> from before a renaming.
        if not whole and (self._named(own[-1]) or not named):
            rows, wanted = self._named(own[-1]), (*own[:-1], *(named[-1:] or own[-1:]))
        else:
            rows, wanted = self._named(_stem(named[-1])) if named else [], named
        if not rows:
            return f"no photo named “{photo or source.stem}” was added"
        rows = (
            # A name may repeat in every folder.
            next(
                filter(None, (self._by_ending.get(wanted[-n:]) for n in range(_ENDING, 1, -1))), []
            )
            or [row for row in rows if self._parts[row][-1] == wanted[-1]]
            or rows
        )
        roots = (Path(each, *wanted) for each in (str(source.parent), *self._roots))
        exact = {_parts(os.path.normpath(each)) for each in roots}
        fits = [
            (parts in exact, _shared_folders(parts, wanted), parts[-1] == wanted[-1])
            for parts in (self._parts[row] for row in rows)
        ]
        if (count := fits.count(max(fits))) > 1:
            return f"{count} photos are named “{photo or source.stem}”; give its folder too"
        return _Claim(rows[fits.index(max(fits))], max(fits), wanted)

    def _named(self, stem: str) -> list[int]:
        padded = (stem.zfill(n) for n in range(2, 13) if stem.isdecimal())  # Excel drops zeros
        names = chain([stem, _ADDED_BY_TOOLS.sub("", stem)], padded)
        return next(filter(None, map(self._by_stem.get, names)), [])


def _exists(source: Path, photo: str) -> bool:
    return os.path.exists(source.parent / photo.replace("\\", "/"))  # noqa: PTH110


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
