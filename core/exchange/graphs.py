"""Small rewrites of ONNX graphs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

_WORTH_HALVING = 1024


def prepend(model: ModelProto, nodes: Iterable[NodeProto]) -> None:
    for position, node in enumerate(nodes):
        model.graph.node.insert(position, node)


def strip_provenance(model: ModelProto) -> None:
    """The exporter notes source files, whose paths name the user's folders."""
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output]
    for part in (*parts, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")


def halve_weights(model: ModelProto) -> None:
    """Store large weights in half precision. They are widened again when the file loads."""
    casts = []
    for tensor in model.graph.initializer:
        values = numpy_helper.to_array(tensor)
        large = values.dtype == np.float32 and values.size >= _WORTH_HALVING and values.ndim > 1
        if large and np.abs(values).max() < np.finfo(np.float16).max:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}/half"))
            casts.append(helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT))
    prepend(model, casts)
