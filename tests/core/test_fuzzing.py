"""Each reader that Gridlens wrote, on damaged files: a result or a message, and nothing else."""

import io
import json
import os
import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from random import Random

import numpy as np
import onnx
import onnx.parser
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from safetensors.numpy import load, save

from gridlens.core import api
from gridlens.core.curating.merging import merge_project
from gridlens.core.curating.packs import read_pack
from gridlens.core.curating.unpacking import install_pack
from gridlens.core.engines.contract import Model
from gridlens.core.engines.fixed import FixedEngine
from gridlens.core.engines.student import StudentHead, StudentSpace
from gridlens.core.errors import GridlensError
from gridlens.core.exchange.annotations import read_annotations
from gridlens.core.exchange.class_lists import read_classes
from gridlens.core.exchange.label_tables import read_labels
from gridlens.core.exchange.model_reading import ExportedModel
from gridlens.core.exchange.model_writing import model_file
from gridlens.core.features.backbones import OnnxBackbone
from gridlens.core.imaging.capture import read_capture
from gridlens.core.imaging.cleaning import clean_files
from gridlens.core.imaging.decode import decode
from gridlens.core.imaging.item import Box
from gridlens.core.project import curation, regions
from gridlens.core.project.snapshot import SEVERITIES, SplitRule
from gridlens.core.project.store import Project
from support import KINDS, coco, encoded, geotagged, home_in, noise

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "80"))
VOC = (
    "<annotation><filename>a.jpg</filename><size><width>90</width><height>60</height></size>"
    "<object><name>rust</name><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>30</xmax><ymax>40</ymax>"
    "</bndbox></object></annotation>"
)
TOKENS = [
    b",",
    b";",
    b"\t",
    b"\n",
    b'"',
    b"0",
    b"1",
    b"-1",
    b"1e999",
    b"null",
    b"nan",
    b"[]",
    b"{}",
]
TOKENS += [b"label", b"file", b"name", b"description", b"b.png", b"\xff", b"\0", b""]


def photo(path):
    read_capture(str(path))
    seen = decode(data := path.read_bytes(), 224)
    ((cleaned, _),) = clean_files(data, [None], keep_metadata=False)
    assert Image.open(io.BytesIO(cleaned)).convert("RGB").size == (seen.width, seen.height)


READERS = {
    "labels.csv": (read_labels, b'Title\nfile,label,split\na/1.jpg,"x, y",train\n2.jpg,z,val\n'),
    "manifest.csv": (read_labels, b"path,label,split,sha256,group\n1.jpg,x,val,a,1\n2.jpg,z,,b,1"),
    "ones.csv": (read_labels, b"image;a;b\n1;1;0\n2;0;1\n"),
    "classes.csv": (read_classes, b"class,description,target,severity\nx,y,40,high\nz,,,\n"),
    "coco.json": (read_annotations, json.dumps(coco({"a.jpg": [("x", (1, 2, 30, 40))]})).encode()),
    "a.xml": (read_annotations, VOC.encode()),
    "a.txt": (read_annotations, b"0 0.5 0.5 0.2 0.2\n1 0.1 0.1 0.2 0.1 0.2 0.3\n"),
    "a.jpg": (photo, encoded(noise(size=(24, 16)), "JPEG", exif=geotagged(48, 11))),
    "a.png": (photo, encoded(noise(size=(8, 6)), "PNG", exif=geotagged(48, 11))),
}
CHANGES = st.tuples(
    st.floats(0, 1), st.integers(0, 9), st.sampled_from(TOKENS) | st.binary(max_size=3)
)


@pytest.mark.parametrize("name", READERS)
@settings(max_examples=ROUNDS)
@given(st.lists(CHANGES, min_size=1, max_size=4))
def test_a_damaged_file_gives_a_result_or_a_message(name, changes):
    read, data = READERS[name]
    for place, length, token in changes:
        start = int(place * len(data))
        data = data[:start] + token + data[start + length :]
    with tempfile.TemporaryDirectory() as folder, suppress(GridlensError):
        (path := Path(folder, name)).write_bytes(data)
        read(path)


GONE = object()
WRONG_JSON = [GONE, None, True, -1, 10**30, 1.5, float("nan"), "", "x", "x" * 3000, [], [[]], {}]


def damaged_bytes(data, rounds=ROUNDS):
    """Half of the damage lands near an end, where headers and directories are."""
    chance = Random(0)
    for _ in range(rounds):
        near = chance.randrange(min(len(data), 1500))
        at = chance.choice([near, len(data) - 1 - near, *chance.sample(range(len(data)), 2)])
        length = chance.choice([1, 4, 512])
        yield chance.choice(
            [
                data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :],
                data[:at] + chance.randbytes(length) + data[at + length :],
                data[:at] + chance.choice([b"\0", b"\xff"]) * length + data[at + length :],
                chance.choice([data[:at], data[:at] + data[at + length :]]),
            ]
        )


def damaged_json(value):
    """With each part in turn missing, or of a wrong kind. Of a list, only its first."""
    yield from WRONG_JSON
    if isinstance(value, dict):
        for key, part in value.items():
            for new in damaged_json(part):
                yield {k: v for k, v in (value | {key: new}).items() if v is not GONE}
    elif isinstance(value, list) and value:
        for new in damaged_json(value[0]):
            yield [each for each in (new, *value[1:]) if each is not GONE]


def damaged_arrays(arrays):
    for name, array in arrays.items():
        yield {key: each for key, each in arrays.items() if key != name}
        for new in (array[:-1], array[:1], array[None], array.astype(bool), array * np.nan):
            yield arrays | {name: np.ascontiguousarray(new)}


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def results(read, path, versions):
    """Of those that are not refused. A refusal must name the file."""
    found, refusals = [], []
    for data in versions:
        path.write_bytes(data)
        try:
            found.append(read(path))
        except GridlensError as error:
            refusals.append(str(error))
    assert refusals
    assert not [each for each in refusals if path.name not in each]
    return found


@pytest.fixture(scope="module")
def curated(tmp_path_factory, prepared_network, drawn_once):
    """A project with a row in every table that a merge reads. Its pack lies beside it."""
    folder = tmp_path_factory.mktemp("curated")
    with home_in(folder, prepared_network):
        for kind in KINDS[:3]:
            photos = [drawn_once / kind / f"{n}.jpg" for n in range(2)]
            api.add(path := folder / "set.gridlens", photos)
            api.label(path, kind, photos)
        api.export_pack(path, path.with_suffix(".gridpack"))
        with Project(path) as project:
            regions.add_regions(project, [regions.NewRegion(1, Box(5, 5, 90, 90), "Pylon")])
            curation.store_split(project, SplitRule(), {1: 1, 2: 3})
            curation.dismiss(project, "blurred", ["0" * 32])
            with project.transaction() as db:
                db.execute("INSERT INTO claims VALUES (NULL, 1, 2, 'a table', 0)")
    return path


def packed_verdicts(path):
    model = read_pack(path).ready_model
    features = np.random.default_rng(0).normal(size=(4, model.engine.backbone.feature_count))
    return model.classes, [each.tolist() for each in model.score(features.astype(np.float32))]


def restructured_packs(members):
    facts, arrays = json.loads(members["pack.json"]), load(members["model.safetensors"])
    for name in members:
        yield zipped({key: data for key, data in members.items() if key != name})
        yield zipped(members | {name: members[name][:-200]})
    for wrong in damaged_json(facts):
        yield zipped(members | {"pack.json": "" if wrong is GONE else json.dumps(wrong)})
    for wrong in damaged_arrays(arrays):
        yield zipped(members | {"model.safetensors": save(wrong)})
    for header in (b"\xff" * 8, (10**8).to_bytes(8, "little")):
        yield zipped(members | {"model.safetensors": header + members["model.safetensors"][8:]})


def test_a_damaged_pack_is_refused_or_predicts_the_same(curated, tmp_path):
    whole = curated.with_suffix(".gridpack")
    expected = packed_verdicts(whole)
    for versions in (damaged_bytes(whole.read_bytes()), restructured_packs(members_of(whole))):
        found = results(packed_verdicts, tmp_path / "a.gridpack", versions)
        assert found == [expected] * len(found)


def test_a_pack_without_a_checksum_opens_and_is_checked_as_far_as_it_can_be(curated, tmp_path):
    members = members_of(whole := curated.with_suffix(".gridpack"))
    classes = json.loads(members["pack.json"])["classes"]
    older = [{key: value for key, value in each.items() if key != "originals"} for each in classes]
    members["pack.json"] = json.dumps({"format": 1, "classes": older}).encode()
    (path := tmp_path / "a.gridpack").write_bytes(zipped(members))
    assert packed_verdicts(path) == packed_verdicts(whole)
    for number, pack in enumerate(results(read_pack, path, restructured_packs(members))):
        assert len(pack.classes) == 3
        with Project(tmp_path / f"{number}.gridlens", create=True, scratch=True) as project:
            assert "Took in" in install_pack(project, pack)


@pytest.fixture(scope="module")
def tiny_model():
    """A student that goes by a photo's mean colour."""
    network = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["" : 18]>
        colour (uint8[1, 8, 8, 3] pixels) => (float[1, 3] features) <int64[2] axes = {1, 2}> {
            values = Cast <to = 1> (pixels)
            features = ReduceMean <keepdims = 0> (values, axes)
        }"""
    ).SerializeToString()
    chance = np.random.default_rng(0)
    head = StudentHead(*(chance.random(s, np.float32) / 99 for s in ((3, 2), 2, (3, 1), 1)))
    engine = FixedEngine("distil", OnnxBackbone("Colour", 8, 3, network), StudentSpace(head))
    return model_file(Model(engine, engine.space, head, ("a", "b")), network, np.arange(4))


def exported_verdict(path):
    model = ExportedModel.open(path)
    label, status, chances = model.run(model.pixels(encoded(noise(), "PNG")))
    return model.classes[label], status, chances.tolist(), model.facts["engine"]


def with_facts(data, facts):
    model = onnx.load_from_string(data)
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in facts.items()})
    return model.SerializeToString()


def test_a_damaged_model_is_refused_or_predicts_the_same(tiny_model, tmp_path):
    (path := tmp_path / "a.onnx").write_bytes(tiny_model)
    expected, facts = exported_verdict(path), ExportedModel.open(path).facts
    changed = (with_facts(tiny_model, e) for e in damaged_json(facts) if isinstance(e, dict))
    for versions in (damaged_bytes(tiny_model, 4 * ROUNDS), changed):
        found = results(exported_verdict, path, versions)
        assert found == [expected] * len(found)


def test_a_model_without_a_checksum_opens_and_its_facts_are_checked(tiny_model, tmp_path):
    (path := tmp_path / "a.onnx").write_bytes(tiny_model)
    expected, facts = exported_verdict(path), ExportedModel.open(path).facts
    del facts["checksum"]
    path.write_bytes(older := with_facts(tiny_model, facts))
    assert exported_verdict(path) == expected
    changed = (with_facts(older, each) for each in damaged_json(facts) if isinstance(each, dict))
    assert all(each[1:3] == expected[1:3] for each in results(exported_verdict, path, changed))
    results(exported_verdict, path, damaged_bytes(older))


def test_a_damaged_workbook_is_refused_or_lists_the_same_classes(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Class", "Description", "Target"], ["rust", "Brown", 40], ["intact"]):
        book.active.append(row)
    book.save(path := tmp_path / "classes.xlsx")
    expected, members = read_classes(path), members_of(path)
    lacking = (zipped({k: v for k, v in members.items() if k != name}) for name in members)
    whole = zipped(members)  # not compressed, so that damage leaves it readable
    for versions in (damaged_bytes(whole), lacking):
        found = results(read_classes, path, versions)
        assert found == [expected] * len(found)
    sheet = members[name := "xl/worksheets/sheet1.xml"]
    places = (b"A0", b"A99999999999", b"ZZZZZZZZ1", b"1", b"XFD1048576")
    wrong = [*damaged_bytes(sheet), *(sheet.replace(b'"A3"', b'"%b"' % each) for each in places)]
    results(read_classes, path, (zipped(members | {name: each}) for each in wrong))


def restructured_projects(whole, scratch):
    """With each table gone or empty, and each column gone or holding nonsense."""
    with closing(sqlite3.connect(whole)) as db:
        columns = db.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND t.name NOT IN ('sqlite_sequence', 'runs', 'models')"
        ).fetchall()
    changes = {f"{verb} {t}" for t, _ in columns for verb in ("DROP TABLE", "DELETE FROM")}
    for table, column in columns:
        changes.add(f"ALTER TABLE {table} RENAME {column} TO other")
        last = f"WHERE rowid = (SELECT max(rowid) FROM {table})"
        for value in ("NULL", "'x'", "x'00ff'", "-7", "1 << 62"):
            changes.add(f"UPDATE {table} SET {column} = {value} {last}")
    for change in sorted(changes):
        shutil.copy(whole, scratch)
        with suppress(sqlite3.Error), closing(sqlite3.connect(scratch)) as db:
            db.executescript(f"PRAGMA synchronous = OFF; {change}")
            yield scratch.read_bytes()


def test_a_damaged_project_is_refused_or_merges_into_a_sound_one(curated, tmp_path):
    with Project(ours := tmp_path / "ours.gridlens", create=True):
        pass
    before = ours.read_bytes()

    def merge(theirs):
        ours.write_bytes(before)
        with Project(ours, scratch=True) as project:
            project.query("PRAGMA synchronous = OFF")
            opened = ours.read_bytes()
            try:
                merge_project(project, theirs)
            except GridlensError:
                assert ours.read_bytes() == opened
                raise
            snapshot = curation.Curation.of(project).snapshot
            assert snapshot.data_version
            assert all(SEVERITIES[each.severity] is not None for each in snapshot.classes)

    restructured = restructured_projects(curated, tmp_path / "scratch")
    for versions in (damaged_bytes(curated.read_bytes()), restructured):
        assert results(merge, tmp_path / "theirs.gridlens", versions)


def test_a_damaged_project_is_refused_or_opens(curated, tmp_path):
    restructured = restructured_projects(curated, tmp_path / "scratch")
    for versions in (restructured, damaged_bytes(curated.read_bytes())):
        assert results(api.status, tmp_path / "a.gridlens", versions)
