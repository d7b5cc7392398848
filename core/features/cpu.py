"""The CPU runtime: ONNX Runtime, one photo per core, in int8 where that proves faithful."""

import gc
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from blake3 import blake3

from ..arrays import Floats, Pixels
from ..errors import GridlensError
from ..folders import save_bytes
from ..jobs.memory import release_memory
from ..jobs.progress import Progress
from .backbones import AnyBackbone, Backbone, Composite, Network, OnnxBackbone
from .composite import CompositeRuntime, Runner, output_name
from .runtime import Device, Runtime, prepared_paths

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


def cpu_runtime(backbone: AnyBackbone, progress: Progress) -> Runtime:
    """It imports no torch if this computer has prepared the networks before."""
    if isinstance(backbone, OnnxBackbone):
        return CpuRuntime(backbone, backbone.graph, "fp32")
    if isinstance(backbone, Backbone):
        return _prepared(backbone, partial(CpuRuntime, backbone), progress)
    return _composite_runtime(backbone, progress)


def prepared_file(network: Backbone | Network, progress: Progress) -> Path:
    return _prepared(network, lambda path, _: path, progress)


def prepared_graph(network: Network, layers: list[int], progress: Progress) -> bytes:
    graph = prepared_file(network, progress).read_bytes()
    return graph if len(layers) == len(network.layers) else _graph_up_to(graph, layers)


def _graph_up_to(graph: bytes, layers: list[int]) -> bytes:
    """Without the work for other layers, which ONNX Runtime would do regardless."""
    import onnx

    extractor = onnx.utils.Extractor(onnx.load_from_string(graph))
    cut = extractor.extract_model(["pixels"], [output_name(each) for each in layers])
    return bytes(cut.SerializeToString())


def _composite_runtime(backbone: Composite, progress: Progress) -> CompositeRuntime:
    def runner(network: Network, layers: list[int], path: Path, kind: str) -> tuple[Runner, str]:
        whole = len(layers) == len(network.layers)
        session = open_graph(path if whole else _graph_up_to(path.read_bytes(), layers))
        names = [output_name(each) for each in layers]
        return lambda pixels: session.run(names, {"pixels": pixels}), kind

    opened = [_prepared(n, partial(runner, n, layers), progress) for n, layers in backbone.sources]
    runners, precisions = zip(*opened, strict=True)
    return CompositeRuntime(backbone, Device("CPU", "+".join(precisions)), runners)


def _prepared[Opened](
    network: Backbone | Network, open_it: Callable[[Path, str], Opened], progress: Progress
) -> Opened:
    paths = prepared_paths(network)
    for precision, path in paths.items():
        if path.exists():
            with suppress(Exception):  # ONNX Runtime's errors share no base class
                if _is_as_first_seen(path):
                    return open_it(path, precision)
            path.unlink(missing_ok=True)  # damaged; it is made again
        _digest_path(path).unlink(missing_ok=True)
    from .weights import load_weights

    weights = load_weights(network if isinstance(network, Backbone) else network.weights, progress)
    progress.update(f"Tuning {network.title} to this computer (once)")
    from .quantise import prepare
    from .quantise_convolutions import prepare_network

    if isinstance(network, Backbone):
        precision = prepare(network, weights)
    else:
        precision = prepare_network(network, weights)
    del weights
    gc.collect()  # an ensemble prepares several in a row
    release_memory()
    _is_as_first_seen(paths[precision])
    return open_it(paths[precision], precision)


def _is_as_first_seen(path: Path) -> bool:
    """Damaged weights still load, and would give wrong features without a word."""
    digest, kept = blake3().update_mmap(path).digest(), _digest_path(path)
    if kept.exists():
        return kept.read_bytes() == digest
    with suppress(GridlensError):  # a full disk is no damage
        save_bytes(digest, kept)
    return True


def _digest_path(path: Path) -> Path:
    return path.with_suffix(".blake3")
