"""One ONNX file for a whole model: resizing, network, head, thresholds and class names."""

import base64
import json
from typing import Any

import numpy as np
import onnx
from onnx import ModelProto, TensorProto, helper, numpy_helper

from ..arrays import Ints
from ..engines.contract import Model
from ..features.backbones import OnnxBackbone
from ..features.pipeline import LEAST_SIDE
from ..features.saturation import make_unsigned
from ..predictions import CONFIDENT_FROM, Status, statuses
from .graphs import prepend, strip_provenance
from .model_reading import FORMAT, OUTPUTS, VERDICTS, sealed
from .tracing import Traced, emit, with_traced_arrays


def model_file(model: Model, network: bytes, seen: Ints) -> bytes:
    """`network` maps `pixels` to `features`. `seen` names the examples that trained it."""
    backbone, whole = model.engine.backbone, onnx.load_from_string(network)
    strip_provenance(whole)
    make_unsigned(whole)
    _add_resizing(whole, backbone.side)
    _add_head(whole, model)
    facts = {
        "gridlens_format": FORMAT,
        "engine": model.engine.name,
        "network": backbone.title,
        "classes": model.classes,
        "statuses": [each.name.lower() for each in VERDICTS],
        "confident_from": CONFIDENT_FROM,
        "unknown_below": 0,
        "side": backbone.side,
        "decode_side": LEAST_SIDE,
    }
    if isinstance(backbone, OnnxBackbone):
        facts["trained_on"] = base64.b64encode(seen.astype("<i8").tobytes()).decode()
    helper.set_model_props(whole, {name: json.dumps(value) for name, value in facts.items()})
    whole.producer_name, whole.producer_version = "Gridlens", ""
    return sealed(whole.SerializeToString())


def network_within(data: bytes) -> bytes:
    """The inverse: just the graph from `pixels` to `features`."""
    extractor = onnx.utils.Extractor(onnx.load_from_string(data))
    return bytes(extractor.extract_model(["pixels"], ["features"]).SerializeToString())


def _add_resizing(whole: ModelProto, side: int) -> None:
    """An `image` of any size is squeezed square, by Pillow's bicubic filter."""
    graph = whole.graph
    constants: dict[str, Any] = {
        "resize/axis": np.array([0], np.int64),
        "resize/size": np.array([1, 3, side, side], np.int64),
        "resize/low": np.array(0, np.float32),
        "resize/high": np.array(255, np.float32),
    }
    graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in constants.items())
    filtering = {"mode": "cubic", "cubic_coeff_a": -0.5, "antialias": 1, "exclude_outside": 1}
    steps: list[tuple[str, list[str], dict[str, Any]]] = [
        ("Unsqueeze", ["resize/axis"], {}),
        ("Transpose", [], {"perm": [0, 3, 1, 2]}),
        ("Cast", [], {"to": TensorProto.FLOAT}),
        ("Resize", ["", "", "resize/size"], filtering),
        ("Round", [], {}),
        ("Clip", ["resize/low", "resize/high"], {}),
        ("Cast", [], {"to": TensorProto.UINT8}),
        ("Transpose", [], {"perm": [0, 2, 3, 1]}),
    ]
    names = ["image", *(f"resize/{n}" for n in range(1, len(steps))), "pixels"]
    prepend(
        whole,
        (
            helper.make_node(operator, [names[n], *extra], [names[n + 1]], **attributes)
            for n, (operator, extra, attributes) in enumerate(steps)
        ),
    )
    graph.value_info.append(graph.input.pop())
    shape: list[str | int] = ["height", "width", 3]
    graph.input.append(helper.make_tensor_value_info("image", TensorProto.UINT8, shape))


def _add_head(whole: ModelProto, model: Model) -> None:
    graph = whole.graph
    features = Traced(np.ones((1, model.engine.backbone.feature_count), np.float32))
    scores = with_traced_arrays(model.head).score(with_traced_arrays(model.space).encode(features))
    codes: Any = statuses(scores)
    verdict = Traced(np.arange(len(Status), dtype=np.int64) - VERDICTS[0])[codes]
    results = scores.chances.argmax(axis=1), verdict, scores.chances, scores.familiarity
    outputs = {name: each[0] for name, each in zip(OUTPUTS, results, strict=True)}
    nodes, constants = emit({"features": features}, outputs)
    graph.node.extend(nodes)
    graph.initializer.extend(constants)
    if all(each.name != "features" for each in graph.value_info):
        graph.value_info.append(graph.output[0])
    del graph.output[:]
    for name, each in outputs.items():
        kind = helper.np_dtype_to_tensor_dtype(each.value.dtype)
        graph.output.append(helper.make_tensor_value_info(name, kind, each.value.shape))
