"""The CPU runtime: ONNX Runtime, one photo per core, in int8 where that proves faithful."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats, Pixels
from ..jobs.progress import Progress
from .backbones import AnyBackbone, Backbone, OnnxBackbone
from .runtime import Device, prepared_paths

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
import onnxruntime

onnxruntime.disable_telemetry_events()


def open_graph(graph: Path | bytes) -> Any:
    """An inference session on one core: cores each take a photo, from decoding to features."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class CpuRuntime:
    batch = 1  # dynamic int8 scales by the whole batch, which would tie a photo to its neighbours

    def __init__(self, backbone: AnyBackbone, graph: Path | bytes, precision: str) -> None:
        self.backbone, self.device = backbone, Device("CPU", precision)
        self._session = open_graph(graph)

    def embed(self, pixels: Pixels) -> Floats:
        rows = [self._session.run(None, {"pixels": photo[None]})[0] for photo in pixels]
        return np.concatenate(rows)


def prepared_runtime(backbone: Backbone) -> CpuRuntime | None:
    """The runtime, if this computer has prepared it before. This imports no torch."""
    for precision, path in prepared_paths(backbone).items():
        if path.exists():
            try:
                return CpuRuntime(backbone, path, precision)
            except Exception:  # ONNX Runtime's errors share no base class
                path.unlink(missing_ok=True)  # damaged; it is made again
    return None


def cpu_runtime(backbone: AnyBackbone, progress: Progress) -> CpuRuntime:
    if isinstance(backbone, OnnxBackbone):
        return CpuRuntime(backbone, backbone.graph, "fp32")
    if runtime := prepared_runtime(backbone):
        return runtime
    from .weights import load_weights

    weights = load_weights(backbone, progress)
    progress.update(f"Tuning {backbone.title} to this computer (once)")
    from .quantise import prepare

    precision = prepare(backbone, weights)
    return CpuRuntime(backbone, prepared_paths(backbone)[precision], precision)
