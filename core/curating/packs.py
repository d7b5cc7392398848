"""A class pack: one small file of classes, examples and model, for a field laptop."""

import errno
import io
import json
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from blake3 import blake3

from ..chosen import Chosen
from ..engines.contract import Model
from ..errors import GridlensError, PhotoError, counted
from ..exchange.archives import read_member, unpacked_size
from ..exchange.class_lists import ClassRow
from ..imaging.decode import decode, open_image
from ..project import class_edits
from ..project.names import MAX_NOTE_LENGTH, clean_name, one_line
from ..project.snapshot import MAX_GOAL, SEVERITIES, Class, Snapshot
from ..training import packed

SUFFIX, FORMAT = ".gridpack", 1
MAX_BYTES = 10**9
FACTS, MODEL = "pack.json", "model.safetensors"
_MOST_EXAMPLES = 20_000
_MOST_FACTS_BYTES, _MOST_EXAMPLE_PIXELS = 16_000_000, 1_000_000
_MOST_SHRINKAGE = 20  # weights and JPEGs hardly compress


class _Damage(Exception):
    """What is wrong with a pack, in words."""


class Example(NamedTuple):
    """`original` is the hash of the item that it was reduced from. An older pack has none."""

    jpeg: bytes
    original: str


@dataclass(frozen=True, eq=False)
class Pack:
    """`examples` has those of each class. The model's class ids index `classes`."""

    path: Path
    classes: list[ClassRow]
    examples: list[list[Example]]
    model: bytes
    chosen: Chosen
    colours: list[str]  # empty in an older pack

    @property
    def ready_model(self) -> Model:
        classes = tuple(Class(n, each.name, "", "") for n, each in enumerate(self.classes))
        model = self.chosen.trained_model(Snapshot(classes))
        assert model
        return model

    def summary(self) -> str:
        examples = counted(sum(map(len, self.examples)), "example")
        return f"{counted(len(self.classes), 'class')}, {examples} and the model"


def checksum(classes: list[dict[str, Any]], model: bytes) -> str:
    """The archive's own cover each member, but not whether they belong together."""
    return blake3(json.dumps(classes, sort_keys=True).encode()).update(model).hexdigest(16)


def read_pack(path: Path, known_as: Path | None = None) -> Pack:
    """Checks all of it."""
    with _explained(known_as or path):
        return _read(path)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the archive, its JSON and its arrays each fail in their own way
        match error:
            case PhotoError():
                cause = "one of its examples is no whole picture"
            case GridlensError():
                raise GridlensError(f"{path} cannot be used. {error}") from error
            case OSError(errno=number) if number not in (None, errno.EINVAL):  # else a bad offset
                raise GridlensError(f"{path} cannot be read: {error.strerror}.") from error
            case zipfile.BadZipFile() if "not a zip" in str(error):
                cause = "it is cut short, or no class pack"
            case _Damage() | zipfile.BadZipFile():
                cause = str(error)[:200]
            case _:
                cause = "a part of it is missing or makes no sense"
        raise GridlensError(f"{path} is damaged ({cause}). Ask for another copy.") from error


def _read(path: Path) -> Pack:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise GridlensError(f"It is over the limit of {MAX_BYTES // 10**9} GB.")
    with zipfile.ZipFile(path) as archive:
        if (unpacked := unpacked_size(archive)) > MAX_BYTES:
            raise GridlensError(f"It unpacks to over the limit of {MAX_BYTES // 10**9} GB.")
        if (
            unpacked > _MOST_FACTS_BYTES + _MOST_SHRINKAGE * size
            or archive.getinfo(FACTS).file_size > _MOST_FACTS_BYTES
        ):
            raise _Damage("it unpacks to far more than a class pack does")
        facts = json.loads(read_member(archive, FACTS))
        if facts["format"] > FORMAT:
            raise GridlensError("A newer Gridlens made it. Update Gridlens.")
        classes, model = _class_rows(facts["classes"]), read_member(archive, MODEL)
        if "checksum" in facts and facts["checksum"] != checksum(facts["classes"], model):
            raise _Damage("its classes or its model were changed after its export")
        examples = _read_examples(archive, facts["classes"])
    colours = [class_edits.checked_colour(e["colour"]) for e in facts["classes"] if "colour" in e]
    pack = Pack(path, classes, examples, model, packed.restore(model, 0), colours)
    _check_model(pack)
    return pack


def _class_rows(listed: list[dict[str, Any]]) -> list[ClassRow]:
    if len(listed) > class_edits.MAX_CLASSES:
        raise class_edits.too_many_classes()
    rows = list(map(_class_row, listed))
    if len({each.name.casefold() for each in rows}) < len(rows):
        raise _Damage("it lists a class twice")
    return rows


def _class_row(facts: dict[str, Any]) -> ClassRow:
    row = ClassRow(*(facts[name] for name in ClassRow._fields))
    if not (
        list(map(type, row)) == [str, str, int, int]
        and row.severity in range(len(SEVERITIES))
        and 0 <= row.target <= MAX_GOAL
        and len(row.description) <= MAX_NOTE_LENGTH
    ):
        raise _Damage("one of its classes makes no sense")
    return ClassRow(clean_name(row.name), one_line(row.description), *row[2:])


def _read_examples(archive: zipfile.ZipFile, listed: list[dict[str, Any]]) -> list[list[Example]]:
    names = [name for each in listed for name in each["examples"]]
    if len(names) > _MOST_EXAMPLES or len({*names}) < len(names):
        raise _Damage("it lists too many examples")

    def example(name: str, original: str) -> Example:
        jpeg = read_member(archive, name)
        if math.prod(open_image(io.BytesIO(jpeg)).size) > _MOST_EXAMPLE_PIXELS:
            raise _Damage("one of its examples is no reduced copy")
        decode(jpeg, 1)
        return Example(jpeg, str(original))

    pairs = (
        zip(e["examples"], e.get("originals", [""] * len(e["examples"])), strict=True)
        for e in listed
    )
    return [[example(*each) for each in some] for some in pairs]


def _check_model(pack: Pack) -> None:
    """A class that was deleted after training has the id -1."""
    chosen = pack.chosen
    lists = chosen.class_ids, chosen.seen, chosen.seen_as
    if (
        any(each.ndim != 1 or each.dtype.kind != "i" for each in lists)
        or len(chosen.seen) != len(chosen.seen_as)
        or not np.isin(chosen.class_ids, range(-1, len(pack.classes))).all()
    ):
        raise _Damage("its model does not fit its classes")
    ready = pack.ready_model
    with np.errstate(all="ignore"):
        scores = ready.score(np.ones((1, ready.engine.backbone.feature_count), np.float32))
    if scores.chances.shape != (1, len(ready.classes)) or not (
        np.isfinite(scores.chances).all() and not np.isnan(scores.familiarity).any()
    ):
        raise _Damage("its model does not fit its classes")
