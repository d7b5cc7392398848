import numpy as np
import onnx
from onnx import numpy_helper, parser
from onnxruntime.quantization import QuantType, quantize_dynamic

from gridlens.core.features.cpu import open_graph
from gridlens.core.features.saturation import make_headroom, make_unsigned

PRODUCT = """<ir_version: 10, opset_import: ["": 20]>
product (float[1, 64] x) => (float[1, 16] y) { y = MatMul(x, w) }"""


def test_with_headroom_the_largest_sums_are_exact_whether_signed_or_not(tmp_path):
    weights = np.random.default_rng(0).normal(size=(64, 16)).astype(np.float32)
    weights[:, :3] = 1, -1, 0
    exact = parser.parse_model(PRODUCT)
    exact.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    onnx.save(exact, path := tmp_path / "exact.onnx")
    quantize_dynamic(path, tmp_path / "int8.onnx", per_channel=True, weight_type=QuantType.QInt8)
    make_headroom(model := onnx.load(tmp_path / "int8.onnx"), exact)

    rounded = next(numpy_helper.to_array(e) for e in model.graph.initializer if len(e.dims) == 2)
    assert np.abs(rounded[::2].astype(int) + rounded[1::2]).max() <= 128
    brightest = {"x": np.ones((1, 64), np.float32)}
    signed = open_graph(model.SerializeToString()).run(None, brightest)[0]
    make_unsigned(model)
    assert np.allclose(signed, open_graph(model.SerializeToString()).run(None, brightest)[0])
    assert np.allclose(signed, weights.sum(axis=0), rtol=0.01, atol=0.2)
