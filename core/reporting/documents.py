"""The report to read: one content, laid out as a PDF or as a web page."""

import base64
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gridlens import resources

from ..classifying import reduced_copies
from ..errors import writing
from ..imaging.item import Item, by_photo
from ..jobs.progress import Progress, map_ahead
from ..predictions import Status
from ..project.snapshot import SEVERITIES
from ..project.store import Project
from .findings import POSSIBLE, UNKNOWN, Entry, Report
from .pictures import Pictures, pictures_of


@dataclass(frozen=True, eq=False)
class Content:
    """`data` is plain values, which both templates show as text. It names `files` as pictures."""

    data: dict[str, Any]
    files: dict[str, bytes]

    @classmethod
    def of(cls, report: Report, progress: Progress) -> Content:
        pictures, files = _pictures(report, progress), dict[str, bytes]()
        sections: dict[str, list[dict[str, Any]]] = {}
        for entry in report.entries:
            card = _card(entry, report.model)
            for role, jpeg in pictures[entry.item]._asdict().items():
                card[role] = jpeg and f"{role}-{entry.number}.jpg"
                files |= {card[role]: jpeg} if jpeg else {}
            sections.setdefault(entry.section, []).append(card)
        data = {
            "title": report.project.stem,
            "made": report.made,
            "figures": [(name, f"{count:,}") for name, count in report.figures.items()],
            "facts": list(report.facts.items()),
            "tallies": [(n, s, f"{c:,}", f"{p:,}") for n, s, c, p in report.tallies],
            "caveats": report.caveats,
            "sections": list(sections.items()),
        }
        # A file's name need not be valid Unicode.
        return cls(json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace")), files)

    def html(self) -> bytes:
        inline = {name: base64.b64encode(jpeg).decode() for name, jpeg in self.files.items()}
        return web_page("report.html", **self.data, inline=inline)

    def pdf(self) -> bytes:
        import typst

        sources = {
            "report.typ": (resources.FOLDER / "report.typ").read_bytes(),
            "report.json": json.dumps(self.data).encode(),
        }
        with writing(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory() as folder:
            for name, data in (self.files | sources).items():
                Path(folder, name).write_bytes(data)
            return typst.compile(Path(folder, "report.typ"))


def web_page(template: str, **data: object) -> bytes:
    import jinja2

    loader = jinja2.FileSystemLoader(resources.FOLDER)
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    return pages.get_template(template).render(**data).encode()


def _pictures(report: Report, progress: Progress) -> dict[Item, Pictures]:
    groups = by_photo(each.item for each in report.entries)
    hashes = {digest for e in report.entries for digest in (e.item.hash, e.item.photo.hash)}
    with Project(report.project, edit=False) as project:
        copies = reduced_copies(project, list(hashes))
    found: dict[Item, Pictures] = {}
    results = map_ahead(lambda items: pictures_of(items, copies), groups)
    for done, (items, pictures) in enumerate(zip(groups, results, strict=True)):
        progress.update("Preparing pictures", done, len(groups))
        found.update(zip(items, pictures, strict=True))
    return found


def _card(entry: Entry, model: str) -> dict[str, Any]:
    capture, box = entry.capture, entry.item.box
    altitude = "" if capture.altitude is None else f", {capture.altitude:.0f} m"
    facts = {
        "Asset": entry.asset,
        "Place": capture.position + altitude if capture.position else "Not in the file",
        "Time": capture.time or "Not in the file",
        "Camera": capture.camera,
        "File": entry.item.photo.path + (f" ({entry.problem})" if entry.problem else ""),
        "Region": f"{box.width} × {box.height} pixels at {box.left}, {box.top}" if box else "",
        "Model": model,
    }
    return {
        "number": entry.number,
        "name": POSSIBLE if entry.is_only_possible else entry.name or UNKNOWN,
        "severity": SEVERITIES[entry.severity],
        "confirmed": entry.confirmed,
        "verdict": _verdict(entry),
        "note": entry.note,
        "facts": [(name, value) for name, value in facts.items() if value],
    }


def _verdict(entry: Entry) -> str:
    if entry.confirmed:
        return "Confirmed by a person"
    if entry.confidence is None or entry.defect_chance is None:
        why = "unlike every class" if entry.status is Status.UNKNOWN else "no prediction"
        return f"Not confirmed: {why}"
    chance, defect = (f"{min(each, 0.99):.0%}" for each in (entry.confidence, entry.defect_chance))
    if entry.is_only_possible:
        return f"Not confirmed: some defect at {defect}, or “{entry.name}” at {chance}"
    return f"Not confirmed: predicted at {chance}"
