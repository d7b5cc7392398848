"""Each reader that Gridlens wrote, on damaged files: a result or a message, and nothing else."""

import io
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from gridlens.core.errors import GridlensError
from gridlens.core.exchange.annotations import read_annotations
from gridlens.core.exchange.class_lists import read_classes
from gridlens.core.exchange.label_tables import read_labels
from gridlens.core.imaging.capture import read_capture
from gridlens.core.imaging.cleaning import clean_files
from gridlens.core.imaging.decode import decode
from support import coco, encoded, geotagged, noise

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
