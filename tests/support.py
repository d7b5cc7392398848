"""Helpers that several test modules use."""

import csv
import io
import time
from pathlib import Path

import numpy as np
from PIL import Image

from gridlens.core.imaging.photo import Photo
from gridlens.core.project import edits
from gridlens.core.project.history import Step

KINDS = ("Insulator", "Pylon", "Solar panel", "Transformer")
PER_KIND = 10
PAIR = ["resnet18", "mobilenetv3"]
QUICK = {"student": "conv4", "side": 32, "views": 2, "epochs": 12, "batch": 16}


def noise(seed=0, size=(96, 64)):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)
    return Image.fromarray(pixels)


def encoded(image, kind, **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def add_fake_photos(project, count, start=0):
    photos = [Photo(f"/nowhere/{n}.jpg", f"{n:032x}", 1, 4, 3) for n in range(start, start + count)]
    edits.add_photos(project, Step("Add photos"), [(photo, None) for photo in photos], {}, {})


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
