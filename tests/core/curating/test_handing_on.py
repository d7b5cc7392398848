import errno
import hashlib
import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from gridlens.core import api
from gridlens.core.curating import packs
from gridlens.core.curating.unpacking import install_pack
from gridlens.core.engines.instant import InstantEngine
from gridlens.core.errors import GridlensError
from gridlens.core.imaging.cleaning import clean_files
from gridlens.core.imaging.decode import FULL_SIZE, decode
from gridlens.core.imaging.item import Box
from gridlens.core.project import class_edits, curation, edits, regions, runs
from gridlens.core.project.store import Project
from gridlens.resources import sample
from support import QUICK, encoded, geotagged, noise, read_csv, share_right

SECRET = "SN-4711"


def private(orientation=1):
    exif = geotagged(48, 11)
    exif[274], exif.get_ifd(0x8769)[0xA431] = orientation, SECRET
    return exif


def contents(path):
    with Project(path, edit=False) as project:
        state = curation.Curation.of(project)
    snapshot, names = state.snapshot, state.snapshot.split_rule.names
    rows = zip(snapshot.items.entries, snapshot.label_names, state.splits, strict=True)
    return sorted((item.name, label or "", names[split]) for item, label, split in rows)


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("kind", ["JPEG", "MPO", "PNG", "WEBP", "TIFF", "HEIF"])
def test_a_cleaned_file_has_no_metadata_and_shows_a_plain_loader_the_same(kind, orientation):
    import pillow_heif

    pillow_heif.register_heif_opener()
    image, notes = sample.draw("Pylon", 0).resize((96, 64)), PngImagePlugin.PngInfo()
    notes.add_text("Comment", SECRET)
    extras = {"comment": SECRET, "xmp": SECRET.encode(), "pnginfo": notes, "progressive": True}
    extras |= {"save_all": True, "append_images": [image]} if kind == "MPO" else {}
    data = encoded(image, kind, exif=private(orientation).tobytes(), **extras)
    seen = np.asarray(decode(data, FULL_SIZE).image, float)
    (whole, _), (part, _) = clean_files(data, [None, Box(2, 4, 30, 20)], keep_metadata=False)
    assert SECRET.encode() in data
    assert SECRET.encode() not in whole + part
    assert not Image.open(io.BytesIO(whole)).getexif()
    lossless = kind in ("PNG", "TIFF") or (kind in ("JPEG", "MPO") and orientation == 1)
    assert np.abs(np.asarray(Image.open(io.BytesIO(whole))) - seen).mean() <= 2 * (not lossless)
    assert Image.open(io.BytesIO(part)).size == (28, 16)
    kept = Image.open(io.BytesIO(clean_files(data, [None], keep_metadata=True)[0][0]))
    assert kept.getexif().get_ifd(0x8825)
    assert (kept.size[::-1], kept.getexif().get(274, 1)) == (seen.shape[:2], 1)


@pytest.fixture
def curated(known_photos, photos, tmp_path):
    sample.draw("Pylon", 40).save(photos / "Pylon" / "tagged.jpg", exif=private())
    sample.draw("Pylon", 40).save(photos / "Pylon" / "again.png")
    api.add(path := tmp_path / "set.gridlens", photos, labels_from_folders=True)
    return path


@pytest.mark.parametrize("by", ["item", "class"])
def test_an_export_loads_in_torchvision_and_comes_back_the_same(by, curated, photos, tmp_path, cli):
    from torchvision.datasets import ImageFolder

    for name, file in (("=1+1", "0"), ("../<b>R&D", "1")):  # too small to be in every part
        api.label(curated, name, photos / "Insulator" / f"{file}.jpg")
    cli("split", curated, "--by", by, "--seed", 3)
    cli("export", curated, "dataset", out := tmp_path / "out", "--credit", "<i>Line crew")
    rows = read_csv(out / "manifest.csv")
    assert all(
        hashlib.sha256((out / r["path"]).read_bytes()).hexdigest() == r["sha256"] for r in rows
    )
    assert len({r["split"] for r in rows if Path(r["path"]).stem in ("tagged", "again")}) == 1
    parts = [ImageFolder(out / each) for each in {r["split"] for r in rows}]
    assert (len(parts), sum(len(list(each)) for each in parts)) == (3, 42)
    numbered = {pair for each in parts for pair in each.class_to_idx.items()}
    assert len(numbered) == 6
    written = b"".join(each.read_bytes() for each in out.rglob("*") if each.is_file())
    assert not [e for e in (SECRET, str(tmp_path), "<i>Line") if e.encode() in written]
    assert (out / "data-card.html").read_text(encoding="utf-8").count("<img") == 6
    assert not api.add(back := tmp_path / "back.gridlens", out).remarks
    assert contents(back) == contents(curated)


def test_later_versions_and_imports_keep_the_split_and_the_groups(curated, photos, tmp_path):
    with Project(curated) as project:
        boxes = Box(0, 0, 150, 150), Box(160, 100, 300, 280), Box(90, 90, 200, 290)
        regions.add_regions(project, [regions.NewRegion(1, each, "N/A") for each in boxes])
    api.export_dataset(curated, first := tmp_path / "first")
    before = contents(curated)
    noise().save(photos / "Pylon" / "late.png")
    api.add(curated, photos, labels_from_folders=True)
    api.export_dataset(curated, tmp_path / "second")
    assert all(split for _, _, split in before)
    assert [each for each in contents(curated) if each[0] != "late.png"] == before
    next(first.glob("test/*Pylon/*")).rename(next(first.glob("test/*Insulator")) / "moved.jpg")
    api.add(back := tmp_path / "back.gridlens", first, labels_from_folders=True)
    assert ("moved.jpg", "Insulator", "") in contents(back)
    api.split(back, seed=1)
    assert len({split for _, label, split in contents(back) if label == "N/A"}) == 1


def test_a_full_disk_or_a_missing_photo_leaves_no_set(curated, photos, tmp_path, monkeypatch):
    before, write = set(tmp_path.iterdir()), Path.write_bytes

    def fill(path, data):
        if path.name == "7.jpg":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(GridlensError, match="disk is full"):
        api.export_dataset(curated, tmp_path / "out")
    (photos / "Pylon" / "3.jpg").unlink()
    with pytest.raises(GridlensError, match=r"3\.jpg is missing"):
        api.export_dataset(curated, tmp_path / "out")
    assert set(tmp_path.iterdir()) == before


def test_a_pack_classifies_without_the_originals_and_a_damaged_one_changes_nothing(
    curated, photos, new_photos, tmp_path, cli
):
    expected = [(row.label, row.status) for row in api.predict(curated, new_photos)]
    cli("export", curated, "pack", pack := tmp_path / "line.gridpack")
    shutil.rmtree(photos)
    with zipfile.ZipFile(pack) as archive:
        inside = b"".join(map(archive.read, archive.namelist()))
    assert not [each for each in (SECRET, str(tmp_path)) if each.encode() in inside]
    assert [(row.label, row.status) for row in api.predict(pack, new_photos)] == expected
    with Project(field := tmp_path / "field.gridlens", create=True) as project:
        class_edits.create_class(project, "transformer")
    cli("merge", field, pack)
    assert [row.label.capitalize() for row in api.predict(field, new_photos)] == [
        e[0] for e in expected
    ]
    assert not api.status(field)["stale"]
    api.export_pack(field, again := tmp_path / "again.gridpack")
    assert [row.label.capitalize() for row in api.predict(again, new_photos)] == [
        e[0] for e in expected
    ]
    api.add(field, new_photos / "Pylon")
    api.mark_defect(field, "Pylon")
    assert "5 entries" in api.report(field, tmp_path / "report.csv", scope="all")
    api.train(field)
    assert share_right(api.predict(field, new_photos / "Pylon")) > 0.7
    with Project(tmp_path / "undone.gridlens", create=True) as project:
        install_pack(project, packs.read_pack(pack))
        project.undo()
        assert (project.classes(), runs.active_id(project)) == ((), 0)
    whole, before = pack.read_bytes(), field.read_bytes()
    for damaged, cause in (
        (whole[:-500], "cut short"),
        (whole[:-9000] + bytes(9) + whole[-8991:], "CRC"),
    ):
        pack.write_bytes(damaged)
        assert cause in cli("merge", field, pack, fails=True)
    assert field.read_bytes() == before


def test_a_pack_carries_a_trained_model(zoo, flight, photos, tmp_path):
    api.train(flight, engine="entropy")
    api.export_pack(flight, pack := tmp_path / "line.gridpack")
    rows = [list(api.predict(each, photos / "Pylon/7.jpg")) for each in (flight, pack)]
    assert rows[0] == rows[1]


def test_a_pack_carries_a_student_also_without_one_of_its_classes(flight, new_photos, tmp_path):
    def verdicts(source):
        return [(row.label, row.status, row.engine) for row in api.predict(source, new_photos)]

    api.train(flight, engine="distil", **QUICK)
    with Project(flight) as project:
        class_edits.delete_class(project, 2)
    api.export_pack(flight, pack := tmp_path / "line.gridpack")
    api.merge(field := tmp_path / "field.gridlens", pack)
    assert verdicts(flight) == verdicts(pack) == verdicts(field)
    api.export(flight, student := tmp_path / "student.onnx")
    api.use(field, student)  # as a backbone, under a head that refits
    api.export_pack(field, pack)
    assert [each[0] for each in verdicts(pack)] == [each[0] for each in verdicts(field)]


def test_a_packs_examples_are_not_added_beside_their_originals(
    flight, photos, tmp_path, monkeypatch
):
    studies, study = [], InstantEngine.study
    monkeypatch.setattr(InstantEngine, "study", lambda *a: studies.append(a) or study(*a))
    api.export_pack(flight, pack := tmp_path / "line.gridpack")
    assert len(studies) == 1
    before = contents(flight)
    assert "held 12 of the examples already." in api.merge(flight, pack)
    assert (contents(flight), api.status(flight)["stale"]) == (before, False)
    assert not (tmp_path / "line examples").exists()
    api.add(field := tmp_path / "field.gridlens", photos / "Pylon")
    api.label(field, "Mast", photos / "Pylon/0.jpg")
    assert "2 labelled now, 1 in conflict" in api.merge(field, pack)
    status = api.status(field)
    assert (status["photos"], status["classes"]["Pylon"], status["classes"]["Mast"]) == (19, 2, 1)


def test_a_merge_matches_by_content_keeps_both_sides_and_settles_nothing(
    real_model, photos, tmp_path
):
    ours, theirs = tmp_path / "ours.gridlens", tmp_path / "theirs.gridlens"
    other = shutil.copytree(photos / "Pylon", tmp_path / "renamed")
    noise().save(other / "new.png")
    api.add(ours, photos / "Pylon")
    api.add(theirs, other)
    api.label(ours, "Pylon", [photos / f"Pylon/{n}.jpg" for n in (0, 1)])
    api.label(theirs, "pylon", [other / "0.jpg", other / "2.jpg"])
    api.label(theirs, "Mast", [other / "1.jpg", other / "new.png"])
    with Project(theirs) as project:
        regions.add_regions(project, [regions.NewRegion(5, Box(5, 5, 90, 90), "Bolt")])
        edits.remark(project, [1], note="Rusty")
    shutil.rmtree(other)
    before = contents(ours)
    assert "1 in conflict" in api.merge(ours, theirs)
    labels = {name: label for name, label, _ in contents(ours) if label}
    assert labels == dict.fromkeys(["0.jpg", "1.jpg", "2.jpg"], "Pylon") | {
        "new.png": "Mast",
        "4.jpg at 5, 5": "Bolt",
    }
    (conflict,) = api.check(ours)["conflicts"]
    assert conflict["claims"] == [{"label": "Mast", "source": "theirs.gridlens"}]
    api.label(ours, "Pylon", photos / "Pylon/1.jpg")
    merged = contents(ours)
    assert "conflict" not in api.merge(ours, theirs)
    assert contents(ours) == merged
    with Project(ours) as project:
        assert project.snapshot().remark(0).note == "Rusty"
        assert not project.examples_without_copy()
    theirs.write_bytes(theirs.read_bytes()[:20_000])
    with pytest.raises(GridlensError, match="theirs"):
        api.merge(ours, theirs)
    assert contents(ours) == merged != before


def test_a_table_labels_what_is_open_and_disputes_the_rest(flight, photos, tmp_path, cli):
    lines = ["Pylon/0.jpg;Mast", "pylon\\5.JPG;Pylon", "Pylon/6.jpg;a", "Pylon/6.jpg;b", "7.jpg;c"]
    (table := tmp_path / "labels.csv").write_text("\n".join(["Photo;Class", *lines]))
    assert cli("add", flight, "--labels", table) == "Took 1 label, 2 in conflict, 1 skipped.\n"
    assert "4 photos are named “7.jpg”" in cli.errors
    found = {e["label"]: [c["label"] for c in e["claims"]] for e in api.check(flight)["conflicts"]}
    assert found == {"Pylon": ["Mast"], None: ["a", "b"]}
    table.write_text("file,label\nflight/Pylon/8.jpg,a\nPylon/8.jpg,b\ntower 9/9.jpg,c\n")
    report = api.add(other := tmp_path / "one.gridlens", photos / "Pylon", labels=table)
    assert (report.conflicts, len(report.left_out), api.status(other)["labelled"]) == (1, 1, 0)
    table.write_text("file,label\nelsewhere.jpg,x\n")
    assert "No row" in cli(
        "add", new := tmp_path / "new.gridlens", photos, "--labels", table, fails=True
    )
    assert not new.exists()
