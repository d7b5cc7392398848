"""The pictures in a report: each item, and for a region where it lies in its frame."""

import io
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from PIL import Image, ImageDraw

from ..errors import PhotoError
from ..imaging.decode import FULL_SIZE, PREVIEW_PIXELS, decode
from ..imaging.item import Box, Item

_SIDE, _LOCATOR_SIDE, _TINY = 640, 260, 96
_MARK = "#ffd60a"


class Pictures(NamedTuple):
    """JPEGs, or None where neither the file nor a copy is left."""

    item: bytes | None
    locator: bytes | None


def pictures_of(items: list[Item], copies: Mapping[str, bytes]) -> list[Pictures]:
    """For items of one photo. It is decoded once, and only where its copies will not do."""
    photo, whole = items[0].photo, Item.of(items[0].photo).extent
    images = {e.hash: decode(copies[e.hash], FULL_SIZE).image for e in items if e.hash in copies}
    frame = decode(copies[photo.hash], FULL_SIZE).image if photo.hash in copies else None
    views = {
        each: view
        for each in items
        if (view := _view(each)) != each.extent
        or view.area > 4 * PREVIEW_PIXELS
        or each.hash not in images
    }
    if views:
        share = 0.75 * _SIDE / min(max(each.width, each.height) for each in views.values())
        with suppress(PhotoError):
            frame = decode(photo.read(), round(share * min(photo.width, photo.height))).image
            for each, view in views.items():
                image = _fitted(frame.crop(_scaled(view, whole, frame)))
                images[each.hash] = (
                    _marked(image, each.extent, view) if view != each.extent else image
                )
    if frame:
        frame.thumbnail((_LOCATOR_SIDE,) * 2)
    return [
        Pictures(
            _jpeg(_fitted(images[each.hash])) if each.hash in images else None,
            _jpeg(_marked(frame, each.box, whole)) if frame and each.box else None,
        )
        for each in items
    ]


def _view(item: Item) -> Box:
    """A tiny region makes no sense without its surroundings."""
    left, top, right, bottom = box = item.extent
    if max(box.width, box.height) >= _TINY:
        return box
    x, y = (left + right) / 2, (top + bottom) / 2
    return Box.within(item.photo, x - _TINY, y - 0.75 * _TINY, x + _TINY, y + 0.75 * _TINY)


def _scaled(box: Box, view: Box, image: Image.Image) -> Box:
    """Where a box lies in an image that shows `view`."""
    factor, origin = image.width / view.width, (view.left, view.top) * 2
    left, top, right, bottom = (round((a - b) * factor) for a, b in zip(box, origin, strict=True))
    return Box(left, top, max(right, left + 1), max(bottom, top + 1))


def _marked(image: Image.Image, box: Box, view: Box) -> Image.Image:
    marked, (left, top, right, bottom) = image.copy(), _scaled(box, view, image)
    for reach, colour, width in ((4, "black", 4), (3, _MARK, 2)):
        edges = left - reach, top - reach, right + reach, bottom + reach
        ImageDraw.Draw(marked).rectangle(edges, outline=colour, width=width)
    return marked


def _fitted(image: Image.Image) -> Image.Image:
    """Small ones are enlarged here, since some PDF readers would show their pixels as squares."""
    factor = min(max(max(image.size), _SIDE / 2), _SIDE) / max(image.size)
    size = max(round(image.width * factor), 1), max(round(image.height * factor), 1)
    return image.resize(size, Image.Resampling.BICUBIC)


def _jpeg(image: Image.Image) -> bytes:
    image.save(out := io.BytesIO(), "JPEG", quality=85, comment=b"")
    return out.getvalue()
