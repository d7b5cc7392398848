"""A composite backbone as one ONNX graph from `pixels` to `features`."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, compose, helper

from ..errors import GridlensError
from ..features.backbones import Composite
from .tracing import Traced, emit


def joined_graph(backbone: Composite, graphs: list[bytes]) -> bytes:
    """`graphs` are those of its sources, with only the wanted layers."""
    if not backbone.exportable:
        raise GridlensError(
            "A model of flattened maps cannot be exported. Train one with channel vectors."
        )
    models = [compose.add_prefix(onnx.load_from_string(g), f"{n}/") for n, g in enumerate(graphs)]
    layers = {
        each.name: Traced(
            np.ones([d.dim_value for d in each.type.tensor_type.shape.dim], np.float32)
        )
        for model in models
        for each in model.graph.output
    }
    shape = [1, backbone.side, backbone.side, 3]
    outputs: list[Any] = [each.reshape(each.value.shape[1:]) for each in layers.values()]
    features: Any = np.concatenate(backbone.read(np.zeros(shape[1:], np.uint8), outputs))
    nodes, constants = emit(layers, {"features": features.reshape(1, -1)}, "reading")
    feeds = [helper.make_node("Identity", ["pixels"], [m.graph.input[0].name]) for m in models]
    graph = helper.make_graph(
        [*feeds, *(node for model in models for node in model.graph.node), *nodes],
        backbone.title,
        [helper.make_tensor_value_info("pixels", TensorProto.UINT8, shape)],
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [1, backbone.feature_count])],
        [*(tensor for model in models for tensor in model.graph.initializer), *constants],
    )
    opsets = {each.domain: each for model in models for each in model.opset_import}
    whole = helper.make_model(graph, opset_imports=opsets.values(), ir_version=models[0].ir_version)
    return bytes(whole.SerializeToString())
