"""Eight-bit weights that give the same sums on every CPU. Without VNNI, signed ones saturate."""

import numpy as np
from onnx import ModelProto, TensorProto, numpy_helper


def make_unsigned(model: ModelProto) -> None:
    """The same sums from unsigned 8-bit weights, which are slower."""
    products = [node for node in model.graph.node if node.op_type == "MatMulInteger"]
    signed = {node.input[position] for node in products for position in (1, 3)}
    for tensor in model.graph.initializer:
        if tensor.name in signed and tensor.data_type == TensorProto.INT8:
            shifted = numpy_helper.to_array(tensor).astype(np.int16) + 128
            tensor.CopyFrom(numpy_helper.from_array(shifted.astype(np.uint8), tensor.name))


def make_headroom(model: ModelProto, exact: ModelProto) -> None:
    """Round `exact`'s weights again, so that each pair of neighbours sums to at most 128.

    The CPU adds their two products in 16 bits. This costs a third of a bit, not a whole one.
    """
    tensors = {each.name: each for each in model.graph.initializer}
    for source in exact.graph.initializer:
        if rounded := tensors.get(f"{source.name}_quantized"):
            weights, scale = numpy_helper.to_array(source), tensors[f"{source.name}_scale"]
            alone_and_paired = np.vstack([weights, weights[::2] + weights[1::2]])
            reach = np.abs(alone_and_paired).max(axis=0)
            steps = np.maximum(reach / 127, np.finfo(np.float32).tiny)
            for tensor, values in (
                (rounded, np.round(weights / steps).astype(np.int8)),
                (scale, steps),
            ):
                tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
