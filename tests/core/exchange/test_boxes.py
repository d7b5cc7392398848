import json

import numpy as np
import pytest
from PIL import Image, ImageOps

from gridlens.core import api
from gridlens.core.errors import GridlensError, WeightsError
from gridlens.core.imaging.item import picture
from gridlens.core.project.store import Project
from support import coco, noise

BOX = (10, 20, 40, 50)


@pytest.fixture(autouse=True)
def without_a_model(monkeypatch):
    def refuse(*_):
        raise WeightsError("None.")

    monkeypatch.setattr("gridlens.core.api.projects.with_runtime", refuse)


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(("a.jpg", "north/b.jpg", "south/b.jpg")):
        (path := tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        noise(seed).save(path)
    return tmp_path / "photos"


def added(folder, name, content=None, project="p"):
    """The report, and each region's file, box and label."""
    file, path = folder.parent / name, folder.parent / f"{project}.gridlens"
    if content is not None:
        file.parent.mkdir(exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))
    report = api.add(path, folder, boxes=file).boxes
    with Project(path) as opened:
        snapshot = opened.snapshot()
    rows = zip(
        snapshot.items.short_paths, snapshot.items.entries, snapshot.label_names, strict=True
    )
    return report, [(short, item.box, label) for short, item, label in rows if item.box]


@pytest.mark.parametrize(("form", "out"), [("coco", "o.json"), ("voc", "voc"), ("yolo", "yolo")])
def test_boxes_come_back_the_same_from_each_format(folder, form, out):
    frames = {
        "a.jpg": [("<b>R&D", (0, 0, 96, 64)), ("=1+1", (93, 7, 96, 9))],
        "north\\b.jpg": [("../x", BOX), ("unlabelled", (1, 1, 8, 9))],
        "SOUTH/B.JPG": [("绝缘子 1", BOX)],
    }
    report, first = added(folder, "in.json", coco(frames))
    assert (report.added, report.skipped) == (5, [])
    assert first[2:4] == [("north/b.jpg", BOX, "../x"), ("north/b.jpg", (1, 1, 8, 9), None)]
    assert api.export_boxes(folder.parent / "p.gridlens", folder.parent / out, form=form) == 5
    assert added(folder, out, project="second")[1] == first
    assert added(folder, out)[0].already_there == 5


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_stays_on_its_part_under_every_orientation(tmp_path, orientation):
    (folder := tmp_path / "photos").mkdir()
    stored, exif = Image.new("RGB", (96, 64)), Image.Exif()
    stored.paste("white", BOX)
    exif[274] = orientation
    stored.save(folder / "a.png", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(folder / "a.png"))
    views = [(upright.size, upright.getbbox())] + [(stored.size, BOX)] * (orientation > 4)
    for number, ((width, height), box) in enumerate(views):
        content = coco({"a.png": [("part", box)]})
        content["images"][0] |= {"width": width, "height": height}
        assert added(folder, "in.json", content, number)[1][0][1] == upright.getbbox()
        with Project(tmp_path / f"{number}.gridlens") as project:
            assert np.asarray(picture(project.snapshot().items[0], 224)).min() == 255


def test_each_bad_entry_is_named_and_the_rest_is_imported(folder):
    content = coco(
        {
            "a.jpg": [("ok", BOX), ("ok", (80, 0, 140, 20)), ("ok", (9, 9, 9, 20)), ("other", BOX)],
            "gone.jpg": [("ok", BOX)],
            "b.jpg": [("ok", BOX)],
        }
    )
    content["annotations"] += [
        {"image_id": 0, "category_id": 0, "bbox": [1, 2, "x", 4]},
        {"image_id": 77, "category_id": 0, "bbox": [1, 2, 3, 4]},
        {"image_id": 0, "category_id": 0},
        None,
    ]
    report, found = added(folder, "in.json", content)
    assert found == [("a.jpg", BOX, "ok")]
    reasons = dict(each.reason.split(": ", 1) for each in report.skipped)
    causes = "outside", "no area", "keeps its label", "gone.jpg", "2 photos", "4 numbers"
    for number, cause in enumerate([*causes, "no image 77", "bbox", "not a record"], start=2):
        assert cause in reasons[f"annotation {number}"]


@pytest.mark.parametrize(
    "line",
    [
        "\ufeff1 0.25 0.5 0.25 0.5\r\n\r\n",
        "1\t0,25\t0,5\t0,25\t0,5",
        "1,0.25,0.5,0.25,0.5",
        "1.0; 0.25; 0.5; 0.25; 0.5",
        "1 0.125 0.25 0.375 0.25 0.375 0.75",
    ],
)
def test_yolo_as_tools_and_people_write_it(folder, line):
    (folder.parent / "data.yaml").write_text("names: [yes, no]")
    assert added(folder, "labels/A.txt", line)[1] == [("a.jpg", (12, 16, 36, 48), "no")]


def test_scored_boxes_are_proposals_and_never_labels(folder):
    content = coco({"a.jpg": [("ok", BOX), ("ok", (0, 0, 9, 9))]})
    for each, score in zip(content["annotations"], (0.9, 0.2), strict=True):
        each["score"] = score
    report, found = added(folder, "in.json", content)
    assert (found, report.proposed, report.unlikely) == ([("a.jpg", BOX, None)], 1, 1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.json", '{"images": [', "not a COCO file"),
        ("in.json", '{"shapes": []}', "not a COCO file"),
        ("a.xml", "<annotations/>", "not a Pascal VOC file"),
        ("a.txt", "0 48 32 10 10", "not pixels"),
        ("a.csv", "1,2", "not a COCO"),
    ],
)
def test_a_wrong_format_is_refused_before_anything_changes(folder, name, content, cause):
    with pytest.raises(GridlensError, match=cause):
        added(folder, name, content)
    assert not (folder.parent / "p.gridlens").exists()


def test_boxes_of_a_missing_photo_never_land_on_its_namesake(folder):
    (folder / "south/b.jpg").unlink()
    frames = {"south/b.jpg": [("s", (0, 0, 9, 9))], "north/b.jpg": [("n", BOX)]}
    report, found = added(folder, "in.json", coco(frames | {"a_jpg.rf.9f3c.jpg": [("a", BOX)]}))
    assert found == [("north/b.jpg", BOX, "n"), ("a.jpg", BOX, "a")]
    assert "south/b.jpg" in report.skipped[0].reason


def test_a_class_list_from_outside_the_data_set_is_not_taken(folder):
    (folder.parent / "classes.txt").write_text("cat")
    report, found = added(folder, "mine/a.txt", "0 0.5 0.5 0.2 0.2")
    assert found[0][2] == "class 0"
    assert "named by number" in report.summary()
