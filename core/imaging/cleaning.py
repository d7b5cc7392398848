"""Files for others to train on: any loader sees what Gridlens saw, and metadata can go."""

import io
import re
from contextlib import suppress

from PIL import ExifTags, Image

from .decode import FULL_SIZE, decode, open_image
from .item import Box

_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
_JPEG_END, _JPEG_COMMENT, _JPEG_APPLICATIONS = b"\xff\xd9", 0xFE, range(0xE0, 0xF0)
_JPEG_COLOURS = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")
_PNG_PICTURE = (b"IHDR", b"PLTE", b"IDAT", b"IEND", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"pHYs")
_LOSSY = ("JPEG", "MPO", "HEIF", "AVIF", "WEBP")


def clean_files(
    data: bytes, boxes: list[Box | None], keep_metadata: bool
) -> list[tuple[bytes, str]]:
    """A file and its suffix for each box, or for None the whole photo.

    An upright 8-bit JPEG or PNG keeps its pixels untouched. Anything else is saved again.
    """
    image, exif = open_image(io.BytesIO(data)), Image.Exif()
    is_png = image.format == "PNG"
    with suppress(Exception):  # broken metadata is no reason to lose good pixels
        exif = image.getexif()
    upright = exif.pop(ExifTags.Base.Orientation, 1) not in range(2, 9)
    plain = upright and image.mode in ("RGB", "L", "P") and not image.has_transparency_data
    suffix, whole = ".jpg" if image.format in _LOSSY else ".png", None
    if plain and (is_png or image.format in ("JPEG", "MPO")):
        whole = _png_picture(data) if is_png else _jpeg_picture(data)
        whole = data if whole and keep_metadata else whole
    if whole and not any(boxes):
        return [(whole, suffix)] * len(boxes)
    picture, tags = decode(data, FULL_SIZE).image, b""
    with suppress(Exception):
        tags = exif.tobytes() if keep_metadata else b""
    return [
        (
            _saved(picture.crop(box), suffix, tags)
            if box
            else whole or _saved(picture, suffix, tags),
            suffix,
        )
        for box in boxes
    ]


def _saved(image: Image.Image, suffix: str, exif: bytes) -> bytes:
    out, image = io.BytesIO(), image.copy()  # an opened file needs its own notes
    image.info = {}
    if suffix == ".png":
        image.save(out, "PNG", compress_level=3, exif=exif)
    else:
        image.save(out, "JPEG", quality=95, subsampling=0, exif=exif if len(exif) < 65_000 else b"")
    return out.getvalue()


def _jpeg_picture(data: bytes) -> bytes | None:
    """Only the first picture, since a second or a trailer has metadata of its own."""
    parts, at, in_scan = [data[:2]], 2, False
    while found := _JPEG_MARKER.search(data, at):
        start, kind = found.start(), found[0][1]
        if kind < 0xC0 or kind == 0xD8 or (data[at:start].strip(b"\xff") and not in_scan):
            return None  # junk, which may hide anything
        in_scan = kind == 0xDA
        parts.append(data[at:start])
        if found[0] == _JPEG_END:
            return b"".join([*parts, _JPEG_END])
        at = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        is_extra = kind == _JPEG_COMMENT or kind in _JPEG_APPLICATIONS
        if not is_extra or data.startswith(_JPEG_COLOURS, start + 4):
            parts.append(data[start:at])
    return None


def _png_picture(data: bytes) -> bytes | None:
    parts, at = [data[:8]], 8
    while at < len(data):
        kind, end = data[at + 4 : at + 8], at + 12 + int.from_bytes(data[at : at + 4])
        parts += [data[at:end]] if kind in _PNG_PICTURE else []
        if kind == b"IEND":
            return b"".join(parts)
        at = end
    return None
