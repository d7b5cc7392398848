"""What a model costs to carry and to run."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Floats
from ..features.backbones import AnyBackbone, Backbone, OnnxBackbone
from ..features.device import loaded_runtime
from ..jobs.progress import SILENT, Progress

_LEAST_TIMINGS, _SECONDS = 3, 0.3


def costs(
    backbone: AnyBackbone,
    progress: Progress = SILENT,
    head: Callable[[Floats], object] = lambda _: None,
    head_bytes: int = 0,
) -> dict[str, Any]:
    """On one CPU core, as a drone would run it, without decoding the photo."""
    from threadpoolctl import threadpool_limits

    from ..features.cpu import cpu_runtime

    runtime, timings = loaded_runtime(backbone), list[float]()
    if runtime is None or runtime.device.name != "CPU":
        runtime = cpu_runtime(backbone, progress)
    pixels = np.random.default_rng(0).integers(0, 256, (1, *[backbone.side] * 2, 3), np.uint8)
    with threadpool_limits(1, "blas"):
        while len(timings) < _LEAST_TIMINGS or sum(timings) < _SECONDS:
            began = time.perf_counter()
            head(runtime.embed(pixels))
            timings.append(time.perf_counter() - began)
    return {
        "title": backbone.title,
        "megabytes": (_network_bytes(backbone, progress) + head_bytes) / 1e6,
        # The quickest, since the others also timed whatever else the computer was doing.
        "milliseconds": 1000 * min(timings),
    }


def _network_bytes(backbone: AnyBackbone, progress: Progress) -> int:
    from ..features.cpu import prepared_file, prepared_graph

    if isinstance(backbone, OnnxBackbone):
        return len(backbone.graph)
    if isinstance(backbone, Backbone):
        return prepared_file(backbone, progress).stat().st_size
    return sum(len(prepared_graph(*source, progress)) for source in backbone.sources)
