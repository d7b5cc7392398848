"""Turns the torch network into the fastest ONNX file that is faithful on this CPU."""

import gc
import logging
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import torch

from ..arrays import Floats, Pixels
from ..errors import writing
from ..folders import cache_folder, replacing
from .backbones import Backbone
from .cpu import CpuRuntime
from .network import FeatureNetwork
from .runtime import CPU_PRECISIONS, is_faithful, prepared_paths, probe_pixels
from .saturation import make_headroom, make_unsigned


def prepare(backbone: Backbone, weights: dict[str, Floats]) -> str:
    """Write the prepared network and return its precision. Uses `weights` up."""
    from onnxruntime.quantization import QuantType, quantize_dynamic  # after cpu has muted it

    network, probes = FeatureNetwork(backbone, weights), probe_pixels(backbone.side)
    exact = network(torch.from_numpy(probes)).numpy()
    _ready_for_rounding(network, torch.from_numpy(probes))
    with writing(cache_folder()), tempfile.TemporaryDirectory() as folder, quietly():
        paths = {precision: Path(folder, f"{precision}.onnx") for precision in CPU_PRECISIONS}
        paths["fp32"].write_bytes(network_graph(network, backbone.side))
        del network
        weights.clear()  # the quantiser needs the room
        gc.collect()
        quantize_dynamic(
            paths["fp32"],
            paths["int8"],
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            weight_type=QuantType.QInt8,
        )
        precision, sure = _unsaturated(backbone, paths, probes)
        if backbone.taps[0].statistic == "patches":  # each is told from every other patch
            sure, exact = (each.reshape(-1, backbone.width) for each in (sure, exact))
        precision = precision if is_faithful(sure, exact) else "fp32"
        with replacing(prepared_paths(backbone)[precision]) as scratch:
            shutil.copyfile(paths[precision], scratch)
    return precision


def _unsaturated(backbone: Backbone, paths: dict[str, Path], probes: Pixels) -> tuple[str, Floats]:
    """The first rounding whose sums are exact here, as an export's are anywhere; and its output."""
    for precision in ("int8", "int7"):
        model = onnx.load(paths["int8"])
        if precision == "int7":
            make_headroom(model, onnx.load(paths["fp32"]))
            onnx.save(model, paths[precision])
        make_unsigned(model)
        onnx.save(model, paths["uint8"])
        signed, sure = (
            CpuRuntime(backbone, paths[p], p).embed(probes) for p in (precision, "uint8")
        )
        if np.allclose(signed, sure, atol=1e-3):
            return precision, sure
    return "uint8", sure


def network_graph(
    network: torch.nn.Module, side: int, outputs: Sequence[str] = ("features",)
) -> bytes:
    """An ONNX graph from one photo's `pixels` to its `features`."""
    with quietly():
        program = torch.onnx.export(
            network,
            (torch.zeros(1, side, side, 3, dtype=torch.uint8),),
            input_names=["pixels"],
            output_names=outputs,
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    return bytes(program.model_proto.SerializeToString())


def _ready_for_rounding(network: FeatureNetwork, probes: torch.Tensor) -> None:
    """Rewrite the weights, without changing the output, so that int8 loses half as much.

    A few channels are far larger than the rest and would use up all 256 steps. Their scale is
    shared between the activations and the weights that follow, as in SmoothQuant.
    """
    peaks: dict[torch.nn.Module, torch.Tensor] = {}
    blocks = network.vit.blocks
    pairs = [pair for b in blocks for pair in ((b.norm1, b.attn.qkv), (b.norm2, b.mlp.fc1))]
    hooks = [
        norm.register_forward_hook(
            lambda norm, _, out: peaks.update({norm: out.abs().amax((0, 1))})
        )
        for norm, _ in pairs
    ]
    network(probes)
    for hook, (norm, linear) in zip(hooks, pairs, strict=True):
        hook.remove()
        scale = (peaks[norm].clamp(min=1e-3) / linear.weight.abs().amax(0).clamp(min=1e-4)).sqrt()
        norm.weight /= scale
        norm.bias /= scale
        linear.weight *= scale
    for block in blocks:  # folding the layer scales in saves two passes over the tokens
        for layer_scale, linear in ((block.ls1, block.attn.proj), (block.ls2, block.mlp.fc2)):
            linear.weight *= layer_scale.gamma[:, None]
            linear.bias *= layer_scale.gamma
        block.ls1 = block.ls2 = torch.nn.Identity()


@contextmanager
def quietly() -> Iterator[None]:
    """The exporter's and the quantiser's advice is for developers."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
