"""All of the teacher's work, done once and kept beside the checkpoint."""

import json
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from ...arrays import Floats, Ints, Pixels
from ...folders import save_bytes
from ...project.snapshot import UNLABELLED
from .views import open_views

PIXELS, WEIGHTS_FOLDER, _ARRAYS = "views.raw", "weights", "lesson.safetensors"


@dataclass(frozen=True, eq=False)
class Lesson:
    """A row is one view of a photo; `train`, `validation`, `test` and `whole` list rows.

    `labels` are people's, as indices into `class_ids`. `targets` are the teacher's features, and
    `chances` and `familiarity` its verdicts, which only a field teacher has. `facts` go into the
    run's report.
    """

    pixels: Pixels
    facts: dict[str, Any]
    train: Ints
    validation: Ints
    test: Ints
    whole: Ints
    labels: Ints
    groups: Ints
    targets: Floats
    chances: Floats
    familiarity: Floats
    class_ids: Ints
    seen: Ints
    seen_as: Ints

    @property
    def is_field(self) -> bool:
        return bool(self.chances.shape[1])

    @property
    def epochs(self) -> int:
        return int(self.facts["amounts"]["epochs"])

    @cached_property
    def answers(self) -> Floats:
        """What a field student should say. A crop may have lost what made the photo's class."""
        answers = self.chances.copy()
        examples = np.flatnonzero(self.labels != UNLABELLED)
        trust = np.where(np.isin(examples, self.whole), 1, 0.5).astype(np.float32)
        answers[examples] *= 1 - trust[:, None]
        answers[examples, self.labels[examples]] += trust
        return answers

    def truth(self, rows: Ints) -> Ints:
        """What the held-out rows are judged against."""
        return self.labels[rows] if self.facts["by_labels"] else self.chances[rows].argmax(axis=1)

    def save(self, folder: Path) -> None:
        arrays = {each.name: np.ascontiguousarray(getattr(self, each.name)) for each in _stored()}
        arrays["facts"] = np.frombuffer(json.dumps(self.facts).encode(), np.uint8)
        save_bytes(save(arrays), folder / _ARRAYS)

    @classmethod
    def load(cls, folder: Path, side: int) -> Lesson | None:
        try:
            arrays, pixels = load_file(folder / _ARRAYS), open_views(folder / PIXELS, side)
        except OSError, ValueError, SafetensorError:
            return None
        arrays.setdefault("groups", np.arange(len(pixels)))  # a run begun by 0.3.0 has none
        lesson = cls(pixels, json.loads(arrays.pop("facts").tobytes()), **arrays)
        return lesson if len(pixels) == len(lesson.labels) else None


def _stored() -> tuple[Any, ...]:
    return fields(Lesson)[2:]
