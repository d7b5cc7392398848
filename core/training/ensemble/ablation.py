"""Reading the report of the ensemble's ablations. It may be under way."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...arrays import Ints
from ...errors import GridlensError
from ...evaluation.episodes import supports_shots
from ..contract import Settings
from ..display import Column, Lines, Panel, Reading, Rows, Span

BACKBONES, SHOTS, BLOCK, HIDDEN_LAYERS = "backbones", "shots", "block", "hidden"
_TITLES = {
    BACKBONES: "Backbones",
    SHOTS: "Accuracy against K",
    BLOCK: "Block size",
    HIDDEN_LAYERS: "Hidden layers",
}


def usual_shots(labels: Ints, groups: Ints) -> int:
    """Five, or as many as leave two queries a class where labels are few."""
    if not supports_shots(labels, groups, 1):
        raise GridlensError("The ablations need two classes with two different examples each.")
    return next((shots for shots in (5, 3, 2) if supports_shots(labels, groups, shots + 1)), 1)


class Ablation:
    def __init__(self, settings: Settings, report: Settings) -> None:
        self._variants: list[dict[str, Any]] = report.get("variants", [])
        self._episodes, self._report = settings["episodes"], report

    @property
    def basis(self) -> str:
        if not self._variants:
            return "This fills in as the variants finish."
        shape = f"{self._report['ways']}-way {self._report['shots']}-shot"
        return f"On the same {self._episodes} episodes, {shape}, with 95% intervals."

    @property
    def panels(self) -> list[Panel]:
        shots = self._of(SHOTS)
        readings = [Reading(int(each["name"]), *each["score"]) for each in shots if each["score"]]
        steps = [int(each["name"]) for each in shots]
        lines = Lines({"Ensemble": readings}, "K, examples a class", "Accuracy, %", steps=steps)
        return [
            Panel(title, f"{self._episodes} episodes at each K, with a 95% band.", lines)
            if part == SHOTS
            else Panel(title, self.basis, self.rows(part))
            for part, title in _TITLES.items()
        ]

    def rows(self, part: str) -> Rows:
        found = self._of(part)
        spans = [each["score"] and Span.in_percent(*each["score"]) for each in found]
        own = [number for number, each in enumerate(found) if each["own"]]
        heading = "K" if part == SHOTS else _TITLES[part]
        return Rows(heading, [each["name"] for each in found], [Column("Accuracy, %", spans)], own)

    @property
    def parts(self) -> list[Rows]:
        return [self.rows(part) for part in _TITLES]

    def best(self) -> Iterator[tuple[str, str, str]]:
        """The leader of each part, and whether it beats the user's settings by more than noise."""
        own: Any = next((each["score"] for each in self._variants if each["own"]), None)
        for part in (BACKBONES, BLOCK, HIDDEN_LAYERS) if own else ():
            top = max(
                (e for e in self._of(part) if e["score"]), key=lambda e: (e["score"][0], e["own"])
            )
            lead, noise = top["score"][0] - own[0], np.hypot(top["score"][1], own[1])
            text = f"+{100 * lead:.1f}{', within noise' if lead <= noise else ''}"
            yield _TITLES[part], top["name"], "yours" if top["own"] else text

    def table(self) -> Iterator[tuple[object, ...]]:
        yield "part", "variant", "own", "accuracy", "interval"
        for each in self._variants:
            if each["score"]:
                yield each["part"], each["name"], each["own"], *each["score"]

    def to_dict(self) -> dict[str, Any]:
        header, *rows = self.table()
        shape = {name: self._report[name] for name in ("ways", "shots")}
        variants = [dict(zip(header, row, strict=True)) for row in rows]
        return {**shape, "episodes": self._episodes, "variants": variants}

    def _of(self, part: str) -> list[dict[str, Any]]:
        return [each for each in self._variants if each["part"] == part]
