"""The one decoder: any supported file becomes an upright 8-bit RGB picture."""

import io
import math
import threading
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from blake3 import blake3
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ..errors import PhotoError

MAX_PIXELS = 300_000_000
MAX_BYTES = 2_000_000_000
PREVIEW_PIXELS = 320 * 240

# Naming the formats keeps Pillow from handing a disguised file to an outside program.
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF", "PPM")
_LARGE_PIXELS = 16_000_000
_one_large_at_a_time = threading.Lock()

Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS is checked instead; phones exceed Pillow's limit


class Picture(NamedTuple):
    """A decoded photo, perhaps reduced, with the upright size of the original."""

    image: Image.Image
    width: int
    height: int


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise PhotoError(f"larger than the limit of {MAX_BYTES // 10**9} GB")
        return path.read_bytes()
    except FileNotFoundError as error:
        raise PhotoError("the file is missing") from error
    except OSError as error:
        raise PhotoError(f"cannot be read: {error.strerror}") from error


def content_hash(data: bytes) -> str:
    return blake3(data).hexdigest(16)


def decode(data: bytes, least_side: int) -> Picture:
    """Decode cheaply, keeping at least `least_side` pixels on each side that has as many."""
    if not data:
        raise PhotoError("the file is empty")
    try:
        image = _open(data)
        width, height = image.size
        if width * height > MAX_PIXELS:
            raise PhotoError(f"{width} × {height} is over the limit of {MAX_PIXELS // 10**6} MP")
        image.draft("RGB", (least_side, least_side))
        with _one_large_at_a_time if math.prod(image.size) > _LARGE_PIXELS else nullcontext():
            image.load()
            if image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
                width, height = height, width
            ImageOps.exif_transpose(image, in_place=True)
            image = _to_rgb(image)
            factor = min(image.size) // (2 * least_side)
            return Picture(image.reduce(factor) if factor > 1 else image, width, height)
    except PhotoError:
        raise
    except UnidentifiedImageError as error:
        raise PhotoError("not an image that Gridlens can read") from error
    except Exception as error:  # each of Pillow's format readers fails in its own way
        raise PhotoError("cut short or damaged; copy it again from its source") from error


def preview(image: Image.Image) -> bytes:
    """A reduced JPEG: the grid's thumbnail, and the copy that a project keeps of an example."""
    scale = math.sqrt(PREVIEW_PIXELS / math.prod(image.size))
    if scale < 1:
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        image = image.resize(size, Image.Resampling.HAMMING)
    out = io.BytesIO()
    # Tiny pictures are enlarged for the backbone, and JPEG noise would be enlarged with them.
    image.save(out, "JPEG", quality=100 if scale > 2 else 90, subsampling=0, comment=b"")
    return out.getvalue()


def _open(data: bytes) -> Image.Image:
    if data[4:8] == b"ftyp":
        _register_heif()
        return Image.open(io.BytesIO(data), formats=("AVIF", "HEIF"))
    if data.startswith(b"\xff\xd8") and not data.endswith(b"\xff\xd9"):
        # Some cameras omit the end marker, and libjpeg reads a few bytes past the last pixel.
        # A cut-short file still runs dry, also where an interrupted copy filled it with zeros.
        data = data.rstrip(b"\0") + bytes(16)
    return Image.open(io.BytesIO(data), formats=_FORMATS)


@cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _stretched(image)
    elif image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, (128, 128, 128))
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _stretched(image: Image.Image) -> Image.Image:
    """Map 16-bit or float values to 0..255, which a plain conversion would clip."""
    values = np.array(image, dtype=np.float32)
    finite = values[np.isfinite(values)]
    if not finite.size:
        return Image.new("L", image.size)
    # Narrow tails: they ignore dead pixels, but a small hot spot keeps its shape.
    low, high = np.percentile(finite, (0.05, 99.95))
    if high <= low:
        low, high = finite.min(), finite.max()
    values -= low
    values *= 255 / (high - low) if high > low else 0
    return Image.fromarray(np.nan_to_num(values).clip(0, 255).round().astype(np.uint8))
