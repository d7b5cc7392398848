"""A whole run or study of the layer entropy engine, from the examples to the report."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...features.layered import Vlad
from ...jobs.progress import Progress
from .. import voting
from ..contract import Outcome
from ..examples import Material
from .codebooks import Vocabulary
from .recipe import CROSS_VALIDATION, SURVEYED, Recipe
from .survey import FOLDS, Encoded, Survey


class Chain:
    """Layers, VLAD and SVM, for any of the examples."""

    def __init__(self, material: Material, recipe: Recipe, progress: Progress) -> None:
        self.material, self.recipe, self.progress = material, recipe, progress
        self.vocabulary = Vocabulary(material, recipe, progress)
        self.rows = np.arange(len(material.labels))

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.material, self.vocabulary, self.recipe, self.progress)

    @cached_property
    def measured(self) -> tuple[Floats, int]:
        return self.survey.measure(self.rows, self.material.labels)

    @cached_property
    def unmeasured(self) -> list[int]:
        """The layers that are chosen without a look at any label."""
        return self.vocabulary.by_hand or sorted(
            self.vocabulary.ranking[: self.recipe.count].tolist()
        )

    @cached_property
    def chosen(self) -> list[int]:
        return self._layers(lambda: self.measured)

    @cached_property
    def encoded(self) -> Encoded:
        # A fold may prefer any layer, so then every example is encoded at all of them.
        every = list(range(len(self.vocabulary.network.layers)))
        wanted = every if self.recipe.choose == CROSS_VALIDATION else self.unmeasured
        backbone = self.vocabulary.backbone(wanted)
        return Encoded(self.material, self.rows, backbone, self.recipe, self.progress)

    def election(self, looking_at: list[int]) -> voting.Election:
        def fit(rows: Ints, labels: Ints, _: Progress) -> voting.Ballot:
            layers = self._layers(lambda: self.survey.measure(rows, labels))
            return self.encoded.fit(layers, rows, labels)[1]

        return voting.Election(fit, self.encoded.looks(looking_at), self.material.groups, FOLDS)

    def chart(self) -> dict[str, Any]:
        vocabulary, labels = self.vocabulary, self.material.labels
        report: dict[str, Any] = {
            "network": asdict(vocabulary.network),
            "profile": vocabulary.summary,
            "choose": self.recipe.choose,
            "keep": self.recipe.keep,
            "device": vocabulary.device,
            "examples": min(len(labels), SURVEYED),
        }
        self.progress.deliver(report)
        if len(self.material.classes) > 1:
            self.progress.update("Measuring each layer")
            accuracies, items = self.measured
            report["accuracy"] = {"items": items, "values": accuracies.tolist()}
        report["chosen"] = self.chosen
        self.progress.deliver(report)
        return report

    def train(self, report: dict[str, Any]) -> Outcome:
        material, progress = self.material, self.progress
        chosen, encoded = self.chosen, self.encoded
        progress.update("Fitting the SVM")
        coefficients, ballot = encoded.fit(chosen, self.rows, material.labels)
        voter, backbone = encoded.voter(chosen, coefficients), self.vocabulary.backbone(chosen)
        space, scores = self.election(chosen).conclude(material, voter, ballot, progress)
        own = _facts(backbone), _arrays(backbone) | vars(voter)
        return voting.outcome(material, backbone, space, own, report | {"scores": scores}, progress)

    def _layers(self, measure: Callable[[], tuple[Floats, int]]) -> list[int]:
        if self.recipe.choose == CROSS_VALIDATION:
            return self.survey.best(measure()[0], self.recipe.count)
        return self.unmeasured


def _facts(backbone: Vlad) -> dict[str, Any]:
    layers = [book.layer for book in backbone.books]
    return {"network": asdict(backbone.network), "layers": layers, "map_share": backbone.map_share}


def _arrays(backbone: Vlad) -> dict[str, Any]:
    return {
        f"{name} {book.layer}": getattr(book, name)
        for book in backbone.books
        for name in ("channels", "words")
    }
