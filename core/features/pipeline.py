"""Reading photos on every core: hash, decode, preview and features in one pass, into the cache."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path

import numpy as np
from PIL import Image

from ..arrays import Floats, Halves, Pixels
from ..errors import GridlensError, PhotoError
from ..imaging.decode import content_hash, decode, preview, read_file
from ..imaging.item import Item, by_photo, cut
from ..imaging.photo import CHANGED, Photo, file_stamp
from ..imaging.prints import print_of
from ..imaging.scan import Skipped
from ..jobs.progress import Progress, map_ahead
from . import cache
from .backbones import READING_VERSION, AnyBackbone, Composite, Segment
from .runtime import Runtime, feature_key, network_input

PREVIEW = f"preview-{READING_VERSION}"
PRINT = f"print-{READING_VERSION}"
_SIZE = "size"
LEAST_SIDE = 224
_COPY = "-copy"  # marks features of a reduced copy, used only while the photo's own are not there
_BATCH_SECONDS = 0.4
_SEGMENT_CHUNK = 128

type Entry = tuple[str, str, bytes]
type Outcome = tuple[Path, Photo | Skipped]


@dataclass(frozen=True)
class FeatureStore:
    """The cached features of one backbone at one precision."""

    backbone: AnyBackbone
    precision: str

    @classmethod
    def of(cls, runtime: Runtime) -> FeatureStore:
        return cls(runtime.backbone, runtime.device.precision)

    @property
    def key(self) -> str:
        return feature_key(self.backbone, self.precision)

    @cached_property
    def segments(self) -> list[Segment]:
        """Their keys name the precision too."""
        if not isinstance(self.backbone, Composite):
            return [Segment(self.key, self.backbone.feature_count)]
        precisions = self.precision.split("+")
        return [s._replace(key=f"{s.key}-{precisions[s.source]}") for s in self.backbone.segments]

    def originals(self, hashes: Sequence[str]) -> set[str]:
        """Those whose features are whole, and come from the photo itself and not a reduced copy."""
        return set.intersection(*(cache.sound(each.key, hashes) for each in self.segments))

    def present(self, hashes: Sequence[str]) -> set[str]:
        either = (
            cache.present(each.key, hashes) | cache.present(each.key + _COPY, hashes)
            for each in self.segments
        )
        return set.intersection(*either)

    def load(self, hashes: Sequence[str]) -> tuple[list[str], Floats]:
        """Those of `hashes` that have features, in order, and a row for each."""
        found = [_fetch(each.key, hashes) for each in self.segments]
        kept = [each for each in hashes if all(each in some for some in found)]
        halves = np.frombuffer(b"".join(s[each] for each in kept for s in found), np.float16)
        return kept, halves.reshape(-1, self.backbone.feature_count).astype(np.float32)

    def load_segment(self, number: int, hashes: Sequence[str], first: int = 0) -> Halves:
        """Columns from `first`, of features too large to hold at once. All must have them."""
        key, width, _ = self.segments[number]
        rows = np.empty((len(hashes), width - first), np.float16)
        for start in range(0, len(hashes), _SEGMENT_CHUNK):
            found = _fetch(key, some := hashes[start : start + _SEGMENT_CHUNK])
            if len(found) < len(set(some)):
                raise GridlensError("Features vanished from the cache while in use. Try again.")
            for row, each in enumerate(some, start):
                rows[row] = np.frombuffer(found[each], np.float16)[first:]
        return rows

    def entries(self, hashes: Iterable[str], features: Floats, suffix: str = "") -> list[Entry]:
        ends = np.cumsum([each.width for each in self.segments])[:-1]
        return [
            (segment.key + suffix, digest, part.tobytes())
            for digest, row in zip(hashes, features.astype(np.float16), strict=True)
            for segment, part in zip(self.segments, np.split(row, ends), strict=True)
        ]


def _fetch(key: str, hashes: Sequence[str]) -> dict[str, bytes]:
    found = cache.fetch(key, hashes)
    return found | cache.fetch(key + _COPY, [each for each in hashes if each not in found])


def read_photos(
    paths: Sequence[Path],
    runtime: Runtime | None,
    progress: Progress,
    *,
    previews: bool,
    fetch: Callable[[Path], Path] = lambda path: path,
) -> Iterator[list[Outcome]]:
    """Yield batches in order, each already cached. `fetch` may first copy a photo elsewhere."""
    store = FeatureStore.of(runtime) if runtime else None
    size = runtime.batch if runtime else 1

    def read_some(some: Sequence[Path]) -> tuple[list[Outcome], list[Entry]]:
        cache.stay_connected()
        outcomes: list[Outcome] = []
        entries: list[Entry] = []
        inputs: dict[str, Pixels] = {}
        for path in some:
            try:
                outcomes.append((path, read_one(fetch(path), entries, inputs)))
            except PhotoError as error:
                outcomes.append((path, Skipped(path, str(error))))
        if runtime and store and inputs:
            entries += store.entries(inputs, runtime.embed(np.stack(list(inputs.values()))))
        return outcomes, entries

    def read_one(path: Path, entries: list[Entry], inputs: dict[str, Pixels]) -> Photo:
        _, modified = file_stamp(path)
        data = read_file(path)
        digest = content_hash(data)
        known_size = cache.fetch(_SIZE, [digest]).get(digest)
        wants_features = store and not (
            known_size and all(cache.fetch(each.key, [digest]) for each in store.segments)
        )
        wants_preview = previews and not (known_size and cache.present(PREVIEW, [digest]))
        if known_size and not wants_features and not wants_preview:
            width, height = json.loads(known_size)
            return Photo(str(path), digest, len(data), width, height, modified)
        image, width, height = decode(data, LEAST_SIDE)
        entries.append((_SIZE, digest, json.dumps([width, height]).encode()))
        if wants_preview:
            entries += _previewed(digest, image)
        if runtime and wants_features:
            inputs[digest] = network_input(image, runtime.backbone.side)
        return Photo(str(path), digest, len(data), width, height, modified)

    step = "Analysing photos" if runtime else "Reading photos"
    return _cached_in_batches(
        map_ahead(read_some, batched(paths, size)), step, len(paths), progress
    )


def read_items(
    items: Iterable[Item], runtime: Runtime | None, progress: Progress
) -> Iterator[list[tuple[Item, str]]]:
    """Cache previews and features. Yields batches: each item, and why it failed if it did."""

    def read_regions(regions: list[Item]) -> tuple[list[tuple[Item, str]], list[Entry]]:
        try:
            crops = cut(regions, LEAST_SIDE)
        except PhotoError as error:
            return [(each, str(error)) for each in regions], []
        hashes = [each.hash for each in regions]
        entries = [e for h, crop in zip(hashes, crops, strict=True) for e in _previewed(h, crop)]
        if runtime:
            pixels = np.stack([network_input(each, runtime.backbone.side) for each in crops])
            parts = np.split(pixels, range(runtime.batch, len(pixels), runtime.batch))
            features = np.concatenate([runtime.embed(each) for each in parts])
            entries += FeatureStore.of(runtime).entries(hashes, features)
        return [(each, "") for each in regions], entries

    distinct = dict.fromkeys(items)
    wholes: dict[Path, list[Item]] = {}
    for item in distinct:
        if not item.box:
            wholes.setdefault(Path(item.photo.path), []).append(item)
    for batch in read_photos(list(wholes), runtime, progress, previews=True):
        yield [(each, _failure(each, outcome)) for path, outcome in batch for each in wholes[path]]
    if regions := [each for each in distinct if each.box]:
        results = map_ahead(read_regions, by_photo(regions))
        step = "Analysing regions" if runtime else "Reading regions"
        yield from _cached_in_batches(results, step, len(regions), progress)


def _previewed(digest: str, image: Image.Image) -> list[Entry]:
    jpeg = preview(image)
    return [(PREVIEW, digest, jpeg), (PRINT, digest, print_of(jpeg))]


def _failure(item: Item, outcome: Photo | Skipped) -> str:
    if isinstance(outcome, Skipped):
        return outcome.reason
    return "" if outcome.hash == item.hash else CHANGED


def _cached_in_batches[Result](
    results: Iterable[tuple[list[Result], list[Entry]]], step: str, total: int, progress: Progress
) -> Iterator[list[Result]]:
    batch: list[Result] = []
    unsaved: list[Entry] = []
    done, began = 0, time.monotonic()
    for outcomes, entries in results:
        batch += outcomes
        unsaved += entries
        done += len(outcomes)
        progress.update(step, done, total)
        if done == total or time.monotonic() - began > _BATCH_SECONDS:
            cache.store(unsaved)
            yield batch
            batch, unsaved, began = [], [], time.monotonic()


def make_previews(items: Iterable[Item], progress: Progress) -> None:
    for _ in read_items(items, None, progress):
        pass


def read_copy(digest: str, jpeg: bytes, runtime: Runtime) -> None:
    """Cache a reduced copy's features under the hash of the photo that it stands for."""
    pixels = network_input(decode(jpeg, LEAST_SIDE).image, runtime.backbone.side)
    cache.store(FeatureStore.of(runtime).entries([digest], runtime.embed(pixels[None]), _COPY))
