"""A frame as tiles of patches. A patch's token says what that place looks like."""

from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..arrays import Floats
from ..features import cache
from ..features.backbones import PATCH, PATCHES
from ..features.pipeline import FeatureStore
from ..features.runtime import Runtime
from ..imaging.decode import decode
from ..imaging.photo import Photo

SIDE = PATCHES.side // PATCH
MARGIN = 4  # patches that neighbouring tiles share
STEP = SIDE - MARGIN
_LEVELS_A_UNIT = 10  # tokens are normalised, and kept as bytes

type Tokens = NDArray[np.int8]


class Grid(NamedTuple):
    """Patches over a whole frame."""

    columns: int
    rows: int

    @classmethod
    def of(cls, photo: Photo, across: float) -> Grid:
        """About `across` patches along the longer side, stretched to whole tiles."""
        sides = np.array([photo.width, photo.height]) * across / max(photo.width, photo.height)
        return cls(*(max(round((each - MARGIN) / STEP), 1) * STEP + MARGIN for each in sides))

    @property
    def tiles(self) -> list[Tile]:
        xs, ys = (range(0, each - MARGIN, STEP) for each in self)
        return [Tile(self, x, y) for y in ys for x in xs]

    def tile_around(self, x: float, y: float) -> Tile:
        corner = np.clip(np.round(np.array([x, y]) - SIDE / 2), 0, np.array(self) - SIDE)
        return Tile(self, *corner.astype(int).tolist())


class Tile(NamedTuple):
    grid: Grid
    x: int
    y: int

    @property
    def place(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + SIDE), slice(self.x, self.x + SIDE)

    @property
    def patches(self) -> Floats:
        """Each patch's rectangle, as shares of the frame."""
        ys, xs = np.mgrid[self.place].reshape(2, -1)
        return np.asarray(np.column_stack([xs, ys, xs + 1, ys + 1]) / (self.grid * 2), np.float32)


@dataclass(frozen=True, eq=False)
class Sheet:
    """Decodes the photo only if a tile is not cached, and only as finely as `finest` needs."""

    photo: Photo
    finest: Grid
    runtime: Runtime
    keep: bool = True

    def tokens(self, tiles: list[Tile]) -> list[Tokens]:
        kind = f"{FeatureStore.of(self.runtime).key}-tile"
        names = {t: f"{self.photo.hash} {min(self.finest)} {(*t.grid, t.x, t.y)}" for t in tiles}
        found = cache.fetch(kind, list(names.values()))
        lacking = [t for t, name in names.items() if name not in found]
        for some in batched(lacking, self.runtime.batch):
            rows = self.runtime.embed(np.stack([np.asarray(self._pixels(each)) for each in some]))
            levels = np.clip(np.round(rows * _LEVELS_A_UNIT), -127, 127).astype(np.int8)
            found |= {names[t]: row.tobytes() for t, row in zip(some, levels, strict=True)}
        if self.keep:
            cache.store((kind, names[each], found[names[each]]) for each in lacking)
        return [np.frombuffer(found[names[t]], np.int8).reshape(SIDE**2, -1) for t in tiles]

    @cached_property
    def _image(self) -> Image.Image:
        return decode(self.photo.read(), min(self.finest) * PATCH * 3 // 4).image

    def _pixels(self, tile: Tile) -> Image.Image:
        corners = np.array([tile.x, tile.y, tile.x + SIDE, tile.y + SIDE])
        box = tuple(corners * (self._image.size * 2) / (tile.grid * 2))
        return self._image.resize((PATCHES.side,) * 2, Image.Resampling.BICUBIC, box, 2)
