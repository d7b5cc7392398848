import numpy as np
import pytest
import torch

from gridlens.core import api
from gridlens.core.errors import GpuUnusable
from gridlens.core.features import device, gpu, quantise
from gridlens.core.features.backbones import DINOV2_SMALL as BACKBONE
from gridlens.core.features.network import FeatureNetwork
from gridlens.core.features.runtime import Device, is_faithful, network_input, prepared_paths
from gridlens.core.features.weights import load_weights
from gridlens.core.jobs.progress import Progress
from gridlens.resources import sample
from support import KINDS, PER_KIND

PIXELS = np.stack([network_input(sample.draw(kind, 77), BACKBONE.side) for kind in sample.CLASSES])


class Notices(Progress):
    def __init__(self):
        self.heard = []

    def notice(self, message):
        self.heard.append(message)


@pytest.fixture(scope="module")
def exact(prepared_network):
    return FeatureNetwork(BACKBONE, load_weights(BACKBONE))(torch.from_numpy(PIXELS)).numpy()


def test_the_cpu_runtime_matches_torch_whatever_the_batch(real_model, exact):
    runtime = device.runtime_for(BACKBONE)
    features = runtime.embed(PIXELS)
    assert features.shape == (len(PIXELS), BACKBONE.feature_count)
    assert is_faithful(features, exact)
    assert not is_faithful(features[::-1], exact)
    assert (runtime.embed(PIXELS[2:3])[0] == features[2]).all()


def test_a_cpu_that_spoils_int8_gets_full_precision_also_after_damage(monkeypatch, exact):
    prepared_paths(BACKBONE)["int8"].write_bytes(b"damaged")
    monkeypatch.setattr(quantise, "is_faithful", lambda *_: False)
    runtime = device.runtime_for(BACKBONE)
    assert runtime.device.precision == "fp32"
    assert np.allclose(runtime.embed(PIXELS), exact, atol=0.02)


@pytest.mark.parametrize(
    "target",
    [
        "cpu",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")
        ),
        pytest.param(
            "mps", marks=pytest.mark.skipif(not torch.mps.is_available(), reason="no Apple GPU")
        ),
    ],
)
def test_half_precision_matches_full_precision(target, exact):
    runtime = gpu.TorchRuntime(BACKBONE, load_weights(BACKBONE), target)
    assert is_faithful(runtime.embed(PIXELS), exact)


def test_a_cpu_build_beside_an_nvidia_card_says_how_to_get_the_gpu_build(real_model, monkeypatch):
    monkeypatch.setattr(device, "gpu_vendor", lambda: "nvidia")
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    notices = Notices()
    chosen = device.runtime_for(BACKBONE, notices).device
    assert chosen.name == "CPU"
    assert "--torch gpu" in chosen.fallback
    assert "--torch gpu" in notices.heard[0]


def test_a_gpu_that_gives_out_midway_hands_over_to_the_cpu(real_model, photos, tmp_path):
    class Failing:
        backbone, device, batch, calls = BACKBONE, Device("Test GPU", "fp16"), 2, 0

        def embed(self, pixels):
            self.calls += 1
            if self.calls > 12:
                raise GpuUnusable("Out of memory.")
            return np.zeros((len(pixels), BACKBONE.feature_count), np.float32)

    device._loaded[BACKBONE], notices = Failing(), Notices()
    report = api.add(tmp_path / "p.gridlens", photos, labels_from_folders=True, progress=notices)
    assert (report.added, report.already_there) == (len(KINDS) * PER_KIND, 0)
    assert notices.heard == ["Using the CPU. Out of memory."]
    assert api.evaluate(tmp_path / "p.gridlens", episodes=2).confusion.accuracy == 1
