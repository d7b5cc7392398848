"""Drawn equipment, so that a first-time user can try the app without any photos."""

from collections.abc import Callable
from random import Random

from PIL import Image

from . import equipment, insulators, scenery
from .pen import Pen, finish

__all__ = ["CLASSES", "STRANGERS", "draw"]

CLASSES: tuple[str, ...] = ("Insulator", "Broken insulator", "Transformer", "Pylon", "Solar panel")
STRANGERS: tuple[str, ...] = ("Wind turbine", "Tree")

_SUBJECTS: dict[str, Callable[[Pen, Random], None]] = {
    "Insulator": insulators.intact,
    "Broken insulator": insulators.broken,
    "Transformer": equipment.transformer,
    "Pylon": equipment.pylon,
    "Solar panel": equipment.solar_panel,
    "Wind turbine": equipment.wind_turbine,
    "Tree": scenery.tree,
}


def draw(kind: str, seed: int) -> Image.Image:
    """Return a 480x360 RGB picture of `kind`, one of CLASSES or STRANGERS.

    The same kind and seed always give the same picture.
    """
    if kind not in _SUBJECTS:
        raise ValueError(f"Cannot draw {kind!r}; choose one of: {', '.join(_SUBJECTS)}.")
    # Random digests a string with SHA-512, so unlike hash() it is the same in every process.
    rng = Random(f"{kind}/{seed}")
    # The landscape is never told the kind, so it cannot give the class away.
    pen = scenery.landscape(rng)
    _SUBJECTS[kind](pen, rng)
    return finish(pen.image)
