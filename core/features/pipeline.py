"""Reading photos on every core: hash, decode, preview and features in one pass, into the cache."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Floats, Pixels
from ..errors import PhotoError
from ..imaging.decode import content_hash, decode, preview, read_file
from ..imaging.photo import Photo, file_stamp
from ..imaging.scan import Skipped
from ..jobs.progress import Progress, map_ahead
from . import cache
from .backbones import READING_VERSION, AnyBackbone
from .runtime import Runtime, feature_key, network_input

PREVIEW = f"preview-{READING_VERSION}"
_SIZE = "size"
LEAST_SIDE = 224
_BATCH_SECONDS = 0.4

Entry = tuple[str, str, bytes]
Outcome = tuple[Path, Photo | Skipped]


@dataclass(frozen=True)
class FeatureStore:
    """The cached features of one backbone at one precision."""

    backbone: AnyBackbone
    precision: str

    @classmethod
    def of(cls, runtime: Runtime) -> "FeatureStore":
        return cls(runtime.backbone, runtime.device.precision)

    @property
    def key(self) -> str:
        return feature_key(self.backbone, self.precision)

    @property
    def copy_key(self) -> str:
        """Features of a project's reduced copy, used only while the photo's own are not there."""
        return f"{self.key}-copy"

    def present(self, hashes: Sequence[str]) -> set[str]:
        return cache.present(self.key, hashes) | cache.present(self.copy_key, hashes)

    def load(self, hashes: Sequence[str]) -> tuple[list[str], Floats]:
        """Those of `hashes` that have features, in order, and a row for each."""
        found = cache.fetch(self.key, hashes)
        found |= cache.fetch(self.copy_key, [each for each in hashes if each not in found])
        kept = [each for each in hashes if each in found]
        halves = np.frombuffer(b"".join(found[each] for each in kept), np.float16)
        return kept, halves.reshape(-1, self.backbone.feature_count).astype(np.float32)


def read_photos(
    paths: Sequence[Path],
    runtime: Runtime | None,
    progress: Progress,
    *,
    previews: bool,
    fetch: Callable[[Path], Path] = lambda path: path,
) -> Iterator[list[Outcome]]:
    """Yield batches in order, each already cached. `fetch` may first copy a photo elsewhere."""
    key = FeatureStore.of(runtime).key if runtime else None
    size = runtime.batch if runtime else 1

    def read_some(some: Sequence[Path]) -> tuple[list[Outcome], list[Entry]]:
        outcomes: list[Outcome] = []
        entries: list[Entry] = []
        inputs: dict[str, Pixels] = {}
        for path in some:
            try:
                outcomes.append((path, read_one(fetch(path), entries, inputs)))
            except PhotoError as error:
                outcomes.append((path, Skipped(path, str(error))))
        if runtime and key:
            entries += _embedded(runtime, key, inputs)
        return outcomes, entries

    def read_one(path: Path, entries: list[Entry], inputs: dict[str, Pixels]) -> Photo:
        _, modified = file_stamp(path)
        data = read_file(path)
        digest = content_hash(data)
        known_size = cache.fetch(_SIZE, [digest]).get(digest)
        wants_features = key and not (known_size and cache.fetch(key, [digest]))
        wants_preview = previews and not (known_size and cache.present(PREVIEW, [digest]))
        if known_size and not wants_features and not wants_preview:
            width, height = json.loads(known_size)
            return Photo(str(path), digest, len(data), width, height, modified)
        image, width, height = decode(data, LEAST_SIDE)
        entries.append((_SIZE, digest, json.dumps([width, height]).encode()))
        if wants_preview:
            entries.append((PREVIEW, digest, preview(image)))
        if runtime and wants_features:
            inputs[digest] = network_input(image, runtime.backbone.side)
        return Photo(str(path), digest, len(data), width, height, modified)

    step = "Analysing photos" if runtime else "Reading photos"
    batch: list[Outcome] = []
    unsaved: list[Entry] = []
    done, began = 0, time.monotonic()
    chunks = (paths[start : start + size] for start in range(0, len(paths), size))
    for outcomes, entries in map_ahead(read_some, chunks):
        batch += outcomes
        unsaved += entries
        done += len(outcomes)
        progress.update(step, done, len(paths))
        if done == len(paths) or time.monotonic() - began > _BATCH_SECONDS:
            cache.store(unsaved)
            yield batch
            batch, unsaved, began = [], [], time.monotonic()


def read_copy(digest: str, jpeg: bytes, runtime: Runtime) -> None:
    """Cache a reduced copy's features under the hash of the photo that it stands for."""
    pixels = network_input(decode(jpeg, LEAST_SIDE).image, runtime.backbone.side)
    cache.store(_embedded(runtime, FeatureStore.of(runtime).copy_key, {digest: pixels}))


def _embedded(runtime: Runtime, key: str, inputs: Mapping[str, Pixels]) -> list[Entry]:
    if not inputs:
        return []
    rows = runtime.embed(np.stack(list(inputs.values()))).astype(np.float16)
    return [(key, digest, row.tobytes()) for digest, row in zip(inputs, rows, strict=True)]
