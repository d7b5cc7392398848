"""What drove an item's class: how much the class loses when each place is blurred away."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from ..arrays import Floats, Pixels
from ..engines.contract import Model
from ..features.runtime import Runtime, network_input
from ..jobs.progress import Progress, map_ahead

_WINDOWS = 6  # a side
_SHOWN_SIDE = 96
_TELLING = 0.3  # in log odds. A map whose peak is lower is drawn fainter
_COLD, _HOT = np.array([255, 214, 10]), np.array([255, 45, 20])


class Heat(NamedTuple):
    """`values` run from 0 to 1 over the item."""

    class_name: str
    values: Floats

    @property
    def is_spread(self) -> bool:
        """Whether no single place matters."""
        return bool(self.values.max() < 0.5)

    def overlay(self) -> Pixels:
        """RGBA. What did not matter is dimmed, so that colour is not the only signal."""
        heat = self.values[..., None]
        colour = (_COLD + (_HOT - _COLD) * heat) * np.clip(2.5 * heat - 0.25, 0, 1)
        return np.dstack([colour, np.full_like(heat, 115)]).astype(np.uint8)


def heat_map(
    image: Image.Image, model: Model, class_name: str, runtime: Runtime, progress: Progress
) -> Heat:
    """It asks only the model's answers, so it holds for every engine."""
    side, column = runtime.backbone.side, model.classes.index(class_name)
    sharp = network_input(image, side)
    blurred = np.asarray(Image.fromarray(sharp).filter(ImageFilter.GaussianBlur(side / 10)))
    masks = [np.zeros((side, side), np.float32), *_windows(side)]

    def features(mask: Floats) -> Floats:
        mixed = sharp + (blurred.astype(np.float32) - sharp) * mask[..., None]
        return runtime.embed(mixed.round().astype(np.uint8)[None])

    rows = []
    for done, row in enumerate(map_ahead(features, masks)):
        progress.update("Finding out why", done, len(masks))
        rows.append(row)
    chances = model.score(np.concatenate(rows)).chances.astype(float) + 1e-30
    odds = np.log(chances[:, column] / (np.delete(chances, column, axis=1).sum(axis=1) + 1e-30))
    windows = _windows(_SHOWN_SIDE)
    loss = np.tensordot(odds[0] - odds[1:], windows, 1) / windows.sum(axis=0)
    loss -= max(np.median(loss), 0)  # what any blur costs
    return Heat(class_name, (loss / max(loss.max(), _TELLING)).clip(0, 1).astype(np.float32))


def _windows(side: int) -> Floats:
    """Overlapping, with soft edges, since a hard one would itself be something to see."""
    places = (np.arange(side) + 0.5) / side * _WINDOWS
    apart = np.abs(places - (np.arange(_WINDOWS) + 0.5)[:, None])
    bands = np.clip(2.4 - 2 * apart, 0, 1).astype(np.float32)
    return np.asarray(bands[:, None, :, None] * bands[None, :, None, :]).reshape(-1, side, side)
