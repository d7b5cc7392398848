"""Eight-bit weights that give the same sums on every CPU."""

import numpy as np
from onnx import ModelProto, TensorProto, numpy_helper


def make_unsigned(model: ModelProto) -> None:
    """The same sums from unsigned 8-bit weights, since signed ones saturate on older x86 chips."""
    products = [node for node in model.graph.node if node.op_type == "MatMulInteger"]
    signed = {node.input[position] for node in products for position in (1, 3)}
    for tensor in model.graph.initializer:
        if tensor.name in signed and tensor.data_type == TensorProto.INT8:
            shifted = numpy_helper.to_array(tensor).astype(np.int16) + 128
            tensor.CopyFrom(numpy_helper.from_array(shifted.astype(np.uint8), tensor.name))
