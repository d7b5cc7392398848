"""The exported file, run as the manual says and as the command line does."""

import re
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from gridlens.core import api, exporting
from gridlens.core.errors import GridlensError
from gridlens.core.exchange.model_reading import ExportedModel
from gridlens.core.features.backbones import DINOV2_SMALL
from gridlens.core.features.cpu import CpuRuntime
from gridlens.core.features.device import runtime_for
from gridlens.core.features.pipeline import FeatureStore
from gridlens.core.features.runtime import is_faithful, probe_pixels
from gridlens.core.jobs.progress import SILENT
from gridlens.resources import sample
from support import KINDS, noise

MANUAL = Path(__file__).parents[3] / "docs" / "export.md"


def test_the_manuals_lines_give_the_apps_predictions(flight, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export = api.export(flight, "model.onnx")
    assert (export.checked, export.agreeing) == (40, 40)
    onnx.checker.check_model("model.onnx", full_check=True)
    (folder := tmp_path / "new").mkdir()
    sideways = Image.Exif()
    sideways[0x0112] = 6
    for seed, kind in enumerate([*KINDS, *sample.STRANGERS]):
        large = sample.draw(kind, 90 + seed).resize((2003, 1501))
        large.save(folder / f"{seed}.png")
        large.rotate(90, expand=True).save(folder / f"{seed}.jpg", exif=sideways)
    noise().save(folder / "noise.png")
    noise().save("photo.jpg")
    code = re.search(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
    exec(code, names := {})
    rows = api.predict(flight, folder).predictions
    for row in rows:
        assert names["classify"](row.path) == (
            row.label,
            pytest.approx(row.confidence, abs=2e-3),
            row.status,
        )
    assert {"confident", "unknown"} <= {row.status for row in rows}

    frame = np.asarray(Image.open(folder / "1.png"))
    label, _, _ = ExportedModel.open(Path("model.onnx")).run(frame)
    assert names["facts"]["classes"][label] == KINDS[1]
    data = Path("model.onnx").read_bytes()
    assert not any(str(place).encode() in data for place in (tmp_path, sys.prefix, "site-packages"))


def test_a_gpus_features_are_exported_in_full_precision(real_model):
    graph = exporting._network(FeatureStore(DINOV2_SMALL, "fp16"), SILENT)
    probes = probe_pixels(DINOV2_SMALL.side)
    exact = CpuRuntime(DINOV2_SMALL, graph, "fp32").embed(probes)
    assert is_faithful(runtime_for(DINOV2_SMALL).embed(probes), exact)


def test_a_file_that_disagrees_with_the_app_is_not_written(flight, tmp_path, monkeypatch):
    monkeypatch.setattr(ExportedModel, "run", lambda *_: (0, "confident", np.eye(4)[0]))
    with pytest.raises(GridlensError, match=r"disagreed with Gridlens on 3\d of 40"):
        api.export(flight, tmp_path / "model.onnx")
    assert not (tmp_path / "model.onnx").exists()


def test_bad_names_and_bad_files_get_a_message(cli, flight, photos, tmp_path):
    for target in (flight, photos / "Pylon/1.jpg"):
        assert "a photo or a project" in cli("export", flight, "model", target, fails=True)
    (tmp_path / "cut.onnx").write_bytes(b"\x08\x09half")
    for words, message in (
        (["predict", "cut.onnx", photos, "--csv", "o.csv"], "not a whole model"),
        (["predict", "none.onnx", photos, "--csv", "o.csv"], "no model at"),
        (["predict", "cut.onnx", "--csv", "o.csv"], "Name the photos"),
        (["use", flight, "cut.onnx"], "not a whole model"),
        (["export", flight, "model", "m.onnx", "--run", 7], "no run 7"),
    ):
        assert message in cli(*words, fails=True)
