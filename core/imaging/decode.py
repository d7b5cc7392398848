"""The one decoder: any supported file becomes an upright 8-bit RGB picture."""

import io
import math
import threading
import warnings
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from blake3 import blake3
from PIL import ExifTags, Image, ImageChops, ImageFile, UnidentifiedImageError

from ..errors import PhotoError

MAX_PIXELS = 300_000_000
MAX_BYTES = 2_000_000_000
PREVIEW_PIXELS = 320 * 240
FULL_SIZE = 10**6  # a least side that no photo has to spare

# Naming the formats keeps Pillow from handing a disguised file to an outside program.
_FORMATS: tuple[str, ...] = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF", "PPM")
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_BLOCK_BYTES = 2**20  # between blocks, a thread must wait its turn in Python
_LARGE_PIXELS, _STRIP_PIXELS = 25_000_000, 4_000_000
_one_large_at_a_time = threading.Lock()

Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS is checked instead; phones exceed Pillow's limit
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")  # about odd metadata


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
        if data.startswith(_JPEG_START):
            return _decode_jpeg(data.rstrip(b"\0"), least_side)  # an interrupted copy ends in zeros
        return _decode(data, least_side)
    except PhotoError:
        raise
    except UnidentifiedImageError as error:
        raise PhotoError("not an image that Gridlens can read") from error
    except Exception as error:  # each of Pillow's format readers fails in its own way
        raise PhotoError("cut short or damaged; copy it again from its source") from error


def reduced(image: Image.Image, least_side: int) -> Image.Image:
    factor = _reduction(image, least_side)
    return image.reduce(factor) if factor > 1 else image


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


def _decode(data: bytes, least_side: int) -> Picture:
    image: Image.Image = (opened := _open(data))
    width, height = image.size
    image.draft("RGB", (least_side, least_side))
    opened.decodermaxblock = _BLOCK_BYTES
    with _one_large_at_a_time if math.prod(image.size) > _LARGE_PIXELS else nullcontext():
        image.load()
        orientation = None
        with suppress(Exception):  # broken metadata is no reason to lose good pixels
            orientation = image.getexif().get(ExifTags.Base.Orientation)
        image = _reduced_rgb(image, least_side)
    if orientation in _UPRIGHT:
        image = image.transpose(_UPRIGHT[orientation])
    return Picture(image, *((height, width) if orientation in (5, 6, 7, 8) else (width, height)))


def _decode_jpeg(data: bytes, least_side: int) -> Picture:
    try:
        return _decode(data, least_side)
    except OSError:
        if not _lacks_only_its_end(data):
            raise
    return _decode(data + _JPEG_END, least_side)


def _lacks_only_its_end(data: bytes) -> bool:
    """Some cameras omit the end marker. The picture is whole if no filler can change it."""
    plain, filled = (_open(data + filler + _JPEG_END) for filler in (b"", bytes(range(1, 255))))
    # DJI's thermal cameras, known by their raw frame in APP3, also drop the last few blocks.
    spared = 17 if "APP3" in getattr(plain, "app", ()) and plain.height <= 1024 else 0
    with _one_large_at_a_time:
        changed = ImageChops.difference(plain, filled).getbbox()
    return changed is None or changed[1] >= plain.height - spared


def _open(data: bytes) -> ImageFile.ImageFile:
    return open_image(io.BytesIO(data))


def open_image(file: BinaryIO) -> ImageFile.ImageFile:
    """Reads the header only."""
    formats, start = _FORMATS, file.read(12)
    if start[4:8] == b"ftyp":
        formats = ("AVIF", "HEIF") if _reads_heif() else ("AVIF",)
        if start[8:] in _HEIC_BRANDS and not _reads_heif():
            raise PhotoError(
                "HEIC, which this edition cannot open. Export it as JPEG from your photo app, "
                "or set the iPhone's Camera > Formats to Most Compatible"
            )
    image = Image.open(file, formats=formats)
    if math.prod(image.size) > MAX_PIXELS:
        limit = MAX_PIXELS // 10**6
        raise PhotoError(f"{image.width} × {image.height} is over the limit of {limit} MP")
    return image


@cache
def _reads_heif() -> bool:
    """The installers leave that library out, since it comes with a GPL encoder."""
    try:
        import pillow_heif
    except ImportError:
        return False
    pillow_heif.register_heif_opener(thumbnails=False)
    return True


def _reduced_rgb(image: Image.Image, least_side: int) -> Image.Image:
    """Converted a strip at a time, since a conversion takes several times the picture's memory."""
    if image.mode == "RGB" and not image.has_transparency_data:
        return reduced(image, least_side)
    factor, (width, height) = _reduction(image, least_side), image.size
    span = _value_span(image) if image.mode.startswith(("I", "F")) else None
    rows = math.ceil(_STRIP_PIXELS / width / factor) * factor
    whole = Image.new("RGB", (math.ceil(width / factor), math.ceil(height / factor)))
    for top in range(0, height, rows):
        strip = image.crop((0, top, width, min(top + rows, height)))
        strip = _stretched(strip, *span) if span else _opaque(strip)
        whole.paste(strip.convert("RGB").reduce(factor), (0, top // factor))
    return whole


def _reduction(image: Image.Image, least_side: int) -> int:
    return max(min(image.size) // (2 * least_side), 1)


def _opaque(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image
    backdrop = Image.new("RGBA", image.size, (128, 128, 128))
    return Image.alpha_composite(backdrop, image.convert("RGBA"))


def _value_span(image: Image.Image) -> tuple[float, float]:
    """The 16-bit or float values that become black and white."""
    step = math.ceil(math.sqrt(math.prod(image.size) / _LARGE_PIXELS))
    size = math.ceil(image.width / step), math.ceil(image.height / step)
    values = np.array(image.resize(size, Image.Resampling.NEAREST), dtype=np.float32)
    if not (finite := values[np.isfinite(values)]).size:
        return 0, 0
    # Narrow tails: they ignore dead pixels, but a small hot spot keeps its shape.
    low, high = np.percentile(finite, (0.05, 99.95)).tolist()
    return (low, high) if high > low else (finite.min().item(), finite.max().item())


def _stretched(image: Image.Image, low: float, high: float) -> Image.Image:
    """A plain conversion would clip."""
    values = np.array(image, dtype=np.float32)
    values -= low
    values *= 255 / (high - low) if high > low else 0
    return Image.fromarray(np.nan_to_num(values).clip(0, 255).round().astype(np.uint8))
