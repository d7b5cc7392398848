"""A whole run or study of the layer entropy engine, from the examples to the report."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Ints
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

    def layers(self, rows: Ints, labels: Ints) -> list[int]:
        """Only these rows have a say."""
        if self.recipe.choose == CROSS_VALIDATION and len(rows):
            return self.survey.best(self.survey.measure(rows, labels)[0], self.recipe.count)
        by_rule: list[int] = self.vocabulary.ranking[: self.recipe.count].tolist()
        return self.vocabulary.by_hand or sorted(by_rule)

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
            accuracies, items = self.survey.measure(self.rows, labels)
            report["accuracy"] = {"items": items, "values": accuracies.tolist()}
        report["chosen"] = self.layers(self.rows, labels)
        self.progress.deliver(report)
        return report

    def train(self, report: dict[str, Any]) -> tuple[Outcome, voting.Election]:
        material, progress = self.material, self.progress
        chosen = self.layers(self.rows, material.labels)
        # A fold may prefer any layer, so then every example is encoded at all of them.
        every = self.recipe.choose == CROSS_VALIDATION
        wanted = list(range(len(self.vocabulary.network.layers))) if every else chosen
        encoded = Encoded(
            material, self.rows, self.vocabulary.backbone(wanted), self.recipe, progress
        )

        def fit(rows: Ints, labels: Ints, _: Progress) -> voting.Ballot:
            return encoded.fit(self.layers(rows, labels), rows, labels)[1]

        progress.update("Fitting the SVM")
        coefficients, ballot = encoded.fit(chosen, self.rows, material.labels)
        voter, backbone = encoded.voter(chosen, coefficients), self.vocabulary.backbone(chosen)
        election = voting.Election(fit, encoded.looks(chosen), FOLDS)
        space, scores = election.conclude(material, voter, ballot, progress)
        own = _facts(backbone), _arrays(backbone) | vars(voter)
        outcome = voting.outcome(
            material, backbone, space, own, report | {"scores": scores}, progress
        )
        unlabelled_choice = self.layers(self.rows[:0], material.labels[:0])
        return outcome, voting.Election(fit, encoded.looks(unlabelled_choice), FOLDS)


def _facts(backbone: Vlad) -> dict[str, Any]:
    layers = [book.layer for book in backbone.books]
    return {"network": asdict(backbone.network), "layers": layers, "map_share": backbone.map_share}


def _arrays(backbone: Vlad) -> dict[str, Any]:
    return {
        f"{name} {book.layer}": getattr(book, name)
        for book in backbone.books
        for name in ("channels", "words")
    }
