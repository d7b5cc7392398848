"""A picture's print: a small grey square for comparing it, and measures of its quality."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIDE = 48
FIELDS = np.dtype(
    [
        ("grey", np.uint8, (SIDE, SIDE)),
        ("size", np.uint16, 2),
        ("brightness", np.float32),
        ("sharpness", np.float32),
    ]
)
_JUDGED_SIDE = 128
_ROUNDING = 1.0  # the detail that whole grey levels add to a smooth picture

type Prints = NDArray[Any]  # of `FIELDS`


def print_of(preview: bytes) -> bytes:
    """From the preview, so that a photo whose card was pulled gets the same print."""
    image = Image.open(io.BytesIO(preview), formats=["JPEG"])
    image.draft("L", image.size)
    square = image.convert("L").resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    grey = np.asarray(square)
    brightness = np.partition(grey, -SIDE // 2, axis=None)[-SIDE // 2]  # the brightest 1%
    return np.array((grey, image.size, brightness, _sharpness(image)), FIELDS).tobytes()


def _sharpness(image: Image.Image) -> float:
    """Fine detail beside coarse, so that neither contrast nor a plain sky counts against it."""
    if min(image.size) < 12:
        return 1
    factor = max(round((image.width * image.height) ** 0.5 / _JUDGED_SIDE), 1)
    factor = min(factor, min(image.size) // 12)
    values = image.convert("F")
    fine, coarse = (_detail(values, each) for each in (factor, 4 * factor))
    return float(np.sqrt(max(fine - _ROUNDING / factor**2, 0) / (coarse + 1e-3)))


def _detail(image: Image.Image, factor: int) -> float:
    whole = 0, 0, image.width // factor * factor, image.height // factor * factor
    values = np.asarray(image.reduce(factor, whole))
    return float(sum(np.square(np.diff(values, 2, axis)).mean() for axis in (0, 1)))
