"""The report as data: a table, and points on a map."""

import json
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..exchange.tables import save_table
from ..predictions import Status
from ..project.snapshot import SEVERITIES
from .findings import Entry, Report

COLUMNS = (
    *("number", "class", "severity", "confirmed", "status", "confidence", "defect_chance"),
    *("asset", "note", "time", "latitude", "longitude", "altitude", "camera"),
    *("path", "x", "y", "width", "height", "model", "file_problem"),
)
_TYPED_BY_PEOPLE = ("class", "asset", "note")
# What Excel would turn into a date or another number: 007, 3-12, 1E5, MAR-12.
_NOT_LEFT_ALONE = re.compile(
    r"(?i)(?![1-9]\d{0,10}$)(?=.*\d)"
    r"(?:[\d.,:/+\- ]|(?<=\d)e|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)+"
)


def _record(entry: Entry, model: str) -> dict[str, Any]:
    capture, box = entry.capture, entry.item.box
    values = (
        *(entry.number, entry.name, SEVERITIES[entry.severity], entry.confirmed),
        "unknown" if entry.status is Status.PENDING else entry.status.name.lower(),
        *(each and round(each, 4) for each in (entry.confidence, entry.defect_chance)),
        *(entry.asset, entry.note, capture.taken),
        *(capture.latitude, capture.longitude, capture.altitude, capture.camera),
        *(entry.item.photo.path, *(box.corner_and_size if box else [None] * 4)),
        *(model, entry.problem),
    )
    return dict(zip(COLUMNS, values, strict=True))


def save_csv(report: Report, path: Path) -> None:
    def cells(entry: Entry) -> list[object]:
        row = _record(entry, report.model)
        row |= {"confirmed": "yes" if entry.confirmed else "no", "time": entry.capture.time[:19]}
        row |= {
            n: f"'{row[n]}" for n in _TYPED_BY_PEOPLE if _NOT_LEFT_ALONE.fullmatch(row[n] or "")
        }
        if entry.capture.latitude is not None:  # a float would be rounded to ten metres
            row |= {name: Decimal(f"{row[name]:.7f}") for name in ("latitude", "longitude")}
        return list(row.values())

    save_table([COLUMNS, *map(cells, report.entries)], path, excel=True)


def geojson(report: Report) -> bytes:
    """An entry without a position is a feature without a geometry, as RFC 7946 has it."""
    features = []
    for entry in report.entries:
        point = {"type": "Point", "coordinates": [entry.capture.longitude, entry.capture.latitude]}
        features.append(
            {
                "type": "Feature",
                "geometry": None if entry.capture.latitude is None else point,
                "properties": _record(entry, report.model),
            }
        )
    return json.dumps({"type": "FeatureCollection", "features": features}, indent=1).encode()
