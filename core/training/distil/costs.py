"""What a network costs to carry and to run."""

import time
from typing import Any

import numpy as np

from ...features.backbones import DINOV2_SMALL, AnyBackbone, OnnxBackbone
from ...features.cpu import cpu_runtime
from ...features.runtime import prepared_paths
from ...jobs.progress import SILENT, Progress

_TIMINGS = 15


def backbone_facts(backbone: OnnxBackbone) -> dict[str, Any]:
    return _facts(backbone, len(backbone.graph), SILENT)


def instant_facts(progress: Progress) -> dict[str, Any]:
    precision = cpu_runtime(DINOV2_SMALL, progress).device.precision
    return _facts(DINOV2_SMALL, prepared_paths(DINOV2_SMALL)[precision].stat().st_size, progress)


def _facts(backbone: AnyBackbone, size: int, progress: Progress) -> dict[str, Any]:
    """The network alone, on one CPU core, as a drone would run it."""
    runtime, timings = cpu_runtime(backbone, progress), []
    pixels = np.random.default_rng(0).integers(0, 256, (1, *[backbone.side] * 2, 3), np.uint8)
    for _ in range(_TIMINGS):
        began = time.perf_counter()
        runtime.embed(pixels)
        timings.append(time.perf_counter() - began)
    # The quickest, since the others also timed whatever else the computer was doing.
    return {"title": backbone.title, "megabytes": size / 1e6, "milliseconds": 1000 * min(timings)}
