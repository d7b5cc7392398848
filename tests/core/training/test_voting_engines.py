"""The ensemble and the entropy engine from end to end, with real weights."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from gridlens.core import api
from gridlens.core.errors import GridlensError
from gridlens.core.features.composite import CompositeRuntime
from gridlens.core.imaging.item import Box
from gridlens.core.jobs.progress import Progress
from gridlens.core.project import class_edits
from gridlens.core.project.regions import NewRegion, add_regions
from gridlens.core.project.store import Project
from gridlens.core.training import TRAINERS, running
from gridlens.core.training.entropy import survey
from support import KINDS, PAIR, QUICK, noise, read_csv, share_right

pytestmark = pytest.mark.usefixtures("zoo")
SETTINGS = {"ensemble": {"backbones": PAIR}, "entropy": {}}


@pytest.fixture(params=SETTINGS)
def engine(request):
    return request.param


@pytest.fixture
def no_network_runs(monkeypatch):
    """The costs are timed on one made-up photo, so only a project's photos are refused."""
    real = CompositeRuntime.embed

    def embed(self, pixels):
        assert np.abs(np.diff(pixels[0].astype(int), axis=0)).mean() > 50
        return real(self, pixels)

    monkeypatch.setattr(CompositeRuntime, "embed", embed)


def test_it_trains_predicts_new_photos_and_exports(engine, cli, flight, new_photos, tmp_path):
    flags = ["--backbones", *PAIR] if engine == "ensemble" else []
    assert "On 12 examples, each held out" in cli("train", flight, "--engine", engine, *flags)
    for extra in new_photos.glob("*/5[2-4].jpg"):
        extra.unlink()
    ours = api.predict(flight, new_photos).predictions
    assert share_right(ours) >= 0.85
    assert {row.engine for row in ours} == {engine}
    noise(size=(300, 200)).save(tmp_path / "stray.png")
    Image.new("RGB", (64, 64)).save(tmp_path / "blank.png")
    strays = api.predict(flight, [tmp_path / "stray.png", tmp_path / "blank.png"]).predictions
    assert strays[0].status == "unknown"
    assert 0 < strays[1].confidence < 0.85 or strays[1].status == "unknown"

    assert "40 of 40" in cli("export", flight, "model", "model.onnx")
    exported = api.predict(tmp_path / "model.onnx", new_photos).predictions
    assert [row.label for row in exported] == [row.label for row in ours]
    assert [r.confidence for r in exported] == pytest.approx([r.confidence for r in ours], abs=0.02)


def test_retraining_needs_no_network_and_a_model_follows_merges(engine, flight, no_network_runs):
    api.train(flight, engine=engine, **SETTINGS[engine])
    with Project(flight) as project:
        class_edits.merge_classes(project, 2, 1)
        class_edits.rename_class(project, 1, "Tall")
    assert api.status(flight)["stale"]
    assert {row.label for row in api.predict(flight) if "Pylon" in row.path} == {"Tall"}


def test_one_example_a_class_a_blank_one_and_a_pulled_card(engine, real_model, photos, tmp_path):
    (card := tmp_path / "card" / "Blank").mkdir(parents=True)
    Image.new("RGB", (64, 64), "white").save(card / "0.png")
    for kind in KINDS[:2]:
        (card.parent / kind).mkdir()
        shutil.copy(photos / kind / "0.jpg", card.parent / kind)
    api.add(path := tmp_path / "few.gridlens", card.parent, labels_from_folders=True)
    shutil.rmtree(card.parent)
    api.train(path, engine=engine, **SETTINGS[engine])
    Image.new("RGB", (99, 64), "white").save(tmp_path / "white.png")
    rows = api.predict(path, [tmp_path / "white.png", photos / KINDS[1] / "1.jpg"]).predictions
    assert [row.label for row in rows] == ["Blank", KINDS[1]]
    assert "confident" not in {row.status for row in rows}


@pytest.mark.parametrize(
    ("engine", "settings", "message"),
    [
        (
            "ensemble",
            {"block": 16},
            r"5,248 features, which blocks of 16 × 16 do not divide. Use .* 1, 2, 4, 8\.",
        ),
        ("ensemble", {"backbones": "resnet18", "block": 3}, "512 features"),
        ("ensemble", {"hidden": "256,wide"}, "hidden layer cannot be “wide”"),
        ("ensemble", {"backbones": PAIR, "rate": 9000}, "diverged"),
        ("entropy", {"layers": "conv4_3, conv9"}, "no layer “conv9”. Choose from: conv1_1"),
        ("entropy", {"choose": "hand"}, "Name the layers"),
        ("entropy", {"block": 4}, "no setting “block”"),
    ],
)
def test_bad_settings_name_their_cause_and_change_nothing(flight, engine, settings, message):
    with pytest.raises(GridlensError, match=message):
        api.train(flight, engine=engine, **settings)
    assert api.status(flight)["engine"] == "instant"


def test_a_backbone_that_cannot_be_downloaded_is_never_swapped_for_another(flight, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    code = "import sys; from gridlens.core.cli.main import main; sys.exit(main())"
    words = "train", flight, "--engine", "ensemble", "--backbones", "resnet18", "EfficientNet-B5"
    done = subprocess.run(
        [sys.executable, "-c", code, *words], env=offline, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "EfficientNet-B5 weights are not on this computer" in done.stderr.splitlines()[-1]
    assert [run["state"] for run in api.runs(flight)] == ["failed"]


def test_stop_keeps_the_head_so_far(flight):
    class Impatient(Progress):
        def update(self, step, done=0, total=0):
            self.stopping |= step == "Training the head" and done > 100

    api.train(
        flight, engine="ensemble", backbones=PAIR, steps=100_000, rate=5e-4, progress=Impatient()
    )
    (run,) = api.runs(flight)
    assert (run["state"], run["active"]) == ("stopped", True)
    assert set(run["report"]["maps"]["positions"]) == {
        "Trained head",
        "resnet18.a1_in1k",
        "MobileNetV3",
    }


def test_the_ablations_cover_backbones_blocks_hidden_layers_and_shots(cli, flight, no_network_runs):
    flags = "--backbones", *PAIR, "--episodes", 2, "--steps", 2
    found = json.loads(cli("ablate", flight, *flags, "--json", "--csv", "out.csv"))["variants"]
    names = {
        part: [v["variant"] for v in found if v["part"] == part]
        for part in ("backbones", "shots", "block", "hidden")
    }
    assert len(names["backbones"]) == 3
    assert names["shots"] == ["1", "2"]
    assert "MobileNetV3, 16 × 16" in names["block"]
    assert not any("32 × 32" in each for each in names["block"])
    assert {"None", "256, 32"} < set(names["hidden"])
    assert len({v["accuracy"] for v in found if v["own"]}) == 1
    assert len(read_csv(flight.with_name("out.csv"))) == len(found)


def test_layers_are_charted_for_the_project_a_class_and_a_blank_photo(cli, flight, tmp_path):
    layers = json.loads(cli("layers", flight, "--json", "--count", 1))["layers"]
    (chosen,) = [each for each in layers if each["chosen"]]
    assert chosen == min(layers, key=lambda each: each["score"]["value"])
    assert max(each["accuracy"]["value"] for each in layers) > 0.9
    assert all(e["score"]["low"] < e["score"]["value"] < e["score"]["high"] for e in layers)
    by_hand = api.layers(flight, of_class="pylon", layers="CONV4_3 2")
    assert (by_hand.chosen, by_hand.profile["photos"]) == ([1, 9], 3)
    assert api.runs(flight) == []

    Image.new("RGB", (64, 64)).save(blank := tmp_path / "blank.png")
    api.add(alone := tmp_path / "blank.gridlens", blank)
    assert "all blank" in cli("layers", alone, fails=True)
    api.add(alone, tmp_path / "flight" / "Pylon" / "0.jpg")
    out = cli("layers", alone, "--photo", blank)
    assert "A blank photo has no relative entropy" in out
    assert "Accuracy needs two classes" in out


def test_cross_validated_layers_are_chosen_without_the_items_that_score_them(flight, monkeypatch):
    seen, fit, measure = [], survey.Encoded.fit, survey.Survey.measure

    def noting_measure(self, rows, labels):
        result = measure(self, rows, labels)
        seen[:] = rows
        return result

    def checking_fit(self, layers, rows, labels):
        coefficients, ballot = fit(self, layers, rows, labels)
        chosen_on = set(seen)

        def guarded(asked):
            checked.append(not chosen_on & set(asked))
            return ballot(asked)

        return coefficients, guarded if len(layers) > 1 else ballot

    checked = []
    monkeypatch.setattr(survey.Survey, "measure", noting_measure)
    monkeypatch.setattr(survey.Encoded, "fit", checking_fit)
    api.evaluate(flight, engine="entropy", choose="cross-validation", shots=[2], episodes=3)
    assert len(checked) > 13
    assert all(checked)


def test_another_backbone_with_flattened_maps_predicts_but_does_not_export(flight, tmp_path):
    api.train(flight, engine="entropy", backbone="resnet18", descriptor="map", layers="layer4")
    assert share_right(api.predict(flight).predictions) > 0.6
    with pytest.raises(GridlensError, match="flattened maps cannot be exported"):
        api.export(flight, tmp_path / "model.onnx")


def test_engines_are_compared_on_the_same_items_and_episodes(cli, flight):
    words = "--engine", "instant", *SETTINGS, "--backbones", *PAIR, "--steps", 8, "--episodes", 3
    found = json.loads(cli("evaluate", flight, *words, "--json"))
    assert [each["engine"] for each in found["engines"]] == ["instant", "ensemble", "entropy"]
    assert found["winner"] == "instant"
    for each in found["engines"]:
        assert each["cross_validation"]["items"] == each["episodes"][0]["items"] == 12
        assert each["cross_validation"]["auc"] > 0.85
        assert each["megabytes"] > 10
    assert "no setting “words”" in cli("evaluate", flight, "--words", 5, fails=True)
    partly = api.compare(flight, engines=["distil", "instant"], use="base", episodes=1)
    assert ([each.engine for each in partly], list(partly.problems)) == (["instant"], ["distil"])


@pytest.mark.parametrize("name", TRAINERS)
def test_every_trainer_can_show_a_run_that_has_not_begun(flight, name):
    with Project(flight) as project:
        for kind in TRAINERS[name].actions:
            shown = running.display(running.begin(project, name, kind, {}))
            assert (shown.panels or shown.layers) and shown.note and not shown.keepable


def test_every_engine_and_the_export_take_regions(zoo, real_model, photos, tmp_path):
    (folder := tmp_path / "pairs").mkdir()
    for seed in range(5):
        pair = Image.new("RGB", (960, 360))
        for place, kind in enumerate(KINDS[:2]):
            pair.paste(Image.open(photos / kind / f"{seed}.jpg"), (480 * place, 0))
        pair.save(folder / f"{seed}.jpg")
    api.add(path := tmp_path / "pairs.gridlens", folder)
    with Project(path) as project:
        halves = [
            NewRegion(frame, Box(480 * n, 0, 480 * n + 480, 360), kind if frame < 4 else None)
            for frame in range(1, 6)
            for n, kind in enumerate(KINDS[:2])
        ]
        add_regions(project, halves)
    settings = {"ensemble": {"backbones": PAIR}, "entropy": {}, "distil": QUICK, "instant": {}}
    for engine, given in settings.items():
        api.train(path, engine=engine, **given)
        rows = [row for row in api.predict(path) if row.status != "confirmed"]
        assert [(row.x, row.engine) for row in rows] == [(0, engine), (480, engine)] * 2
        assert engine == "distil" or [row.label for row in rows] == [*KINDS[:2]] * 2
    assert api.export(path, tmp_path / "model.onnx")[2:] == (10, 10)
