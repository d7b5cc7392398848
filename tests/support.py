"""Helpers that several test modules use."""

import csv
import io
import os
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from gridlens.core.features import device
from gridlens.core.imaging.photo import Photo
from gridlens.core.project import photo_edits
from gridlens.core.project.history import Step
from gridlens.resources import sample

KINDS = ("Insulator", "Pylon", "Solar panel", "Transformer")
PER_KIND = 10
PAIR = ["resnet18", "mobilenetv3"]
QUICK = {"student": "conv4", "side": 32, "views": 2, "epochs": 12, "batch": 16}


@contextmanager
def home_in(folder, prepared_network):
    """A home of its own, for a fixture that outlasts one test."""
    (folder / "cache").mkdir()
    os.link(prepared_network, folder / "cache" / prepared_network.name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRIDLENS_HOME", str(folder))
        patch.setenv("GRIDLENS_DEVICE", "cpu")
        patch.setattr(device, "_loaded", {})
        yield


def noise(seed=0, size=(96, 64)):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)
    return Image.fromarray(pixels)


def encoded(image, kind, **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def add_fake_photos(project, count, start=0):
    photos = [Photo(f"/nowhere/{n}.jpg", f"{n:032x}", 1, 4, 3) for n in range(start, start + count)]
    photo_edits.add_photos(project, Step("Add photos"), [(photo, None) for photo in photos], {}, {})


def scene(seed):
    """A frame with two strings side by side and a small one, and their boxes."""
    chance, image = np.random.default_rng(seed), sample.draw("Tree", seed).resize((640, 360))
    x, y, small = chance.integers((20, 20, 420), (200, 130, 560)).tolist()
    boxes = [(x, y, x + 56, y + 200), (x + 76, y, x + 132, y + 200), (small, y, small + 32, y + 80)]
    pen = ImageDraw.Draw(image)
    for left, top, right, bottom in boxes:
        pen.line([(left + right) / 2, top, (left + right) / 2, bottom], "#444", (right - left) // 5)
        for edge in np.linspace(top, bottom, 9)[:-1]:
            pen.ellipse([left, edge, right, edge + (bottom - top) / 10], "#8a3b1c", "#2a1208", 2)
    return image, boxes


def coco(frames):
    """`frames` has, for each file name, pairs of a class and left, top, right and bottom."""
    names = sorted({name for boxes in frames.values() for name, _ in boxes})
    return {
        "images": [{"id": n, "file_name": file} for n, file in enumerate(frames)],
        "categories": [{"id": n, "name": name} for n, name in enumerate(names)],
        "annotations": [
            {"image_id": n, "category_id": names.index(name), "bbox": [x, y, x1 - x, y1 - y]}
            for n, boxes in enumerate(frames.values())
            for name, (x, y, x1, y1) in boxes
        ],
    }


def geotagged(north, east, taken="2026:05:04 10:20:30"):
    exif = Image.Exif()
    exif[271], exif[272] = "DJI", "M3T\0\0"
    exif.get_ifd(0x8769)[36867] = taken
    sides = {1: "NS"[north < 0], 3: "EW"[east < 0]}
    exif.get_ifd(0x8825).update({**sides, 2: (abs(north), 0, 0), 4: (abs(east), 0, 0), 6: 81.5})
    return exif


def clusters(counts, width, seed=0, spread=1.0):
    """Features around one random centre per class, and their labels."""
    chance = np.random.default_rng(seed)
    labels = np.arange(len(counts)).repeat(counts)
    centres = np.random.default_rng(99).normal(size=(len(counts), width))
    features = centres[labels] + spread * chance.normal(size=(len(labels), width))
    return features.astype(np.float32), labels


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def share_right(rows):
    return sum(row.label == Path(row.path).parent.name for row in rows) / len(rows)


def eventually(condition, seconds=90):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
