"""What a report says, whatever its form."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from ..assist.review import Concern, Review
from ..errors import counted
from ..fitting import Judged
from ..imaging.capture import Capture
from ..imaging.item import Item
from ..imaging.photo import REPLACED
from ..predictions import Status
from ..project.captures import Captures
from ..project.snapshot import SEVERITIES

UNKNOWN, POSSIBLE = "Unknown", "Possible defect"
SECTIONS = ("Findings", UNKNOWN, "Healthy, with a note", "Other items")
SCOPES = {
    "findings": "Findings and unknown items",
    "confirmed": "Confirmed findings only",
    "all": "Every item, healthy ones too",
}


class Entry(NamedTuple):
    """`name` is None for an unknown item. `problem` says what is wrong with its file."""

    number: int
    item: Item
    name: str | None
    severity: int
    status: Status
    confidence: float | None
    defect_chance: float | None
    note: str
    asset: str
    capture: Capture
    section: str
    problem: str

    @property
    def confirmed(self) -> bool:
        return self.status is Status.CONFIRMED

    @property
    def is_only_possible(self) -> bool:
        """Its best class is healthy, yet the defects together are likelier."""
        return self.section == SECTIONS[0] and not self.severity


class Tally(NamedTuple):
    name: str
    severity: str
    confirmed: int
    predicted: int


@dataclass(frozen=True, eq=False)
class Report:
    project: Path
    model: str
    made: str
    entries: list[Entry]
    figures: dict[str, int]
    facts: dict[str, str]
    tallies: list[Tally]
    caveats: list[str]

    @classmethod
    def of(
        cls, project: Path, judged: Judged, captures: Captures, model: str, scope: str
    ) -> Report:
        review, snapshot = Review(judged), judged.snapshot
        confirmed, finding = judged.status == Status.CONFIRMED, review.is_finding
        unknown = np.isin(review.concerns, (Concern.UNKNOWN, Concern.PENDING))
        sections = np.select([finding, unknown, review.is_remarked], [0, 1, 2], 3)
        # With no class marked as a defect, to leave any item out would be a guess.
        listed = (sections < 3) | (scope == "all" or not snapshot.is_defect.any())
        listed &= confirmed | review.is_remarked | (scope != "confirmed")
        rows = review.worst_first(np.flatnonzero(listed))
        rows = rows[np.argsort(sections[rows], kind="stable")]
        figures = {
            "Confirmed findings": int((review.is_finding & confirmed).sum()),
            "Suspected findings": int((review.is_finding & ~confirmed).sum()),
            UNKNOWN: int((unknown & ~review.is_finding).sum()),
            "Items inspected": len(snapshot.items),
        }
        return cls(
            project,
            model,
            date.today().isoformat(),
            _entries(review, rows.tolist(), sections, captures),
            figures,
            _facts(judged, captures, model),
            _tallies(review),
            _caveats(review, scope),
        )


def _entries(review: Review, rows: list[int], sections: Ints, captures: Captures) -> list[Entry]:
    judged, entries = review.judged, []
    snapshot, names = judged.snapshot, [*judged.snapshot.class_names, None]
    problems = {photo: photo.problem() for photo in {snapshot.items.photos[row] for row in rows}}
    for number, row in enumerate(rows, start=1):
        item, status, remark = snapshot.items[row], Status(judged.status[row]), snapshot.remark(row)
        predicted = status in (Status.CONFIDENT, Status.UNSURE)
        entries.append(
            Entry(
                number,
                item,
                names[judged.shown_class[row]],
                int(review.severities[row]),
                status,
                float(judged.confidence[row]) if predicted else None,
                float(judged.verdicts.defect[row]) if predicted else None,
                remark.note,
                remark.asset,
                captures.get(item.photo.hash, Capture()),
                SECTIONS[sections[row]],
                problems[item.photo].replace(REPLACED, "another photo now has this path"),
            )
        )
    return entries


def _facts(judged: Judged, captures: Captures, model: str) -> dict[str, str]:
    frames, regions = judged.snapshot.frames, int(judged.snapshot.items.is_region.sum())
    known = [captures[each] for each in frames.hashes if each in captures]
    times = sorted(each.time[:16] for each in known if each.taken)
    facts = {
        "Photos": f"{len(frames):,}" + (f", with {counted(regions, 'region')}" if regions else ""),
        "Taken": " to ".join(dict.fromkeys(times[:1] + times[-1:])),
        "Cameras": ", ".join(sorted({each.camera for each in known} - {""})[:6]),
        "Model": model,
    }
    return {name: value for name, value in facts.items() if value}


def _tallies(review: Review) -> list[Tally]:
    judged, possible = review.judged, review.is_finding & (review.severities == 0)
    classes, shown = judged.snapshot.classes, judged.shown_class[~possible]
    totals = np.bincount(shown[shown >= 0], minlength=len(classes)).tolist()
    rows = zip(classes, judged.snapshot.counts.tolist(), totals, strict=True)
    tallies = [Tally(c.name, SEVERITIES[c.severity], n, total - n) for c, n, total in rows]
    tallies.insert(0, Tally(POSSIBLE, "", 0, int(possible.sum())))
    tallies.sort(key=lambda each: -SEVERITIES.index(each.severity))
    return [each for each in tallies if each.confirmed or each.predicted]


def _caveats(review: Review, scope: str) -> list[str]:
    judged, counts = review.judged, review.counts_among(review.queue)
    pending = int((judged.status == Status.PENDING).sum())
    wide = int(judged.snapshot.too_wide.sum())
    unseen = counts[Concern.UNSURE] + counts[Concern.HEALTHY]
    marked = judged.snapshot.is_defect.any()
    caveats = {
        "No class is marked as a defect, so items of every class are listed.": not marked,
        "Only what a person has labelled, rated or noted is listed.": scope == "confirmed",
        f"Taken as healthy, but not confirmed by a person: {counted(unseen, 'item')}, "
        f"{counts[Concern.UNSURE]:,} of them unsure.": marked and unseen,
        f"Without a prediction, and counted as unknown: {counted(pending, 'item')}.": pending,
        "Too wide a view to classify, with no region in it, and counted as unknown: "
        f"{counted(wide, 'photo')}.": wide,
    }
    return [text for text, holds in caveats.items() if holds]
