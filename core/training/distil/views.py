"""The pictures that a student trains on: photos, crops of them, and small shifts of both."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ...arrays import Floats, Pixels
from ...classifying import reduced_copies
from ...errors import GridlensError, writing
from ...features.pipeline import LEAST_SIDE
from ...features.runtime import Runtime, network_input
from ...imaging.decode import decode
from ...jobs.progress import Progress, map_ahead
from ...project.store import Project

_SMALLEST_CROP = 0.65
_CHUNK = 256


def write_views(
    project: Project,
    photos: Sequence[tuple[str, int]],
    side: int,
    seed: int,
    teacher: Runtime | None,
    on_crops: Callable[[int, Floats], None],
    path: Path,
    progress: Progress,
) -> None:
    """For each (hash, count): the whole photo, then crops up to that count, as raw pixels.

    `on_crops` gets a photo's number and the teacher's features of its crops.
    """

    def sources() -> Iterator[tuple[int, bytes]]:
        for start in range(0, len(photos), _CHUNK):
            hashes = [digest for digest, _ in photos[start : start + _CHUNK]]
            found = reduced_copies(project, hashes)
            if len(found) < len(hashes):
                raise GridlensError("The cache was cleared during training. Try again.")
            yield from enumerate((found[each] for each in hashes), start)

    def views_of(source: tuple[int, bytes]) -> tuple[Pixels, Floats | None]:
        number, image = source[0], decode(source[1], LEAST_SIDE).image
        chance = np.random.default_rng([seed, number])
        crops = [_crop(image, chance) for _ in range(photos[number][1] - 1)]
        features = None
        if crops and teacher:
            shown = [network_input(each, teacher.backbone.side) for each in crops]
            features = teacher.embed(np.stack(shown))
        return np.stack([network_input(each, side) for each in (image, *crops)]), features

    needed = sum(count for _, count in photos) * side * side * 3
    with writing(path):
        path.unlink(missing_ok=True)
    if needed > shutil.disk_usage(path.parent).free:
        raise GridlensError(
            f"Training needs {needed / 1e9:.1f} GB in {path.parent.parent} while it runs. "
            "Free some space, then resume."
        )
    asked = teacher and any(count > 1 for _, count in photos)
    step = "Asking the teacher" if asked else "Preparing photos"
    with writing(path), path.open("wb") as out:  # not a memory map, which a full disk would crash
        for number, (pixels, features) in enumerate(map_ahead(views_of, sources())):
            progress.update(step, number, len(photos))
            out.write(pixels.tobytes())
            if features is not None:
                on_crops(number, features)


def open_views(path: Path, side: int) -> Pixels:
    return np.memmap(path, np.uint8, "r").reshape(-1, side, side, 3)


def jittered(pixels: Pixels, chance: np.random.Generator, mirror: bool) -> Pixels:
    """Each picture moved by up to an eighth of its side and, with `mirror`, every other flipped."""
    count, side = pixels.shape[:2]
    reach = min(side // 8, 8)
    padded = np.pad(pixels, ((0, 0), (reach, reach), (reach, reach), (0, 0)), "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side, 3), (1, 2, 3))
    moved: Pixels = windows[np.arange(count), *chance.integers(0, 2 * reach + 1, (2, count)), 0]
    if mirror:
        moved[::2] = moved[::2, :, ::-1]
    return moved


def _crop(image: Image.Image, chance: np.random.Generator) -> Image.Image:
    size = np.ceil(image.size * chance.uniform(_SMALLEST_CROP, 1, 2)).astype(int)
    corner = chance.integers(0, image.size - size + 1)
    crop = image.crop((*corner.tolist(), *(corner + size).tolist()))
    return crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if chance.random() < 0.5 else crop
