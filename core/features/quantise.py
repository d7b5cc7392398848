"""Turns the torch network into the fastest ONNX file that is faithful on this CPU."""

import logging
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from ..arrays import Floats
from ..errors import writing
from ..folders import cache_folder, replacing
from .backbones import Backbone
from .cpu import CpuRuntime
from .network import FeatureNetwork
from .runtime import CPU_PRECISIONS, is_faithful, prepared_paths, probe_pixels


def prepare(backbone: Backbone, weights: dict[str, Floats]) -> str:
    """Write the prepared network and return its precision."""
    from onnxruntime.quantization import QuantType, quantize_dynamic  # after cpu has muted it

    network, probes = FeatureNetwork(backbone, weights), probe_pixels(backbone)
    exact = network(torch.from_numpy(probes)).numpy()
    with writing(cache_folder()), tempfile.TemporaryDirectory() as folder, _quietly():
        paths = {precision: Path(folder, f"{precision}.onnx") for precision in CPU_PRECISIONS}
        torch.onnx.export(
            network,
            (torch.from_numpy(probes[:1]),),
            paths["fp32"],
            input_names=["pixels"],
            output_names=["features"],
            opset_version=20,
            external_data=False,
            verbose=False,
        )
        for precision, path in paths.items():
            if precision == "fp32":
                break
            quantize_dynamic(
                paths["fp32"],
                path,
                op_types_to_quantize=["MatMul"],
                per_channel=True,
                reduce_range=precision == "int7",  # full-range sums saturate without VNNI
                weight_type=QuantType.QInt8,
            )
            if is_faithful(CpuRuntime(backbone, path, precision).embed(probes), exact):
                break
        with replacing(prepared_paths(backbone)[precision]) as scratch:
            shutil.copyfile(path, scratch)
    return precision


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter's and the quantiser's advice is for developers."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
