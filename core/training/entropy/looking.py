"""A closer look: the layers of some photos, and one photo's maps."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats, Ints, Pixels
from ...classifying import analyse_items, picture_or_copy
from ...errors import GridlensError
from ...features.backbones import Network
from ...features.composite import CompositeRuntime
from ...features.device import runtime_for
from ...features.entropy import grey_levels, kept_count, map_statistics, top_maps
from ...features.layered import Profiler
from ...features.runtime import network_input
from ...imaging.item import Item
from ...jobs.progress import SILENT, Progress
from ...project.store import Project
from .profile import Profile

MOST_PHOTOS = 24
_SHOWN_SIDE = 112


class RankedMaps(NamedTuple):
    """Most important first. The first `kept` are this photo's top Q."""

    channels: Ints
    importance: Floats
    pictures: Pixels
    kept: int


def profile_of(
    path: Path, network: Network, hashes: list[str], progress: Progress
) -> dict[str, Any]:
    some = sorted(set(hashes))[:MOST_PHOTOS]
    with Project(path, edit=False) as project:
        items = project.snapshot().items.with_hashes(some)
        store, _ = analyse_items(project, items, profiler(network), progress)
    found, rows = store.load(some)
    if not found:
        raise GridlensError("There is no readable photo to chart. Relink it, or choose another.")
    return Profile(network, rows).to_dict()


def ranked_maps(
    path: Path, network: Network, item: Item, layer: int, keep: float, progress: Progress
) -> RankedMaps:
    progress.update("Ranking the maps")
    runtime_for(profiler(network), progress)
    maps = _layers(path, network, item)[layer]
    importance, step = map_statistics(maps).importance, -(-maps.shape[1] // _SHOWN_SIDE)
    order = top_maps(importance, 1)
    pictures = grey_levels(maps.reshape(len(maps), -1)).reshape(maps.shape)[order, ::step, ::step]
    return RankedMaps(order, importance[order], pictures.copy(), kept_count(len(maps), keep))


@lru_cache(1)  # people click through the layers of one photo
def _layers(path: Path, network: Network, item: Item) -> list[Floats]:
    with Project(path, edit=False) as project:
        image = picture_or_copy(project, item)
    runtime = runtime_for(profiler(network), SILENT)
    assert isinstance(runtime, CompositeRuntime)
    return [each[0] for each in runtime.outputs(np.stack([network_input(image, network.side)]))]


def profiler(network: Network) -> Profiler:
    return Profiler(replace(network, exact=True))
