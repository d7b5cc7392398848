"""Networks from timm, in every runtime, against the model as timm itself builds it."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
import timm
import torch
from safetensors.numpy import save_file

from gridlens.core.errors import GridlensError
from gridlens.core.features import gpu, quantise_convolutions
from gridlens.core.features.cpu import cpu_runtime, open_graph
from gridlens.core.features.layered import Profiler
from gridlens.core.features.library import network_named
from gridlens.core.features.pooled import Pooled
from gridlens.core.features.quantise import network_graph
from gridlens.core.features.runtime import is_faithful, network_input
from gridlens.core.features.weights import install_weights, load_weights, weights_named
from gridlens.core.jobs.progress import SILENT
from gridlens.resources import sample
from support import PAIR

PIXELS = np.stack([network_input(sample.draw(kind, 77), 224) for kind in sample.CLASSES[:3]])
TARGETS = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")),
]


@pytest.fixture
def pair(zoo, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)  # the zoo has them
    return Pooled(tuple(network_named(each, False, SILENT) for each in PAIR))


def as_timm_gives_them(pair):
    image = (torch.from_numpy(PIXELS).permute(0, 3, 1, 2) / 255).float()
    mean, deviation = (
        torch.tensor(each).view(3, 1, 1)
        for each in (timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD)
    )
    models = (timm.create_model(n.weights.timm_name, True, num_classes=0) for n in pair.networks)
    return np.hstack([each.eval()((image - mean) / deviation).detach() for each in models])


def test_the_cpu_rounds_what_gains_by_it_and_stays_faithful(pair):
    runtime = cpu_runtime(pair, SILENT)
    assert runtime.device.precision == "int7+fp32"
    features, exact = runtime.embed(PIXELS), as_timm_gives_them(pair)
    assert is_faithful(features[:, :512], exact[:, :512])
    assert np.allclose(features[:, 512:], exact[:, 512:], atol=1e-2)


@pytest.mark.parametrize("target", TARGETS)
def test_half_precision_is_faithful(pair, target, monkeypatch):
    monkeypatch.setattr(gpu, "probe_pixels", lambda _: PIXELS[:2])
    single = Pooled(pair.networks[1:])
    features = gpu.composite_runtime(single, target, SILENT).embed(PIXELS)
    assert is_faithful(features, as_timm_gives_them(single))


def test_vgg_has_the_papers_layers_and_entropy_is_read_in_full_precision(zoo):
    network = network_named("VGG-16", True, SILENT)
    assert [layer.channels for layer in network.layers] == [64] * 2 + [128] * 2 + [256] * 3 + [
        512
    ] * 6
    assert network.layers[9] == ("conv4_3", 512, 28)
    runtime = cpu_runtime(Profiler(replace(network, exact=True)), SILENT)
    assert runtime.device.precision == "fp32"
    assert all(each.min() == 0 for each in runtime.outputs(PIXELS[:1]))  # after ReLU


def test_a_lone_batch_norm_becomes_the_same_convolution():
    class Normed(torch.nn.BatchNorm2d):
        def forward(self, pixels):
            return super().forward(pixels.permute(0, 3, 1, 2).float())

    norm = Normed(3, eps=0.5).eval()
    for number, each in enumerate((norm.weight, norm.bias, norm.running_mean, norm.running_var)):
        each.data = torch.tensor([1.0, 2, 3]) + number
    model = onnx.load_from_string(network_graph(norm, 224))
    quantise_convolutions._norms_to_convolutions(model)
    assert "Conv" in {node.op_type for node in model.graph.node}
    (found,) = open_graph(model.SerializeToString()).run(None, {"pixels": PIXELS[:1]})
    assert np.allclose(found, norm(torch.from_numpy(PIXELS[:1])).detach(), atol=1e-3)


@pytest.mark.parametrize(
    "name", ["resnet_eighteen", "resnet18.nonsense", "hf-hub:someone/model", "../x.y"]
)
def test_a_name_that_timm_does_not_publish_is_refused(name):
    with pytest.raises(GridlensError, match="timm publishes no weights"):
        network_named(name, False, SILENT)


def test_other_weights_install_from_a_folder_of_their_name_and_must_be_convolutional(tmp_path):
    name = "test_vit.r160_in1k"
    (folder := tmp_path / "stick" / name).mkdir(parents=True)
    state = {key: value.numpy() for key, value in timm.create_model(name).state_dict().items()}
    save_file(state, folder / "model.safetensors")
    assert [each.title for each in install_weights(tmp_path / "stick")] == [name]
    assert load_weights(weights_named(name)).keys() == state.keys()
    assert network_named(name, False, SILENT).layers[0].channels == 64
    with pytest.raises(GridlensError, match="not a convolutional"):
        network_named(name, True, SILENT)
