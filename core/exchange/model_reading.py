"""Predicting with an exported model, with nothing from the project that it came from."""

import base64
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..arrays import Floats, Ints, Pixels
from ..errors import GridlensError, PhotoError
from ..features.pipeline import LEAST_SIDE
from ..features.runtime import network_input
from ..imaging.decode import decode, read_file
from ..imaging.scan import Skipped
from ..jobs.progress import Progress, map_ahead
from ..predictions import Prediction

SUFFIX = ".onnx"
FORMAT = 1
OUTPUTS = ("label", "status", "chances", "familiarity")
MAX_BYTES = 10**9


class ExportedModel:
    def __init__(self, data: bytes, name: object) -> None:
        from ..features.cpu import open_graph

        self.data = data
        try:
            self._session = open_graph(data)
            stored = self._session.get_modelmeta().custom_metadata_map
            version = int(stored["gridlens_format"])
            if version <= FORMAT:
                self.facts = {key: json.loads(value) for key, value in stored.items()}
                self.classes: list[str] = self.facts["classes"]
                self.side: int = self.facts["side"]
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise GridlensError(
                f"{name} is not a whole model exported by Gridlens. Export or copy it again."
            ) from error
        if version > FORMAT:
            raise GridlensError(f"{name} was exported by a newer Gridlens. Update Gridlens.")

    @classmethod
    def open(cls, path: Path) -> "ExportedModel":
        if not path.is_file():
            raise GridlensError(f"There is no model at {path}. Check the path.")
        if path.stat().st_size > MAX_BYTES:
            raise GridlensError(f"{path} is over the limit of 1 GB for a model.")
        return cls(path.read_bytes(), path)

    @property
    def trained_on(self) -> Ints | None:
        """Hash numbers of the examples that trained a student. None if it is no student."""
        packed = self.facts.get("trained_on")
        return None if packed is None else np.frombuffer(base64.b64decode(packed), "<i8")

    def run(self, pixels: Pixels) -> tuple[int, str, Floats]:
        """The best class, the status and every class's chance."""
        label, status, chances, _ = self._session.run(OUTPUTS, {"image": pixels})
        return int(label), self.facts["statuses"][status], chances

    def pixels(self, photo: bytes) -> Pixels:
        return network_input(decode(photo, LEAST_SIDE).image, self.side)

    def predict(self, paths: Sequence[Path], progress: Progress) -> Iterator[Prediction | Skipped]:
        def one(path: Path) -> Prediction | Skipped:
            try:
                label, status, chances = self.run(self.pixels(read_file(path)))
            except PhotoError as error:
                return Skipped(path, str(error))
            name, chance = self.classes[label], float(chances[label])
            return Prediction(str(path), name, chance, self.facts["engine"], status)

        for done, outcome in enumerate(map_ahead(one, paths), start=1):
            progress.update("Predicting", done, len(paths))
            yield outcome
