"""A whole run of the ensemble head, from the examples to the report. This loads torch."""

import time
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...arrays import Floats, Ints, in_turns, unit_length
from ...engines.voters import ConvolutionalVoter
from ...errors import Cancelled
from ...evaluation.similarity_map import lay_out
from ...features.library import network_named
from ...features.pipeline import FeatureStore
from ...features.pooled import Pooled
from ...jobs.progress import Progress
from .. import voting
from ..contract import Contender, Outcome, Task
from ..examples import Material
from ..hardware import Hardware, with_hardware
from ..loop import History
from ..pace import remember_pace
from .head import train_head
from .recipe import Recipe, check_block

_FOLDS = 3
_MAPPED_EXAMPLES, _LEAST_MAPPED = 300, 100


class Bench:
    """The examples' features, and heads trained on any of them."""

    def __init__(self, material: Material, recipe: Recipe, progress: Progress) -> None:
        self.material, self.recipe, self.progress = material, recipe, progress
        networks = {network_named(each, False, progress): None for each in recipe.backbones}
        self.backbone = Pooled(tuple(networks))
        check_block(recipe.block, self.backbone.feature_count)
        self.features = self.features_of(material.hashes)

    def features_of(self, hashes: list[str]) -> Floats:
        return _loaded(self.material.analyse(self.backbone, hashes, self.progress), hashes)

    def fitter(self, recipe: Recipe, hardware: Hardware, features: Floats) -> voting.Fit:
        def fit(rows: Ints, labels: Ints, progress: Progress) -> voting.Ballot:
            voter = train_head(features, rows, labels, recipe, hardware, progress)[0].voter()
            return lambda asked: voter.votes(features[asked])

        return fit

    def columns(self) -> list[Ints]:
        """Those of each backbone."""
        ends = np.cumsum([each.width for each in self.backbone.segments])
        return np.split(np.arange(ends[-1]), ends[:-1])


def train(task: Task, material: Material, progress: Progress) -> Outcome:
    bench = Bench(material, Recipe(**task.settings), progress)
    return with_hardware(lambda hardware: _train(bench, hardware, task), progress)


def contender(task: Task, material: Material, progress: Progress) -> Contender:
    bench = Bench(material, Recipe(**task.settings), progress)

    def ready(hardware: Hardware) -> Contender:
        costs = _train(bench, hardware, task).report["model"]
        return _election(bench, bench.recipe, hardware).contender(costs, progress)

    return with_hardware(ready, progress)


def _train(bench: Bench, hardware: Hardware, task: Task) -> Outcome:
    material, recipe, progress, features = (
        bench.material,
        bench.recipe,
        bench.progress,
        bench.features,
    )
    rows, pacing = np.arange(len(features)), recipe.pacing(len(features))
    report: dict[str, Any] = {"device": hardware.title, "pacing": pacing._asdict()}

    def show(history: History) -> None:
        if task.recorded:
            report["curves"] = {"losses": history.losses}
            progress.deliver(report)

    # A resumed run starts afresh if the labels have changed meanwhile.
    version = f"{material.snapshot.label_version} {len(rows)}"
    checkpoint = task.folder / f"head {version}.safetensors"
    began = time.monotonic()
    head, history = train_head(
        features, rows, material.labels, recipe, hardware, progress, show, checkpoint, task.crashes
    )
    if not history.seen:
        raise Cancelled("Stopped before there was a head to keep.")
    remember_pace("ensemble head", history.seen, time.monotonic() - began)
    if history.stopped:  # the folds must stop as early, or they would calibrate another model
        recipe = replace(recipe, steps=-(-history.seen // pacing.batch), rate=pacing.rate)
        report["amounts"] = {"steps": recipe.steps, "rate": recipe.rate}
    voter = head.voter()
    space, scores = _election(bench, recipe, hardware).conclude(
        material, voter, lambda asked: voter.votes(features[asked]), progress
    )
    report |= {"scores": scores, "parameters": sum(each.numel() for each in head.parameters())}
    if task.recorded:
        report["maps"] = _maps(bench, voter)
    facts = {"networks": [asdict(each) for each in bench.backbone.networks], "block": recipe.block}
    arrays = {
        f"{name} {n}": array
        for name in ("weights", "offsets")
        for n, array in enumerate(getattr(voter, name))
    }
    outcome = voting.outcome(material, bench.backbone, space, (facts, arrays), report, progress)
    return outcome._replace(stopped=history.stopped)


def _election(bench: Bench, recipe: Recipe, hardware: Hardware) -> voting.Election:
    fit = bench.fitter(recipe, hardware, bench.features)
    return voting.Election(fit, bench.features, bench.material.groups, _FOLDS)


def _maps(bench: Bench, voter: ConvolutionalVoter) -> dict[str, Any]:
    """t-SNE of the examples and, where they are few, of photos that the head has not seen."""
    material, progress = bench.material, bench.progress
    rows = np.sort(in_turns(material.labels)[:_MAPPED_EXAMPLES])
    others = material.sample(max(_LEAST_MAPPED - len(rows), 0), progress, unlabelled=True)
    features = np.vstack([bench.features[rows], bench.features_of(others)])
    items = material.snapshot.items
    ids = dict(zip(items.hashes, items.ids.tolist(), strict=True))
    views = {
        n.title: features[:, c]
        for n, c in zip(bench.backbone.networks, bench.columns(), strict=True)
    }
    views = {"Trained head": voter.last_hidden(features), **views}
    positions = {}
    for done, (title, values) in enumerate(views.items()):
        progress.update("Drawing the maps", done, len(views))
        places = lay_out(unit_length(values - values.mean(axis=0)))
        positions[title] = places.astype(float).round(3).tolist()
    return {
        "ids": material.ids[rows].tolist() + [ids[each] for each in others],
        "positions": positions,
    }


def _loaded(store: FeatureStore, hashes: list[str]) -> Floats:
    parts = [store.load_segment(number, hashes) for number in range(len(store.segments))]
    return np.hstack(parts, dtype=np.float32)
