"""Faults planted in clean photos, for the curating benchmark."""

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

CHANGES = ("resized", "recompressed", "cropped", "mirrored", "two", "all four")


def near_copy(source, target, change, chance):
    """Every copy is a JPEG, of quality 90 unless it is recompressed."""
    count = {"two": 2, "all four": 4}.get(change)
    steps = chance.permutation(CHANGES[:4])[:count] if count else [change]
    image = Image.open(source).convert("RGB")
    if "cropped" in steps:  # up to 8% from each edge
        left, top, right, bottom = chance.uniform(0, 0.08, 4) * (image.size * 2)
        image = image.crop((left, top, image.width - right, image.height - bottom))
    if "resized" in steps:
        size = np.multiply(image.size, chance.uniform(0.5, 0.9)).round().astype(int)
        image = image.resize(size.tolist(), int(chance.choice([1, 2, 3])))
    if "mirrored" in steps:
        image = ImageOps.mirror(image)
    image.save(target, quality=int(chance.integers(40, 76)) if "recompressed" in steps else 90)


def spoilt(source, target, flaw, chance):
    image = Image.open(source).convert("RGB")
    if flaw == "blurred":
        radius = chance.uniform(0.008, 0.025) * (image.width * image.height) ** 0.5
        image = image.filter(ImageFilter.GaussianBlur(max(radius, 1.5)))
    elif flaw == "dark":
        image = ImageEnhance.Brightness(image).enhance(chance.uniform(0.08, 0.2))
    else:
        image = image.resize(np.maximum(np.array(image.size) // 8, 4).tolist())
    image.save(target, quality=90)
