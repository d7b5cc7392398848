"""Turns a timm network into the fastest ONNX file that is faithful."""

import gc
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import ModelProto, helper, numpy_helper
from PIL import ImageOps

from gridlens.resources import sample

from ..arrays import Floats, Pixels
from ..errors import GridlensError, writing
from ..folders import cache_folder, save_bytes
from ..jobs.memory import release_memory
from .backbones import Network
from .composite import output_name
from .cpu import open_graph
from .quantise import network_graph, quietly
from .runtime import is_faithful, network_input, prepared_paths, probe_pixels
from .timm_models import TimmModel
from .winograd import speed_up

_ROUNDED = {"Conv", "Relu", "Add", "MaxPool", "AveragePool", "Concat"}
_AROUND_THEM = {"Transpose", "Cast", "Sub", "Div", "ReduceMean", "Reshape", "Gather", "Identity"}
_LARGEST_ROUNDED_MAP = 28


def prepare_network(network: Network, weights: dict[str, Floats]) -> str:
    """Write the prepared network and return its precision. Uses `weights` up."""
    module = TimmModel(network.weights, weights, network.layered)
    if network.exact and network.weights.timm_name.startswith("vgg"):
        speed_up(module.body.features, network.side)
    names = [output_name(each) for each in range(len(network.layers))]
    try:
        graph, precision = network_graph(module, network.side, names), "fp32"
    except torch.onnx.OnnxExporterError as error:
        raise GridlensError(
            f"{network.title} cannot be converted to ONNX. Choose another backbone."
        ) from error
    del module
    weights.clear()  # calibration holds every layer's maps at once, and needs the room
    gc.collect()
    release_memory()
    if not network.exact and (rounded := _rounded(graph, network.side)):
        probes = probe_pixels(network.side)
        if is_faithful(_last_layer(rounded, probes), _last_layer(graph, probes)):
            graph, precision = rounded, "int7"
    save_bytes(graph, prepared_paths(network)[precision])
    return precision


def _rounded(graph: bytes, side: int) -> bytes | None:
    """Seven-bit weights saturate on no CPU. Networks with other activations would gain nothing."""
    from onnxruntime import quantization  # after cpu has muted it

    model = onnx.load_from_string(graph)
    _norms_to_convolutions(model)
    if not {node.op_type for node in model.graph.node} <= _ROUNDED | _AROUND_THEM:
        return None
    pictures = iter(_calibration_pixels(side))

    class Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> dict[str, Pixels] | None:
            return next(({"pixels": each[None]} for each in pictures), None)

    with writing(cache_folder()), tempfile.TemporaryDirectory() as folder, quietly():
        quantization.quantize_static(
            model,
            path := Path(folder, "rounded.onnx"),
            Reader(),
            quantization.QuantFormat.QOperator,
            list(_ROUNDED),
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=_delicate_nodes(model),
        )
        return path.read_bytes()


def _delicate_nodes(model: ModelProto) -> list[str]:
    """In networks with shortcuts, nine tenths of the error would come from the first stage."""
    if not any(node.op_type in ("Add", "Concat") for node in model.graph.node):
        return []
    large = {
        each.name
        for each in (*model.graph.value_info, *model.graph.output)
        if len(shape := each.type.tensor_type.shape.dim) == 4
        and shape[2].dim_value > _LARGEST_ROUNDED_MAP
    }
    return [node.name for node in model.graph.node if node.output[0] in large]


def _norms_to_convolutions(model: ModelProto) -> None:
    """DenseNet's batch norms follow no convolution, and could not run in 8 bits as they are."""
    graph = model.graph
    tensors = {each.name: each for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "BatchNormalization":
            gain, shift, mean, variance = (
                numpy_helper.to_array(tensors[n]) for n in node.input[1:]
            )
            epsilon = next((each.f for each in node.attribute if each.name == "epsilon"), 1e-5)
            gain = gain / np.sqrt(variance + np.float32(epsilon))
            values: dict[str, Any] = {
                f"{node.name}/gain": gain.reshape(-1, 1, 1, 1),
                f"{node.name}/shift": shift - mean * gain,
            }
            graph.initializer.extend(numpy_helper.from_array(v, n) for n, v in values.items())
            inputs = [node.input[0], *values]
            node.CopyFrom(helper.make_node("Conv", inputs, node.output, node.name, group=len(gain)))
    used = {name for node in graph.node for name in node.input}
    for name in tensors.keys() - used:
        graph.initializer.remove(tensors[name])


def _calibration_pixels(side: int) -> list[Pixels]:
    """Other pictures than those that check the result: plain ones, and harsh close-ups."""
    pictures = []
    for number, kind in enumerate((*sample.CLASSES, *sample.STRANGERS)):
        whole = sample.draw(kind, 20 + number)
        close = ImageOps.autocontrast(
            ImageOps.crop(whole, min(whole.size) // 3).rotate(37 * number)
        )
        pictures += [whole, ImageOps.invert(close) if number % 2 else close]
    return [network_input(each, side) for each in pictures]


def _last_layer(graph: bytes, pixels: Pixels) -> Floats:
    session = open_graph(graph)
    return np.concatenate([session.run(None, {"pixels": each[None]})[-1] for each in pixels])
