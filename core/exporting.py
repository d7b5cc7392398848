"""Exporting a project's model, and checking the file against the app before it is written."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .arrays import Bools, Floats, Ints
from .chosen import Chosen
from .classifying import analyse_items, current_model, reduced_copies, with_two_classes
from .engines.contract import Model, Scores
from .errors import GridlensError, PhotoError, counted
from .exchange.model_reading import SUFFIX, ExportedModel
from .exchange.targets import check_target
from .features.backbones import Composite, OnnxBackbone
from .features.device import runtime_for
from .features.pipeline import LEAST_SIDE, FeatureStore
from .features.runtime import network_input, prepared_paths
from .folders import save_bytes
from .imaging.item import Item, picture
from .jobs.progress import Progress, map_ahead
from .predictions import CONFIDENT_FROM, Status, statuses
from .project.store import Project

CHECKED_PHOTOS = 500
LEAST_AGREEMENT = 0.995
_LEVEL = 0.95  # of the best chance: two classes this close may come in either order
_ROUNDING = 0.03


class Export(NamedTuple):
    """Of `checked` photos, `agreeing` got the same class from the file as from the app."""

    path: Path
    megabytes: float
    checked: int
    agreeing: int

    def summary(self) -> str:
        return (
            f"Wrote {self.path} ({self.megabytes:.1f} MB). It gives the same class as Gridlens on "
            f"{self.agreeing:,} of {counted(self.checked, 'photo')}."
        )


def export_model(project: Project, chosen: Chosen, path: Path, progress: Progress) -> Export:
    from .exchange.model_writing import model_file

    check_target(path, SUFFIX)
    snapshot = project.snapshot() if chosen.head else with_two_classes(project.snapshot())
    items = {each.hash: each for each in snapshot.items.entries}
    sample = [items[each] for each in sorted(items)[:CHECKED_PHOTOS]]
    wanted = sample if chosen.head else snapshot.items.entries
    store, _ = analyse_items(project, wanted, chosen.engine.backbone, progress)
    model = current_model(project, snapshot, chosen, store, progress)
    progress.update("Writing the model")
    exported = ExportedModel(model_file(model, _network(store, progress), chosen.seen), path)
    ours, labels, words = _both_verdicts(project, sample, model, store, exported, progress)
    same = ours.chances.argmax(axis=1) == labels
    if (right := _within_rounding(ours, labels, words)).mean() < LEAST_AGREEMENT:
        raise GridlensError(
            f"The exported model disagreed with Gridlens on {(~right).sum():,} of "
            f"{counted(len(same), 'photo')}, so it was not written. Clear the cache and try again."
        )
    save_bytes(exported.data, path)
    return Export(path, len(exported.data) / 1e6, len(same), int(same.sum()))


def _network(store: FeatureStore, progress: Progress) -> bytes:
    """The graph that made these features or, for a GPU's, the full-precision one."""
    backbone = store.backbone
    if isinstance(backbone, OnnxBackbone):
        return backbone.graph
    if isinstance(backbone, Composite):
        from .exchange.joining import joined_graph
        from .features.cpu import prepared_graph

        sources = (
            (replace(n, exact=True) if "fp16" in store.precision else n, layers)
            for n, layers in backbone.sources
        )
        return joined_graph(backbone, [prepared_graph(*each, progress) for each in sources])
    prepared = prepared_paths(backbone).get(store.precision)
    if prepared and prepared.exists():
        return prepared.read_bytes()
    from .features.network import FeatureNetwork
    from .features.quantise import network_graph
    from .features.weights import load_weights

    return network_graph(FeatureNetwork(backbone, load_weights(backbone, progress)), backbone.side)


def _within_rounding(ours: Scores, labels: Ints, words: list[str]) -> Bools:
    """The photos whose class and status from the file are the app's, or lie on its threshold."""
    best = ours.chances.max(axis=1)
    level = ours.chances[np.arange(len(best)), labels] >= _LEVEL * best
    borderline = np.minimum(np.abs(best - CONFIDENT_FROM), np.abs(ours.familiarity)) < _ROUNDING
    alike = statuses(ours) == [Status[word.upper()] for word in words]
    right: Bools = level & (alike | borderline)
    return right


def _both_verdicts(
    project: Project,
    items: list[Item],
    model: Model,
    store: FeatureStore,
    exported: ExportedModel,
    progress: Progress,
) -> tuple[Scores, Ints, list[str]]:
    """The app's scores, and the file's classes and statuses. A copy stands in for a lost photo."""
    hashes = [each.hash for each in items]
    copies, runtime = reduced_copies(project, hashes), runtime_for(store.backbone, progress)
    cached = dict(zip(*store.load(sorted(store.originals(hashes))), strict=True))

    def compare(item: Item) -> tuple[Floats, int, str] | None:
        if item.hash in cached:
            with suppress(PhotoError):
                pixels = network_input(picture(item, LEAST_SIDE), exported.side)
                return cached[item.hash], *exported.run(pixels)[:2]
        if item.hash not in copies:
            return None
        pixels = exported.pixels(copies[item.hash])
        return runtime.embed(np.stack([pixels]))[0], *exported.run(pixels)[:2]

    pairs = []
    for done, pair in enumerate(map_ahead(compare, items)):
        progress.update("Checking the exported model", done, len(items))
        if pair:
            pairs.append(pair)
    if not pairs:
        raise GridlensError("An export is checked on the project's photos. Add or relink some.")
    features, labels, words = zip(*pairs, strict=True)
    return model.score(np.stack(features)), np.array(labels), list(words)
