"""When, where and with what a photo was taken, and which files are one shot."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from PIL.ExifTags import GPS, IFD, Base

from .decode import open_image
from .photo import Photo

LENSES = {"W": "Wide", "V": "Visible", "Z": "Zoom", "T": "Thermal", "S": "Screen"}
_DJI_NAME = re.compile(r"(?i)DJI_(?:(\d{14})_)?(\d{4})_([WVZTS])(?:IDE|OOM|HRM|CRN)?[_. ].*")
_SHOT_SECONDS = 5  # the cameras of one gimbal stamp their files a moment apart


class Capture(NamedTuple):
    """`taken` is ISO 8601, by the camera's clock. `orientation` is EXIF's, from 1 to 8."""

    taken: str = ""
    latitude: float | None = None
    longitude: float | None = None
    altitude: float | None = None
    camera: str = ""
    orientation: int = 1

    @property
    def time(self) -> str:
        return self.taken.replace("T", " ")

    @property
    def position(self) -> str:
        return "" if self.latitude is None else f"{self.latitude:.6f}, {self.longitude:.6f}"


def read_capture(path: str) -> Capture:
    """Each fact is read by itself, since one broken tag says nothing of the others."""
    facts: dict[str, Any] = {}
    with suppress(Exception), Path(path).open("rb") as file:
        exif = open_image(file).getexif()
        for read in (_orientation, _camera, _time, _position, _altitude):
            with suppress(Exception):
                facts |= read(exif)
    return Capture(**facts)


def _orientation(exif: Any) -> dict[str, Any]:
    return {"orientation": range(9).index(exif[Base.Orientation]) or 1}


def _camera(exif: Any) -> dict[str, Any]:
    make, model = (_text(exif.get(tag, "")) for tag in (Base.Make, Base.Model))
    repeats = model.lower().startswith(make.lower().partition(" ")[0])
    return {"camera": model if repeats else f"{make} {model}".strip()}


def _time(exif: Any) -> dict[str, Any]:
    tags = exif.get_ifd(IFD.Exif)
    moment = datetime(*map(int, re.findall(r"\d+", tags[Base.DateTimeOriginal])[:6]))  # type: ignore[arg-type]
    zone = _text(tags.get(Base.OffsetTimeOriginal, ""))
    return {"taken": moment.isoformat() + (zone if re.fullmatch(r"[+-]\d\d:\d\d", zone) else "")}


def _position(exif: Any) -> dict[str, Any]:
    tags = exif.get_ifd(IFD.GPSInfo)
    latitude, longitude = (
        sum(float(part) / 60**n for n, part in enumerate(tags[value]))
        * {"N": 1, "E": 1, "S": -1, "W": -1}[_text(tags[side]).upper()]
        for value, side in (
            (GPS.GPSLatitude, GPS.GPSLatitudeRef),
            (GPS.GPSLongitude, GPS.GPSLongitudeRef),
        )
    )
    # A receiver without a fix writes zeros.
    fixed = (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180
    return {"latitude": round(latitude, 7), "longitude": round(longitude, 7)} if fixed else {}


def _altitude(exif: Any) -> dict[str, Any]:
    tags = exif.get_ifd(IFD.GPSInfo)
    metres = float(tags[GPS.GPSAltitude]) * (
        -1 if tags.get(GPS.GPSAltitudeRef) in (1, b"\1") else 1
    )
    return {"altitude": round(metres, 2)} if 0 < abs(metres) < 1e5 else {}


def _text(value: str) -> str:
    return "".join(filter(str.isprintable, value.partition("\0")[0])).strip()[:80]


def shot_of(photo: Photo, photos: Sequence[Photo]) -> list[tuple[str, Photo]]:
    """The files of its DJI shot, each with the name of its lens. Empty if it stands alone."""
    if not (own := _DJI_NAME.fullmatch(photo.name)):
        return []
    files, folder, number = {own[3].upper(): photo}, Path(photo.path).parent, f"_{own[2]}_"
    for other in (each for each in photos if number in each.path):
        match, beside = _DJI_NAME.fullmatch(other.name), Path(other.path).parent == folder
        apart = abs(_seconds(match[1]) - _seconds(own[1])) if match else 0
        if match and beside and match[2] == own[2] and apart <= _SHOT_SECONDS:
            files.setdefault(match[3].upper(), other)
    shot = [(name, files[letter]) for letter, name in LENSES.items() if letter in files]
    return shot if len(shot) > 1 else []


def shot_keys(photos: Sequence[Photo]) -> list[object]:
    """Equal for the files of one DJI shot, and None for any other file."""
    keys: list[object] = [None] * len(photos)
    named = ((row, _DJI_NAME.fullmatch(each.name)) for row, each in enumerate(photos))
    files = [
        # A name with the time in it holds across folders, as when thermal files are sorted out.
        (Path() if match[1] else Path(photos[row].path).parent, match[2], _seconds(match[1]), row)
        for row, match in named
        if match
    ]
    for before, file in pairwise([None, *sorted(files)]):
        assert file
        same = before and before[:2] == file[:2] and file[2] - before[2] <= _SHOT_SECONDS
        keys[file[3]] = keys[before[3]] if before and same else file
    return keys


def _seconds(stamp: str | None) -> float:
    with suppress(ValueError):
        return (datetime.strptime(stamp or "", "%Y%m%d%H%M%S") - datetime.min).total_seconds()
    return 0
