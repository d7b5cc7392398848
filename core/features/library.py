"""Finding a timm network by its name, and writing one down."""

import json
from dataclasses import asdict
from typing import Any

from ..jobs.progress import Progress
from . import cache
from .backbones import READING_VERSION, Layer, Network, Pretrained


def network_named(name: str, layered: bool, progress: Progress) -> Network:
    """Only its first use needs torch and the weights."""
    kind = f"{'layered' if layered else 'pooled'}-network-{READING_VERSION}"
    if known := cache.fetch(kind, [name]):
        return network_from(json.loads(known[name]))
    progress.update("Opening the networks")
    from .timm_models import describe

    network = describe(name, layered, progress)
    cache.store([(kind, name, json.dumps(asdict(network)).encode())])
    return network


def network_from(facts: dict[str, Any]) -> Network:
    """The inverse of `asdict`."""
    layers = tuple(Layer(*each) for each in facts["layers"])
    return Network(Pretrained(**facts["weights"]), layers, facts["layered"], facts["exact"])
