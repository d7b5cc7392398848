"""Against a stand-in for the model hub on this computer, in fresh processes."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import save, save_file

from gridlens.core.errors import WeightsError
from gridlens.core.features import weights
from gridlens.core.features.backbones import DINOV2_SMALL as BACKBONE
from gridlens.core.features.weights import install_weights, load_weights, weights_named

LOAD = """
import sys
from gridlens.core.errors import Cancelled, GridlensError
from gridlens.core.features.backbones import DINOV2_SMALL
from gridlens.core.features.weights import load_weights
from gridlens.core.jobs.progress import Progress

class Watching(Progress):
    def update(self, step, done=0, total=0):
        print(done, total)
        if done and "cancel" in sys.argv:
            raise Cancelled("Cancelled.")
try:
    print("loaded", len(load_weights(DINOV2_SMALL, Watching())))
except GridlensError as error:
    print(error)
"""


@pytest.fixture(scope="module")
def half_weights(prepared_network):
    return {name: array.astype(np.float16) for name, array in load_weights(BACKBONE).items()}


@pytest.fixture
def hub(half_weights, tmp_path, monkeypatch):
    body, requests = save(half_weights), []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.path, self.headers.get("Authorization")))
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", '"abc"')
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a cancelled download hangs up
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1500000000")
        monkeypatch.setenv("HF_TOKEN", "private")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield requests
        server.shutdown()


def load(*arguments, **environment):
    command = [sys.executable, "-c", LOAD, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_weights_download_once_with_progress_and_can_be_cancelled(hub):
    assert load("cancel")[-1] == "Cancelled."
    lines = load()
    assert lines[-2:] == ["44 44", "loaded 174"]
    assert {(path.rsplit("/")[-1], token) for path, token in hub} == {("model.safetensors", None)}
    hub.clear()
    assert load() == ["loaded 174"]
    assert hub == []


def test_offline_the_message_says_what_to_do_and_a_folder_will_do(half_weights, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    assert "gridlens-cli weights FOLDER" in load(**offline)[-1]
    (tmp_path / "stick").mkdir()
    save_file(half_weights, tmp_path / "stick" / "model.safetensors")
    install_weights(tmp_path / "stick")
    assert load(**offline) == ["loaded 174"]


def test_a_model_pack_carries_any_backbone_offline_and_a_damaged_one_is_refused(
    cli, tmp_path, monkeypatch
):
    cli("pack-models", stick := tmp_path / "stick", "resnet18")
    (pack,) = stick.iterdir()
    exact = load_weights(named := weights_named("resnet18.a1_in1k"))
    monkeypatch.setattr(weights, "_cached", lambda _: None)
    monkeypatch.setattr(weights, "_download", None)
    whole = pack.read_bytes()
    pack.write_bytes(whole[:-5000] + bytes(8) + whole[-4992:])
    assert "is damaged" in cli("weights", stick, fails=True)
    assert not weights.is_on_disk(named)
    pack.unlink()
    (stick / "renamed.GRIDMODEL").write_bytes(whole)
    assert "resnet18" in cli("weights", stick)
    loaded = load_weights(named)
    assert weights.fingerprint(loaded) == weights.fingerprint(exact)
    assert np.array_equal(loaded["bn1.running_var"], exact["bn1.running_var"])


def test_other_or_damaged_weights_are_refused(half_weights, tmp_path):
    save_file(
        half_weights | {"norm.bias": half_weights["norm.bias"] + 1}, tmp_path / "a.safetensors"
    )
    (tmp_path / "b.safetensors").write_bytes(save(half_weights)[:5000])
    with pytest.raises(WeightsError, match="no whole copy"):
        install_weights(tmp_path)
