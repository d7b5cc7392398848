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
from PIL import ExifTags, Image, ImageChops, UnidentifiedImageError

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
_LARGE_PIXELS = 25_000_000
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
    factor = min(image.size) // (2 * least_side)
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
    image = _open(data)
    width, height = image.size
    image.draft("RGB", (least_side, least_side))
    with _one_large_at_a_time if math.prod(image.size) > _LARGE_PIXELS else nullcontext():
        image.load()
        orientation = None
        with suppress(Exception):  # broken metadata is no reason to lose good pixels
            orientation = image.getexif().get(ExifTags.Base.Orientation)
        image = reduced(_to_rgb(image), least_side)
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


def _open(data: bytes) -> Image.Image:
    return open_image(io.BytesIO(data))


def open_image(file: BinaryIO) -> Image.Image:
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
