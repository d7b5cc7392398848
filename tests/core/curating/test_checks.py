import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from gridlens.core import api, neighbours
from gridlens.core.arrays import unit_length
from gridlens.core.curating import checking, fixes
from gridlens.core.curating.findings import Findings, Kind
from gridlens.core.curating.suspects import doubt_labels
from gridlens.core.imaging.decode import preview
from gridlens.core.imaging.prints import FIELDS, print_of
from gridlens.core.jobs.progress import SILENT
from gridlens.core.likeness.duplicates import same_pictures
from gridlens.core.project import edits
from gridlens.core.project.curation import Curation
from gridlens.core.project.store import Project
from gridlens.resources import sample
from support import clusters, encoded, noise

CHANGES = {
    "resized": lambda image: image.resize((150, 110)),
    "cropped": lambda image: image.crop((25, 8, image.width - 10, image.height - 20)),
    "mirrored": ImageOps.mirror,
    "turned": lambda image: image.rotate(90, expand=True),
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(0.8),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_is_found_and_other_pictures_of_its_kind_and_blanks_are_not(change):
    images = [sample.draw("Transformer", seed) for seed in range(8)]
    images += [Image.new("RGB", (64, 64), "grey"), Image.new("RGB", (80, 3), "grey")]
    jpegs = [*map(preview, images), encoded(CHANGES[change](images[2]), "JPEG", quality=50)]
    prints = np.frombuffer(b"".join(map(print_of, jpegs)), FIELDS)
    assert same_pictures(prints, SILENT).tolist() == [*range(10), 2]


def test_searching_only_the_nearest_cells_finds_close_neighbours(monkeypatch):
    monkeypatch.setattr(neighbours, "_EXACT_UP_TO", 0)
    monkeypatch.setattr(neighbours, "_CELL_SIZE", 20)
    points = unit_length(clusters([3000], 32)[0])
    queries = unit_length(points[:500] + 0.03 * clusters([500], 32, seed=1)[0])
    assert (neighbours.nearest(queries, points, 3)[0][:, 0] == np.arange(500)).mean() > 0.98


def test_wrong_labels_lead_the_list_with_their_true_class_and_a_small_class_is_spared():
    features, truth = clusters([200, 30, 30, 2], 64, spread=1.5)
    labels, wrong = truth.copy(), [0, 1, 200, 230]
    labels[wrong] = [1, 2, 0, 1]
    chances, rivals = doubt_labels(unit_length(features), labels)
    assert sorted(np.argsort(-chances)[:4]) == wrong
    assert rivals[wrong].tolist() == truth[wrong].tolist()
    assert not chances[-2:].any()


@pytest.fixture
def messy(known_photos, photos, tmp_path):
    pylons = photos / "Pylon"
    shutil.copy(pylons / "0.jpg", photos / "Transformer" / "twin.jpg")
    ImageOps.mirror(Image.open(pylons / "1.jpg")).reduce(2).save(pylons / "copy.jpg")
    sample.draw("Insulator", 77).save(pylons / "stray.jpg")
    sample.draw("Pylon", 78).filter(ImageFilter.GaussianBlur(9)).save(pylons / "soft.jpg")
    sample.draw("Pylon", 79).point(lambda value: value // 8).save(pylons / "night.jpg")
    sample.draw("Pylon", 80).resize((40, 30)).save(pylons / "icon.jpg")
    noise(size=(400, 300)).save(photos / "Insulator" / "static.jpg")
    api.add(path := tmp_path / "set.gridlens", photos, labels_from_folders=True)
    return path


def test_check_lists_each_planted_fault(messy, photos, cli):
    found = json.loads(cli("check", messy, "--json"))
    names = {kind: [e["path"].rpartition("/")[2] for e in found[kind]] for kind in [*found][2:]}
    assert found["duplicates"] == [
        [str(photos / "Pylon/0.jpg"), str(photos / "Transformer/twin.jpg")],
        [str(photos / "Pylon/1.jpg"), str(photos / "Pylon/copy.jpg")],
    ]
    assert (names["suspect_labels"][0], found["suspect_labels"][0]["suggested"]) == (
        "stray.jpg",
        "Insulator",
    )
    assert (names["blurred"], names["dark"], names["tiny"]) == (
        ["soft.jpg"],
        ["night.jpg"],
        ["icon.jpg"],
    )
    assert names["outliers"][0] == "static.jpg"
    assert "looks like “Insulator”" in cli("check", messy)


def test_fixes_keep_the_work_and_the_files_and_dismissed_stays_dismissed(messy, photos):
    files = sorted(photos.rglob("*"))
    with Project(messy) as project:
        evidence = checking.check(project, SILENT)
        findings = Findings(Curation.of(project), evidence)
        apart, plain = findings.by_kind[Kind.DUPLICATE]
        assert findings.plain_duplicates == [plain.ids]
        edits.label(project, {plain.ids[0]: None})
        edits.remark(project, [plain.ids[1]], note="Leaning")
        fixes.fix(findings, plain, 0)(project)
        snapshot = project.snapshot()
        row = snapshot.items.row_of(plain.ids[0])
        assert (snapshot.label_names[row], snapshot.remark(row).note) == ("Pylon", "Leaning")
        fixes.fix(findings, findings.by_kind[Kind.LABEL][0], 1)(project)
        for each in (apart, *findings.by_kind[Kind.DARK]):
            fixes.dismiss(findings, each)(project)
        project.undo()
        assert Findings(Curation.of(project), evidence).by_kind[Kind.DARK]
        project.redo()
    found = api.check(messy)
    assert (found["duplicates"], found["dark"]) == ([], [])
    assert api.status(messy)["classes"]["Insulator"] == 12
    assert sorted(photos.rglob("*")) == files


def test_repeats_cannot_inflate_a_score(real_model, tmp_path):
    for seed in range(24):  # the labels say nothing about the pictures
        (folder := tmp_path / "set" / "ab"[seed % 2]).mkdir(parents=True, exist_ok=True)
        image = sample.draw(sample.CLASSES[seed // 6 % len(sample.CLASSES)], seed)
        for quality in (95, 80, 60):
            image.save(folder / f"{seed} {quality}.jpg", quality=quality)
    result = api.evaluate(tmp_path / "set", shots=[10], episodes=30)
    assert len(result.confusion.ids) == 72
    assert max(result.confusion.accuracy, result.episodes[0].accuracy) < 0.65
