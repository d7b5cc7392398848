"""The data card: one web page with a set's counts, its sources and a contact sheet."""

import base64
import io
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from PIL import Image, ImageOps

from ..classifying import reduced_copies
from ..imaging.decode import decode
from ..jobs.progress import Progress
from ..project import captures
from ..project.store import Project
from ..reporting.documents import web_page
from .splitting import Division

_SHOWN, _TILE, _GAP = 8, 88, 4
_LISTED_SOURCES = 30


class Entry(NamedTuple):
    """A line of the manifest and, last, the item's row in the snapshot."""

    path: str
    label: str
    split: str
    sha256: str
    width: int
    height: int
    group: int
    source: str
    row: int


def data_card(
    project: Project,
    division: Division,
    entries: Sequence[Entry],
    version: str,
    terms: Mapping[str, object],
    progress: Progress,
) -> bytes:
    snapshot, known = division.snapshot, captures.stored(project)
    members: dict[str, dict[int, str]] = {}
    for each in sorted(entries, key=lambda each: each.sha256):  # a fair draw
        members.setdefault(each.label, {}).setdefault(each.group, snapshot.items[each.row].hash)
    classes: list[dict[str, Any]] = []
    for shown, counts in zip(snapshot.classes, division.counts.tolist(), strict=True):
        progress.update("Making the contact sheet", len(classes), len(snapshot.classes))
        hashes = list(members.get(shown.name, {}).values())[:_SHOWN]
        strip = _strip(list(reduced_copies(project, hashes).values()))
        classes.append({**shown._asdict(), "counts": counts[1:], "strip": strip})
    photos = [snapshot.items[each.row].photo for each in entries]
    cameras = Counter(known[p.hash].camera if p.hash in known else "" for p in photos)
    sizes = sorted((each.width * each.height, each.width, each.height) for each in entries)
    return web_page(
        "card.html",
        title=project.path.stem.encode(errors="replace").decode(),
        made=date.today().isoformat(),
        version=version,
        rule=division.rule,
        totals=division.counts.sum(axis=0)[1:].tolist(),
        groups=len({each.group for each in entries}),
        sizes=[f"{w} × {h}" for _, w, h in (sizes[0], sizes[len(sizes) // 2], sizes[-1])],
        classes=sorted(classes, key=lambda each: each["name"].casefold()),
        sources={"Folder": _top(Counter(e.source for e in entries)), "Camera": _top(cameras)},
        **terms,
    )


def _top(counts: Counter[str]) -> list[tuple[str, int]]:
    top = [(name or "Not stated", n) for name, n in counts.most_common(_LISTED_SOURCES)]
    rest = counts.total() - sum(n for _, n in top)
    return [*top, ("Others", rest)] if rest else top


def _strip(jpegs: list[bytes]) -> str:
    if not jpegs:
        return ""
    strip = Image.new("RGB", (len(jpegs) * (_TILE + _GAP) - _GAP, _TILE), "#808894")
    for number, jpeg in enumerate(jpegs):
        tile = ImageOps.pad(decode(jpeg, _TILE).image, (_TILE, _TILE), color="#20252e")
        strip.paste(tile, (number * (_TILE + _GAP), 0))
    strip.save(out := io.BytesIO(), "JPEG", quality=85)
    return base64.b64encode(out.getvalue()).decode()
