"""The limits in docs/files.md, and small files that unpack large."""

import io
import json
import os
import struct
import subprocess
import sys
import zipfile
import zlib
from types import SimpleNamespace

import openpyxl
import pytest

from gridlens.core import api, reporting
from gridlens.core.api import inputs
from gridlens.core.errors import GridlensError
from gridlens.core.features import weights
from gridlens.core.imaging.item import Box
from gridlens.core.imaging.photo import Photo
from gridlens.core.imaging.scan import Scan, scan
from gridlens.core.jobs.progress import SILENT
from gridlens.core.project import class_edits, edits, photo_edits, regions
from gridlens.core.project.history import Step
from gridlens.core.training import running
from support import add_fake_photos, encoded, noise

SPARE_MEGABYTES = 300
READ_UNDER_A_CAP = f"""
import resource, sys
from pathlib import Path

import chardet, psutil, python_calamine, yaml
from gridlens.core.curating.packs import read_pack
from gridlens.core.errors import GridlensError
from gridlens.core.exchange.annotations import read_annotations
from gridlens.core.exchange.class_lists import read_classes
from gridlens.core.exchange.label_tables import read_labels
from gridlens.core.exchange.model_reading import ExportedModel
from gridlens.core.imaging.decode import decode, read_file

READERS = dict(
    photo=lambda path: decode(read_file(path), 224),
    boxes=lambda path: [each.name for each in read_annotations(path).entries],
    labels=lambda path: [row[:3] for row in read_labels(path).rows],
    classes=read_classes,
    pack=read_pack,
    model=ExportedModel.open,
)
cap = psutil.Process().memory_info().vms + {SPARE_MEGABYTES} * 10**6
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in map(Path, sys.argv[1:]):
    try:
        said = READERS[path.name.split()[0]](path)
    except GridlensError as error:
        said = error
    print(ascii(str(said)), flush=True)
"""


def sparse(size):
    def make(path):
        path.touch()
        os.truncate(path, size)

    return make


def text(content, times=1):
    return lambda path: path.write_text(content * times)


def png_of(side):
    data = bytearray(encoded(noise(), "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return lambda path: path.write_bytes(data)


def tiff_of(side):
    data = encoded(noise(), "TIFF")
    for tag, old in ((256, 96), (257, 64)):
        data = data.replace(*(struct.pack("<HHII", tag, 4, 1, each) for each in (old, side)))
    return lambda path: path.write_bytes(data)


def bomb(name, megabytes, declared=None):
    """An archive of spaces. One compressed block is repeated, which is quick to make."""

    def make(path):
        packer = zlib.compressobj(wbits=-15)
        block = packer.compress(b" " * 10**6) + packer.flush(zlib.Z_FULL_FLUSH)
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(name, block * megabytes + packer.flush())
            member = archive.getinfo(name)
            member.compress_type = zipfile.ZIP_DEFLATED
            member.file_size = declared or megabytes * 10**6

    return make


def workbook(*strays, merged=None):
    def make(path):
        book = openpyxl.Workbook()
        for row in (["file", "label"], ["1.jpg", "a"]):
            book.active.append(row)
        for row, column in strays:
            book.active.cell(row, column, "x")
        book.save(saved := io.BytesIO())
        end = b"</sheetData>"
        merge = b'<mergeCells><mergeCell ref="%b"/></mergeCells>' % merged if merged else b""
        with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as copy:
            for name in source.namelist():
                copy.writestr(name, source.read(name).replace(end, end + merge))

    return make


def open_row(*cells, times=1):
    """Each cell is its text, or None, and how often it repeats."""
    filled = 'office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    tags = (
        f'<table:table-cell table:number-columns-repeated="{n}" '
        + (filled.format(words) if words else "/>")
        for words, n in cells
    )
    return (
        f'<table:table-row table:number-rows-repeated="{times}">{"".join(tags)}</table:table-row>'
    )


def open_document(*more):
    def make(path):
        top = open_row(("file", 1), ("label", 1), (None, 16382)), open_row(("1.jpg", 1), ("a", 1))
        table = f'<table:table table:name="Sheet">{"".join((*top, *more))}</table:table>'
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            archive.writestr("content.xml", table)

    return make


def binary_workbook(path):
    span = b"\x94\x01\x10" + struct.pack("<4I", 0, 2**20 - 1, 0, 2**14 - 1)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/workbook.bin", "")
        archive.writestr("xl/worksheets/sheet1.bin", b"\x81\x01\x00" + span)


def pack_of(count):
    def make(path):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("pack.json", json.dumps({"format": 1, "classes": [{}] * count}))

    return make


def yolo_with(class_list):
    def make(path):
        path.mkdir()
        (path / "a.txt").write_text("0 0.5 0.5 0.2 0.2")
        (path / "data.yaml").write_text(class_list)

    return make


def outlined(path):
    box = {"image_id": 0, "category_id": 0, "bbox": [1, 1, 9, 9], "segmentation": [[0.5] * 5000]}
    head = {"images": [{"id": 0, "file_name": "a.jpg"}], "categories": [{"id": 0, "name": "rust"}]}
    boxes = ",".join([json.dumps(box)] * 1500)
    path.write_text(f'{json.dumps(head)[:-1]}, "annotations": [{boxes}]}}')


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
ENTITIES = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 9}">' for n in range(12))
CLEAN = "[('Sheet, row 2', '1.jpg', 'a')]"
FILES = {
    "photo large.jpg": (sparse(2 * 10**9 + 1), "limit of 2 GB"),
    "photo wide.png": (png_of(17_321), "limit of 300 MP"),
    "photo wide.tif": (tiff_of(17_321), "limit of 300 MP"),
    "boxes large.json": (sparse(500 * 10**6 + 1), "limit of 500 MB"),
    "boxes deep.json": (text("[", 10**6), "not a COCO file"),
    "boxes lists.json": (text("[],", 4_000_001), "limit of 4,000,000 lists and records"),
    "boxes outlined.json": (outlined, "'rust', 'rust'"),
    "boxes large.xml": (sparse(10**7 + 1), "limit of 10 MB"),
    "boxes entities.xml": (
        text(f'<!DOCTYPE a [<!ENTITY a0 "ha">{ENTITIES}]><annotation>&a12;</annotation>'),
        "amplification",
    ),
    "boxes long.txt": (text("a\n", 5 * 10**6), "limit of 100,000 lines"),
    "boxes aliases": (yolo_with(f"a0: &a0 ha\n{ALIASES}names: [*a12]"), "no plain list of names"),
    "boxes deep": (yolo_with("names: " + "[" * 600), "not valid YAML"),
    "boxes long": (yolo_with("names:\n" + "- a\n" * 10**5), "limit of 200,000 characters"),
    "labels large.csv": (sparse(10**8 + 1), "limit of 100 MB"),
    "labels wide.csv": (text(",", 10**7 + 1), "limit of 10,000,000 cells"),
    "labels long.csv": (text("a\n", 2**20 + 1), "limit of 1,048,576 rows"),
    "labels ragged.csv": (text("a," * 9000 + "\nb,c" * 9000), "limit of 10,000,000 cells"),
    "labels bomb.xlsx": (bomb("xl/sharedStrings.xml", 501), "limit of 500 MB"),
    "labels lying.xlsx": (bomb("xl/sharedStrings.xml", 900, declared=99), "is damaged"),
    "labels low.xlsx": (workbook((2**20, 26)), CLEAN),
    "labels far.xlsx": (workbook((2**20, 2**14), (3, 9000)), CLEAN),
    "labels merged.xlsx": (workbook(merged=b"C1:XFD1048576"), CLEAN),
    "labels diagonal.xlsx": (workbook(*((n, n) for n in range(3, 4000))), "10,000,000 cells"),
    "labels low.ods": (
        open_document(open_row((None, 1), times=1048573), open_row((None, 25), ("x", 1))),
        CLEAN,
    ),
    "labels padded.ods": (open_document(open_row((None, 16384), times=9999)), CLEAN),
    "labels filled.ods": (open_document(open_row(("x", 9000), times=9000)), "10,000,000 cells"),
    "labels far.xlsb": (binary_workbook, "10,000,000 cells"),
    "classes many.csv": (text("\n".join(f"c{n}" for n in range(1001))), "at most 1,000 classes"),
    "classes long.csv": (text("x", 121), "at most 120 characters"),
    "model large.onnx": (sparse(10**9 + 1), "limit of 1 GB"),
    "pack large.gridpack": (sparse(10**9 + 1), "limit of 1 GB"),
    "pack bomb.gridpack": (bomb("model.safetensors", 1001), "limit of 1 GB"),
    "pack nearly.gridpack": (bomb("model.safetensors", 999), "far more than a class pack"),
    "pack lying.gridpack": (bomb("pack.json", 900, declared=99), "CRC"),
    "pack many.gridpack": (pack_of(1001), "at most 1,000 classes"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_files_past_a_limit_or_that_unpack_large_are_answered_in_little_memory(tmp_path):
    for name, (make, _) in FILES.items():
        make(tmp_path / name)
    command = [sys.executable, "-c", READ_UNDER_A_CAP, *FILES]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    said = dict(zip(FILES, done.stdout.splitlines(), strict=False))
    assert not done.returncode, (list(FILES)[len(said) :][:1], done.stderr)
    assert not {name: words for name, words in said.items() if FILES[name][1] not in words}


def test_a_project_takes_nothing_past_its_limits(project):
    add_fake_photos(project, 1)
    with project.transaction() as db:
        rows = ((f"class {n}",) for n in range(1000))
        db.executemany("INSERT INTO classes (name, colour, hotkey) VALUES (?, '', '')", rows)
    edits.remark(project, [1], note="x" * 2000, asset="x" * 120)
    class_edits.rename_class(project, 1, "x" * 120)
    before = project.path.read_bytes()
    photos = [(Photo("/nowhere.jpg", "0" * 32, 1, 4, 3), None)] * 150_000
    boxes = [regions.NewRegion(1, Box(0, 0, 2, 2), proposed=True)] * 300_001
    for edit, limit in (
        (lambda: photo_edits.add_photos(project, Step("Add"), photos, {}, {}), "150,000 photos"),
        (lambda: regions.add_regions(project, boxes), "300,000 regions"),
        (lambda: class_edits.create_class(project, "one more"), "1,000 classes"),
        (lambda: class_edits.rename_class(project, 1, "x" * 121), "120 characters"),
        (lambda: edits.remark(project, [1], asset="x" * 121), "asset ID 120"),
        (lambda: edits.remark(project, [1], note="x" * 2001), "2,000 characters"),
    ):
        with pytest.raises(GridlensError, match=limit):
            edit()
    assert project.path.read_bytes() == before


def test_a_command_takes_no_more_photos_than_a_project(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "scan", lambda _: Scan(dict.fromkeys(range(150_001))))
    with pytest.raises(GridlensError, match="limit of 150,000 photos"):
        api.add(tmp_path / "new.gridlens", tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="its paths are too short")
def test_folders_nested_too_deeply_are_reported(tmp_path):
    tmp_path.joinpath(*"a" * 102).mkdir(parents=True)
    assert "limit of 100 folders" in scan([tmp_path]).skipped[0].reason


@pytest.mark.parametrize("name", ["report.pdf", "report.html"])
def test_a_report_too_long_for_pictures_is_not_begun(name, tmp_path):
    with pytest.raises(GridlensError, match="limit of 10,000"):
        reporting.write_report(SimpleNamespace(entries=range(10_001)), tmp_path / name, SILENT)
    assert not list(tmp_path.iterdir())


def test_a_run_past_a_limit_is_refused_when_it_is_planned(project):
    add_fake_photos(project, 30_001)
    for name in "ab":
        class_edits.create_class(project, name)
    with project.transaction() as db:
        db.execute("UPDATE items SET class_id = 1 + id % 2")
    snapshot, alphas = project.snapshot(), list(range(1, 12))
    for engine, kind, given, limit in (
        ("ensemble", "train", {}, "30,000 examples"),
        ("entropy", "train", {}, "12,000 examples"),
        ("ensemble", "train", {"backbones": [f"net{n}.tag" for n in range(7)]}, "6 backbones"),
        ("distil", "train", {"views": 64}, "500,000 views"),
        ("distil", "sweep", {"alpha1_values": [*range(101)], "alpha2_values": alphas}, "100 stud"),
    ):
        with pytest.raises(GridlensError, match=f"limit of {limit}"):
            running.plan(engine, kind, snapshot, given, ())


def test_weights_past_the_limit_are_not_read(tmp_path, monkeypatch):
    sparse(10**9 + 1)(path := tmp_path / "model.safetensors")
    monkeypatch.setattr(weights, "_download", lambda *_, **__: path)
    monkeypatch.setattr(weights, "safe_open", None)
    with pytest.raises(GridlensError, match="limit of 1,000 MB"):
        weights.load_weights(weights.weights_named("large.tag"))
