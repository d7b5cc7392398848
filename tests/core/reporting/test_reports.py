import json
import re
import shutil

import pytest
from PIL import Image
from pypdf import PdfReader

from gridlens.core import api
from gridlens.core.imaging.item import Box
from gridlens.core.importing import make_example_copies
from gridlens.core.project import class_edits, edits, regions
from gridlens.core.project.store import Project
from support import geotagged, noise, read_csv

NAMES = {"Insulator": "=1+1", "Pylon": "<b>R&D", "Solar panel": "../x", "Transformer": "unknown"}
NOTE = '#panic("x") *a* </p><script> {{ 7*7 }}'


@pytest.fixture
def inspected(flight, photos):
    """Pylons are defects. One region has every remark, and one photo is like no class."""
    Image.open(photos / "Pylon/9.jpg").save(photos / "gps.jpg", exif=geotagged(48.1234567, -3.5))
    noise(size=(480, 360)).save(photos / "stray.png")
    api.add(flight, photos)
    with Project(flight) as project:
        for each in project.classes():
            class_edits.rename_class(project, each.id, NAMES[each.name])
        regions.add_regions(project, [regions.NewRegion(41, Box(20, 10, 460, 350), "<b>R&D")])
        edits.remark(project, [43], severity=4, note=NOTE, asset="007")
        make_example_copies(project)
    api.mark_defect(flight, "<b>r&d", "high")
    return flight


def test_every_form_tells_the_same_and_text_stays_text(inspected, cli, tmp_path):
    out = tmp_path / "Flight 2026.05.04"
    assert "12 entries" in cli("export", inspected, "report", out)
    first, *rows = read_csv(out / "report.csv")
    assert (out / "report.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    expected = {"class": "<b>R&D", "severity": "critical", "confirmed": "yes", "asset": "'007"}
    expected |= {"latitude": "48.1234567", "time": "2026-05-04 10:20:30", "x": "20", "note": NOTE}
    assert expected.items() <= first.items()
    assert [row["confirmed"] for row in rows] == ["yes"] * 3 + ["no"] * 8
    assert (rows[-1]["class"], rows[-1]["status"], rows[-1]["severity"]) == ("", "unknown", "")

    features = json.loads((out / "report.geojson").read_text())["features"]
    assert features[0]["geometry"]["coordinates"] == [-3.5, 48.1234567]
    assert (features[-1]["geometry"], features[-1]["properties"]["class"]) == (None, None)

    page = (out / "report.html").read_text()
    assert "<script" not in page
    assert "&lt;b&gt;R&amp;D" in page
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"] * 13

    pdf = PdfReader(out / "report.pdf")
    text = " ".join(" ".join(each.extract_text() for each in pdf.pages).split())
    for words in (
        *NAMES.values(),
        NOTE,
        "48.123457, -3.500000",
        "Confirmed by a person",
        "Instant",
    ):
        assert words in text
    assert sum(len(each.images) for each in pdf.pages) == 13


def test_scopes_and_a_report_after_the_card_is_pulled(inspected, photos, home, tmp_path):
    api.report(inspected, tmp_path / "all.csv", scope="all")
    assert {row["class"] for row in read_csv(tmp_path / "all.csv")} >= {"'=1+1", "../x"}
    shutil.rmtree(photos)
    (home / "cache" / "photos.sqlite").unlink()
    api.report(inspected, tmp_path / "r.html", scope="confirmed")
    page = (tmp_path / "r.html").read_text()
    assert page.count('<img class="picture"') == page.count("(file missing)") == 4
    assert "48.123457" in page


def test_with_no_defect_marked_nothing_is_left_out(flight, tmp_path):
    assert "40 entries" in api.report(flight, tmp_path / "r.csv")


def test_copies_stay_inside_their_folder_and_unknown_has_its_own(inspected, photos, cli, tmp_path):
    cli("export", inspected, "folders", out := tmp_path / "sorted")
    counts = {each.name: len(list(each.iterdir())) for each in out.iterdir()}
    assert counts == {"=1+1": 10, "_b_R&D": 11, "_._x": 10, "unknown 2": 10, "Unknown": 1}
    assert (out / "Unknown/stray.png").read_bytes() == (photos / "stray.png").read_bytes()
    assert Image.open(out / "_b_R&D/gps at 20 10.jpg").size == (440, 340)


@pytest.mark.parametrize("what", ["report", "folders", "boxes"])
def test_no_export_overwrites_a_photo(inspected, photos, cli, what):
    before = {each: each.read_bytes() for each in photos.rglob("*.*")}
    (photos.parent / "link.csv").symlink_to(photos / "gps.jpg")
    for target in (photos / "gps.jpg", photos, photos.parent / "link.csv"):
        assert cli("export", inspected, what, target, fails=True).startswith("error:")
    assert {each: each.read_bytes() for each in photos.rglob("*.*")} == before
