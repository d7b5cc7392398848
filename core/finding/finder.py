"""Searching a frame for one kind of part: all of it coarsely, then likely places closely."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..arrays import Floats
from ..features.runtime import Runtime
from ..imaging.photo import Photo
from ..jobs.progress import Progress, map_ahead
from .lessons import Kind, Marked
from .outlines import outline
from .spotter import Spotter, learn
from .tiles import MARGIN, SIDE, STEP, Grid, Sheet, Tile, Tokens

_PATCHES_TO_OUTLINE, _PATCHES_TO_NOTICE = 4.5, 1.0  # across a part's short side
_LEAST_ACROSS, _USUAL_MOST_ACROSS, _MOST_ACROSS = (n * STEP + MARGIN for n in (2, 4, 8))
_LEAST_PATCH_PIXELS = 8
_LIKELY, _WORTH_A_LOOK = 0.45, 0.6
_MOST_CLOSE_LOOKS = 64
_RAMP = np.minimum(np.minimum(np.arange(SIDE), np.arange(SIDE)[::-1]) + 0.5, MARGIN) / MARGIN
_TRUST = np.outer(_RAMP, _RAMP).astype(np.float32)  # a tile sees little around its edge


class Scale(NamedTuple):
    """Patches along a frame's longer side. `close` is 0 where the first look is fine enough."""

    coarse: float
    close: float

    @classmethod
    def of(cls, kind: Kind) -> Scale:
        """It follows the smaller of the boxed parts."""
        thin = float(np.quantile(np.concatenate([_detail(each) for each in kind.frames]), 0.25))
        longest = np.median([max(each.photo.width, each.photo.height) for each in kind.frames])
        wanted = min(_PATCHES_TO_OUTLINE / thin, longest / _LEAST_PATCH_PIXELS)
        most = np.clip(_PATCHES_TO_NOTICE / thin, _USUAL_MOST_ACROSS, _MOST_ACROSS)
        coarse = max(round((min(wanted, most) - MARGIN) / STEP) * STEP + MARGIN, _LEAST_ACROSS)
        # In steps, so that a few more boxes leave the cached tiles usable.
        return cls(coarse, 2 ** (round(2 * np.log2(wanted)) / 2) if wanted > 1.5 * coarse else 0)

    def usual_tiles(self, photo: Photo) -> int:
        return len(Grid.of(photo, self.coarse).tiles) * (2 if self.close else 1)

    def sheet(self, photo: Photo, runtime: Runtime, keep: bool = True) -> Sheet:
        return Sheet(photo, Grid.of(photo, max(self)), runtime, keep)


@dataclass(frozen=True)
class Finder:
    scale: Scale
    coarse: Spotter
    close: Spotter | None = None

    @classmethod
    def taught(cls, kind: Kind, runtime: Runtime, progress: Progress) -> Finder:
        scale = Scale.of(kind)

        def spotter(step: str, tiles_of: Callable[[Marked, Sheet], list[Tile]]) -> Spotter:
            def look(frame: Marked) -> tuple[Marked, list[Tile], list[Tokens]]:
                tiles = tiles_of(frame, sheet := scale.sheet(frame.photo, runtime))
                return frame, tiles, sheet.tokens(tiles)

            seen = []
            for done, each in enumerate(map_ahead(look, kind.frames)):
                progress.update(step, done, len(kind.frames))
                seen.append(each)
            return learn(seen)

        def where_marked(frame: Marked, sheet: Sheet) -> list[Tile]:
            """The parts, and what the first look mistakes for them."""
            likely = first._first_look(sheet, sheet.finest)
            for box in np.vstack([frame.parts, frame.rejected]) * (sheet.finest * 2):
                (left, top), (right, bottom) = box[:2].astype(int), np.ceil(box[2:]).astype(int)
                likely[top:bottom, left:right] = 9
            return _tiles_over(likely, sheet.finest)

        first = cls(
            scale,
            spotter("Learning from the boxes", lambda f, _: Grid.of(f.photo, scale.coarse).tiles),
        )
        if not scale.close:
            return first
        return replace(first, close=spotter("Learning from the boxes, closely", where_marked))

    def search(self, sheet: Sheet) -> tuple[Floats, Floats]:
        """Boxes as shares of the frame, and their strengths."""
        scores = self._first_look(sheet, sheet.finest)
        if self.close:
            tiles = _tiles_over(scores, sheet.finest)
            scores *= scores > _WORTH_A_LOOK
            if tiles:
                closer, trust = _blended(self.close, sheet, tiles)
                scores = np.where(trust > 0, closer, scores)
        return outline(scores)

    def _first_look(self, sheet: Sheet, grid: Grid) -> Floats:
        scores, _ = _blended(self.coarse, sheet, Grid.of(sheet.photo, self.scale.coarse).tiles)
        factors = np.divide(grid[::-1], scores.shape)
        return np.asarray(ndimage.zoom(scores, factors, order=1, grid_mode=True, mode="nearest"))


def _detail(frame: Marked) -> Floats:
    """Each part's short side as a share of the frame; down to half of it by a close neighbour."""
    size = frame.photo.width, frame.photo.height
    parts = frame.parts * (size * 2) / max(size)
    thickness = (parts[:, 2:] - parts[:, :2]).min(axis=1)
    gaps = np.maximum(parts[:, None, :2] - parts[:, 2:], parts[:, :2] - parts[:, None, 2:]).max(2)
    nearest = np.where(gaps > 0, gaps, np.inf).min(axis=1, initial=np.inf)
    return np.asarray(np.clip(2 * nearest, thickness / 2, thickness), np.float32)


def _blended(spotter: Spotter, sheet: Sheet, tiles: list[Tile]) -> tuple[Floats, Floats]:
    """A score for each patch of the tiles' grid, and how well the tiles cover it."""
    total, trust = np.zeros((2, *tiles[0].grid[::-1]), np.float32)
    for tile, tokens in zip(tiles, sheet.tokens(tiles), strict=True):
        total[tile.place] += _TRUST * spotter.score(tokens).reshape(SIDE, SIDE)
        trust[tile.place] += _TRUST
    return np.asarray(total / np.maximum(trust, 1e-6)), trust


def _tiles_over(scores: Floats, grid: Grid) -> list[Tile]:
    """Few tiles that cover the likely patches, the likeliest first."""
    left, tiles = np.where(scores > _LIKELY, scores, 0), list[Tile]()
    while left.max() > _WORTH_A_LOOK and len(tiles) < _MOST_CLOSE_LOOKS:
        peak = np.array(np.unravel_index(left.argmax(), left.shape))
        points = np.argwhere(left)
        near = points[np.abs(points - peak).max(axis=1) < STEP]
        middle = (near.min(axis=0) + near.max(axis=0) + 1) / 2
        y, x = np.clip(middle, peak + 1 - STEP / 2, peak + STEP / 2)
        tiles.append(grid.tile_around(x, y))
        left[tiles[-1].place] = 0
    return tiles
