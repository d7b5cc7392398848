"""Reading a report's layers: their entropy, their accuracy, and which were chosen."""

from typing import Any

import numpy as np

from ...errors import counted
from ...evaluation.confusion import wilson_interval
from ...features.library import network_from
from ..contract import Settings
from ..display import Column, Rows, Span
from .profile import MEASURES
from .recipe import CROSS_VALIDATION, HAND

_COLUMNS = (("Layer entropy, bits", ",.0f"), ("Relative entropy", ".2f"), ("Score L", ".2f"))


class LayerChart:
    """`profile` replaces the project's with that of a class or a photo."""

    def __init__(self, report: Settings, profile: Settings | None = None) -> None:
        self.network, self._report = network_from(report["network"]), report
        self.names = [layer.name for layer in self.network.layers]
        self.profile: Settings = profile or report["profile"]
        self.chosen: list[int] = report.get("chosen", [])
        self._items: int = report.get("accuracy", {}).get("items", 0)
        self._accuracies: list[float] = report["accuracy"]["values"] if self._items else []

    @property
    def awaited(self) -> Settings:
        """Stands in for a profile that is still being measured."""
        return {"photos": 0, "flat": 0}

    @property
    def rows(self) -> Rows:
        nothing = [None] * len(self.names)
        columns = [
            Column(title, [Span(*each) for each in self.profile.get(name, ())] or nothing, style)
            for name, (title, style) in zip(MEASURES, _COLUMNS, strict=True)
        ]
        bounds = ((value, *wilson_interval(value, self._items)) for value in self._accuracies)
        spans = [Span(100 * low, 100 * value, 100 * high) for value, low, high in bounds]
        return Rows(
            "Layer",
            self.names,
            [*columns, Column("Accuracy, %", spans or nothing, ".0f")],
            self.chosen,
        )

    @property
    def caption(self) -> str:
        photos, flat = self.profile["photos"], self.profile["flat"]
        parts = [f"Entropy: median and quartiles of {counted(photos, 'photo')}."]
        if photos < 2:
            parts = ["Entropy: this photo's." if photos else "Measuring the entropy…"]
        if flat:
            parts.append(f"A blank photo has no relative entropy; {flat:,} left out.")
        if self._items:
            parts.append(
                f"Accuracy: balanced, cross-validated on {counted(self._items, 'example')} of "
                "all classes, with its 95% interval."
            )
        else:
            parts.append("Accuracy needs two classes, and two examples in one of them.")
        return " ".join(parts)

    @property
    def verdict(self) -> str:
        if not self.chosen:
            return ""
        ways = {HAND: "hand", CROSS_VALIDATION: "cross-validation" if self._items else ""}
        way = ways.get(self._report["choose"]) or "the smallest L"
        text = f"Chosen by {way}: {', '.join(self.names[each] for each in self.chosen)}."
        if not self._items:
            return text
        scores, ruled = (
            self._accuracies,
            int(np.array(self._report["profile"]["score"])[:, 1].argmin()),
        )
        if scores[best := int(np.argmax(scores))] == scores[ruled]:
            return f"{text} The smallest L, {self.names[ruled]}, also measures best."
        noise = scores[best] <= wilson_interval(scores[ruled], self._items)[1]
        return (
            f"{text} {self.names[best]} measures {scores[best]:.0%}, against {scores[ruled]:.0%} "
            f"for the smallest L, {self.names[ruled]}{', which is within noise' if noise else ''}."
        )

    def to_dict(self) -> dict[str, Any]:
        columns = dict(zip((*MEASURES, "accuracy"), self.rows.columns, strict=True))

        def plain(name: str, span: Span | None) -> dict[str, float] | None:
            unit = 100 if name == "accuracy" else 1
            return {key: value / unit for key, value in span._asdict().items()} if span else None

        return {
            "backbone": self.network.weights.timm_name,
            "photos": self.profile["photos"],
            "items": self._items,
            "verdict": self.verdict,
            "layers": [
                {"name": layer.name, "maps": layer.channels, "chosen": n in self.chosen}
                | {name: plain(name, column.spans[n]) for name, column in columns.items()}
                for n, layer in enumerate(self.network.layers)
            ],
        }
