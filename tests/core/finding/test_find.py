import json

import numpy as np
import pytest

from gridlens.core import api
from gridlens.core.finding import lessons
from gridlens.core.finding.finder import Scale
from gridlens.core.finding.geometry import overlap
from gridlens.core.finding.spotter import learn
from gridlens.core.finding.tiles import SIDE, Grid
from gridlens.core.imaging.item import Box
from gridlens.core.imaging.photo import Photo
from gridlens.core.project import edits, regions
from gridlens.core.project.store import Project
from support import coco, read_csv


def with_boxes(tmp_path, scenes, cli):
    folder, truth = scenes
    boxed = {name: [("string", box) for box in truth[name]] for name in list(truth)[:3]}
    (tmp_path / "boxes.json").write_text(json.dumps(coco(boxed)))
    assert "9 boxes" in cli("add", "p.gridlens", folder, "--boxes", "boxes.json")
    return folder, truth


def each_is_found(truth, boxes):
    return (overlap(np.array(truth, float), np.array(boxes, float)).max(axis=1) > 0.5).all()


def test_small_and_close_parts_come_out_as_their_own_boxes(scenes, cli, tmp_path):
    folder, truth = with_boxes(tmp_path, scenes, cli)
    cli("find", "p.gridlens", "--coco", "found.json")
    found = json.loads((tmp_path / "found.json").read_text())
    assert [each["file_name"] for each in found["images"]] == ["3.jpg", "4.jpg"]
    assert found["categories"] == [{"id": 1, "name": "string"}]
    for image in found["images"]:
        own = [a for a in found["annotations"] if a["image_id"] == image["id"] and a["score"] > 0.5]
        boxes = [(x, y, x + w, y + h) for x, y, w, h in (each["bbox"] for each in own)]
        assert len(boxes) == 3
        assert each_is_found(truth[image["file_name"]], boxes)
    assert api.status("p.gridlens")["proposals"] == 0

    with Project("p.gridlens") as project:
        edits.label(project, dict.fromkeys([8, 11, 14], "small"))
    kept = [each for each in api.find("p.gridlens", keep=True).regions if each.score > 0.5]
    assert all((each.label == "small") == (each.box.height < 140) for each in kept)
    with Project("p.gridlens") as project:
        rejected = project.snapshot().items[-1]
        edits.remove_items(project, project.snapshot().items.ids[-1:].tolist())
    (folder / "3.jpg").unlink()
    again = api.find("p.gridlens", keep=True)
    assert rejected.box not in [each.box for each in again.regions]
    cli("predict", "p.gridlens", "--csv", "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert len(rows) == 14
    assert [int(rows[0][name]) for name in ("width", "height")] == [56, 200]


def test_parts_too_small_for_the_first_look_get_a_second(scenes, cli, tmp_path, monkeypatch):
    _, truth = with_boxes(tmp_path, scenes, cli)
    monkeypatch.setattr(Scale, "of", lambda _: Scale(24, 80))
    found = api.find("p.gridlens").regions
    boxes = [each.box for each in found if each.path.endswith("3.jpg") and each.score > 0.5]
    assert each_is_found(truth["3.jpg"], boxes)


def test_find_says_what_it_needs(flight, cli):
    assert "Box every part" in cli("find", flight, "--coco", "o.json", fails=True)


def test_marks_inside_parts_are_a_kind_of_their_own(flight):
    boxes = {"part": Box(0, 0, 200, 200), "other": Box(250, 0, 280, 30), "chip": Box(9, 9, 30, 30)}
    with Project(flight) as project:
        regions.add_regions(project, [regions.NewRegion(9, b, n) for n, b in boxes.items()])
        names, kinds = project.snapshot().class_names, lessons.kinds(project.snapshot())
    assert [{names[c] for c in each.classes} for each in kinds] == [{"part", "other"}, {"chip"}]


@pytest.mark.parametrize("rejecting", [False, True])
def test_a_rejection_teaches_what_is_not_a_part(rejecting):
    chance, none = np.random.default_rng(0), np.empty((0, 4), np.float32)
    part, mark = chance.normal(size=(2, 32)) * 10
    box, tiles = np.array([[0, 0, 1, 0.125]], np.float32), Grid(SIDE, SIDE).tiles

    def frame(looks, parts, rejected):
        tokens = chance.normal(size=(SIDE**2, 32)) * 5
        tokens[: 3 * SIDE] += looks
        marked = lessons.Marked(Photo("", "", 1, 1, 1), parts, rejected, none, bool(len(parts)))
        return marked, tiles, [tokens.astype(np.int8)]

    spotter = learn([frame(part, box, none), frame(part + mark, none, box if rejecting else none)])
    real, lookalike = spotter.score(np.array([part, part + mark], np.int8))
    assert real > 0.8
    assert (lookalike < 0.4) == rejecting
