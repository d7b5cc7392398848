"""Predicting with an exported model, with nothing from the project that it came from."""

import base64
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from blake3 import blake3

from ..arrays import Floats, Ints, Pixels
from ..errors import GridlensError, PhotoError
from ..features.pipeline import LEAST_SIDE
from ..features.runtime import network_input
from ..imaging.decode import decode, read_file
from ..imaging.scan import Skipped
from ..jobs.progress import Progress, map_ahead
from ..predictions import Prediction, Status

SUFFIX = ".onnx"
FORMAT = 1
OUTPUTS = ("label", "status", "chances", "familiarity")
VERDICTS = (Status.CONFIDENT, Status.UNSURE, Status.UNKNOWN)
MAX_BYTES = 10**9
_MAX_SIDE = 4096
# A last metadata entry, in protobuf's encoding. It holds the hash of all that comes before it.
_SEAL = b'\x72\x2e\x0a\x08checksum\x12\x22"%b"'
_SEAL_LENGTH = len(_SEAL % bytes(32))


def sealed(model: bytes) -> bytes:
    """ONNX has no checksum of its own, and a damaged weight still gives an answer."""
    return model + _seal(model)


def _seal(model: bytes | memoryview) -> bytes:
    return _SEAL % blake3(model).hexdigest(16).encode()


class ExportedModel:
    def __init__(self, data: bytes, name: object) -> None:
        from ..features.cpu import open_graph

        self.data = data
        is_sealed = data.endswith(_seal(memoryview(data)[:-_SEAL_LENGTH]))
        # Models from before the checksum have none.
        if not is_sealed and b"\x08checksum\x12" in data[-_SEAL_LENGTH:]:
            raise GridlensError(
                f"{name} is damaged, or was changed after its export. Export or copy it again."
            )
        try:
            data.rindex(b"gridlens_format")  # or a stranger's large model would be loaded first
            self._session = open_graph(data)
            stored = self._session.get_modelmeta().custom_metadata_map
            version = int(stored["gridlens_format"])
            if version <= FORMAT:
                self.facts = {key: json.loads(value) for key, value in stored.items()}
                self.classes: list[str] = self.facts["classes"]
                self.side: int = self.facts["side"]
                self._check(is_sealed)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise GridlensError(
                f"{name} is not a whole model exported by Gridlens. Export or copy it again."
            ) from error
        if version > FORMAT:
            raise GridlensError(f"{name} was exported by a newer Gridlens. Update Gridlens.")

    def _check(self, is_sealed: bool) -> None:
        """Raises unless the facts make sense, and fit what the graph gives."""
        facts, _ = self.facts, self.trained_on
        if not (
            is_sealed == ("checksum" in facts)
            and facts["statuses"] == [each.name.lower() for each in VERDICTS]
            and isinstance(self.classes, list)
            and all(isinstance(e, str) for e in (*self.classes, facts["engine"], facts["network"]))
            and type(self.side) is int
            and 1 < self.side <= _MAX_SIDE
        ):
            raise ValueError("its facts make no sense")
        grey = np.full((self.side, self.side, 3), 128, np.uint8)
        label, status, chances, familiarity = self._session.run(OUTPUTS, {"image": grey})
        if not (
            (label.shape, status.shape, chances.shape) == ((), (), (len(self.classes),))
            and label == chances.argmax()
            and 0 <= status < len(VERDICTS)
            and np.isfinite(chances + familiarity).all()
        ):
            raise ValueError("its graph does not fit its classes")

    @classmethod
    def open(cls, path: Path) -> ExportedModel:
        try:
            if not path.is_file():
                raise GridlensError(f"There is no model at {path}. Check the path.")
            if path.stat().st_size > MAX_BYTES:
                raise GridlensError(f"{path} is over the limit of 1 GB for a model.")
            return cls(path.read_bytes(), path)
        except OSError as error:
            raise GridlensError(f"{path} cannot be read: {error.strerror}.") from error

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
