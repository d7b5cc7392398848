"""What gets a class: a whole photo, or a region of one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from PIL import Image

from .decode import FULL_SIZE, content_hash, decode, reduced
from .photo import Photo

LEAST_BOX_SIDE = 2


class Box(NamedTuple):
    """In pixels of the upright photo. `right` and `bottom` lie just outside."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def within(cls, photo: Photo, left: float, top: float, right: float, bottom: float) -> Box:
        """Rounded, and cut off at the photo's edges."""
        xs = sorted(min(max(round(x), 0), photo.width) for x in (left, right))
        ys = sorted(min(max(round(y), 0), photo.height) for y in (top, bottom))
        return cls(xs[0], ys[0], xs[1], ys[1])

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def is_usable(self) -> bool:
        return min(self.width, self.height) >= LEAST_BOX_SIDE

    def overlap(self, other: Box) -> float:
        """Intersection over union."""
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        shared = max(width, 0) * max(height, 0)
        return shared / (self.area + other.area - shared)

    def is_nearly(self, other: Box) -> bool:
        """The formats round differently."""
        return all(abs(a - b) <= 1 for a, b in zip(self, other, strict=True))

    @property
    def corner_and_size(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.width, self.height


class Item(NamedTuple):
    """`hash` names its pixels: that of the photo, or one made from that and the box."""

    photo: Photo
    box: Box | None
    hash: str

    @classmethod
    def of(cls, photo: Photo, box: Box | None = None) -> Item:
        digest = content_hash(repr((photo.hash, *box)).encode()) if box else photo.hash
        return cls(photo, box, digest)

    @property
    def extent(self) -> Box:
        return self.box or Box(0, 0, self.photo.width, self.photo.height)

    @property
    def name(self) -> str:
        place = f" at {self.box.left}, {self.box.top}" if self.box else ""
        return self.photo.name + place


def cut(items: Sequence[Item], least_side: int) -> list[Image.Image]:
    """The pictures of regions of one photo, from its full resolution."""
    if not items:
        return []
    image = decode(items[0].photo.read(), FULL_SIZE).image
    return [reduced(image.crop(each.extent), least_side) for each in items]


def picture(item: Item, least_side: int) -> Image.Image:
    """Just what the engines are shown."""
    return cut([item], least_side)[0] if item.box else decode(item.photo.read(), least_side).image


def by_photo(items: Iterable[Item]) -> list[list[Item]]:
    groups: dict[Photo, list[Item]] = {}
    for each in items:
        groups.setdefault(each.photo, []).append(each)
    return list(groups.values())
