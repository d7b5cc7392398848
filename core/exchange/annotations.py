"""Reading boxes from COCO, Pascal VOC and YOLO files. A bad entry costs only itself."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ..errors import GridlensError
from ..imaging.scan import Skipped, natural_key

MAX_BYTES, MAX_RECORDS = 500_000_000, 4_000_000  # COCO's own training set fits
MAX_BYTES_A_PHOTO, MAX_LINES = 10_000_000, 100_000
MAX_CLASS_LIST_LENGTH = 200_000
NO_CLASS = "unlabelled"
_NAME_FILES = ("classes.txt", "obj.names", "classes.names", "labels.txt", "_darknet.labels")
_NOT_LABELS = (
    *_NAME_FILES,
    "train.txt",
    "val.txt",
    "valid.txt",
    "test.txt",
    "labelmap.txt",
    "notes.json",
)
_SET_FOLDERS = ("labels", "train", "val", "test", "obj_")
_YAML = (".yaml", ".yml")
_SUFFIXES = (".json", ".xml", ".txt")
_FAULTS = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)

type Edges = tuple[float, float, float, float]


class Entry(NamedTuple):
    """`edges` are left, top, right and bottom, in a picture of `size` if the file gives one.

    `where` names it in `source`. `photo` has no suffix where the format names none.
    """

    source: Path
    where: str
    photo: str
    edges: Edges
    size: tuple[float, float] | None
    name: str | None
    score: float | None = None


class _Classes(NamedTuple):
    names: Mapping[int, str]
    with_keypoints: bool = False


@dataclass
class Annotations:
    entries: list[Entry] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[Skipped] = field(default_factory=list)

    @contextmanager
    def entry(self, source: Path, where: str) -> Iterator[None]:
        lead = f"{where}: " if where else ""
        try:
            yield
        except KeyError as error:
            self.skipped.append(Skipped(source, f"{lead}it has no {error}"))
        except (*_FAULTS, OSError, ElementTree.ParseError) as error:
            self.skipped.append(Skipped(source, f"{lead}{error}"))


def read_annotations(path: Path) -> Annotations:
    """`path` is one file, a YOLO data set's YAML file, or a folder of such files."""
    if not path.exists():
        raise GridlensError(f"{path} does not exist. Check the path.")
    named = path if path.suffix.lower() in _YAML or path.name.lower() in _NAME_FILES else None
    path, found = path.parent if named else path, Annotations()

    @cache
    def classes_for(folder: Path) -> _Classes:
        classes = (named and _class_list(named)) or _nearest_class_list(folder, path)
        if not classes:
            why = "no classes.txt or data.yaml was found, so the classes are named by number"
            found.notes.append(Skipped(folder, why))
        return classes or _Classes({})

    for file in _files(path) if path.is_dir() else [path]:
        with found.entry(file, ""):
            most = MAX_BYTES if file.suffix.lower() == ".json" else MAX_BYTES_A_PHOTO
            if file.suffix.lower() in _SUFFIXES and file.stat().st_size > most:
                raise ValueError(f"larger than the limit of {most // 10**6} MB")
            match file.suffix.lower():
                case ".json":
                    _coco(file, found)
                case ".xml":
                    _voc(file, found)
                case ".txt":
                    _yolo(file, classes_for(file.parent), found)
                case _:
                    raise ValueError("not a COCO (.json), Pascal VOC (.xml) or YOLO (.txt) file")
    if not found.entries:
        cause = " {}: {}.".format(*found.skipped[0]) if found.skipped else ""
        raise GridlensError(f"No boxes could be read from {path}.{cause}")
    return found


def _files(folder: Path) -> list[Path]:
    files = (
        each
        for each in folder.rglob("*")
        if each.suffix.lower() in _SUFFIXES
        and each.name.lower() not in _NOT_LABELS
        and not each.name.lower().startswith((".", "readme"))
        and "ImageSets" not in each.parts
    )
    return sorted(filter(Path.is_file, files), key=lambda each: natural_key(str(each)))


def _coco(file: Path, found: Annotations) -> None:
    text = _json_text(file)
    try:
        data = _lower(json.loads(text, object_hook=_without_outlines))
        images, annotations = list(data["images"]), list(data["annotations"])
    except _FAULTS as error:
        cause = error if isinstance(error, ValueError) else "no “images” and “annotations” lists"
        raise ValueError(f"not a COCO file ({cause})") from error
    del text
    photos, classes = (_by_id(rows) for rows in (images, data.get("categories") or []))
    for number, raw in enumerate(annotations, start=1):
        with found.entry(file, where := f"annotation {number}"):
            each = _lower(raw)
            photo = _listed(photos, each["image_id"], "image")
            x, y, width, height = _numbers(each["bbox"], 4, "its bbox")
            name = _listed(classes, each["category_id"], "category")["name"]
            score = (
                _numbers([each["score"]], 1, "its score")[0] if each.get("score") is not None else 1
            )
            size = _size(photo.get)
            edges = x, y, x + width, y + height
            given = str(photo["file_name"]), edges, size, _class(name), score if score < 1 else None
            found.entries.append(Entry(file, where, *given))


def _json_text(file: Path) -> str:
    data = file.read_bytes()
    if data.count(b"{") + data.count(b"[") > MAX_RECORDS:
        raise ValueError(f"over the limit of {MAX_RECORDS:,} lists and records")
    return data.decode(json.detect_encoding(data), "surrogatepass")


def _without_outlines(record: dict[str, Any]) -> dict[str, Any]:
    """They are most of a file, and take ten times its size in memory."""
    record.pop("segmentation", None)
    record.pop("keypoints", None)
    return record


def _lower(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise ValueError("not a record")
    return {key.strip().lower(): value for key, value in record.items()}


def _by_id(rows: list[Any]) -> dict[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = {}
    for row in (_lower(each) for each in rows if isinstance(each, dict)):
        if row not in (same := found.setdefault(_id(row.get("id")), [])):
            same.append(row)
    return found


def _id(value: object) -> str:
    return str(value).strip().removesuffix(".0")


def _listed(rows: dict[str, list[dict[str, Any]]], wanted: object, noun: str) -> dict[str, Any]:
    if len(same := rows.get(_id(wanted), [])) != 1:
        raise ValueError(f"the file lists {'more than one' if same else 'no'} {noun} {wanted}")
    return same[0]


def _voc(file: Path, found: Annotations) -> None:
    root = ElementTree.parse(file).getroot()
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != "annotation":
        raise ValueError("not a Pascal VOC file: it does not start with <annotation>")
    size = _size(lambda name: root.findtext(f"size/{name}"))
    for number, each in enumerate(root.findall("object"), start=1):
        with found.entry(file, where := f"object {number}"):
            texts = [each.findtext(f"bndbox/{edge}") for edge in ("xmin", "ymin", "xmax", "ymax")]
            left, top, right, bottom = _numbers(texts, 4, "its bndbox")
            edges = left - 1, top - 1, right, bottom  # VOC counts from 1, and includes both ends
            photo = (root.findtext("filename") or "").strip()
            found.entries.append(
                Entry(file, where, photo, edges, size, _class(each.findtext("name") or ""))
            )


def _yolo(file: Path, classes: _Classes, found: Annotations) -> None:
    names, text = classes.names, file.read_text(encoding="utf-8-sig")
    if text.count("\n") > MAX_LINES:
        raise ValueError(f"over the limit of {MAX_LINES:,} lines")
    for number, line in enumerate(text.splitlines(), start=1):
        if not (words := line.partition("#")[0].replace(";", " ").split()):
            continue
        with found.entry(file, where := f"line {number}"):
            words = words if len(words) >= 5 else re.split(r"[\s,]+", " ".join(words))
            label, *values = _numbers([w.strip(",") for w in words], max(len(words), 5), "it")
            values = values[:4] if classes.with_keypoints else values
            score = values.pop() if len(values) % 2 else 1
            if len(values) == 4:
                x, y, width, height = values
                edges = x - width / 2, y - height / 2, x + width / 2, y + height / 2
            else:  # an outline
                edges = min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
            if min(values[:2]) > 1.5:
                raise ValueError("YOLO gives shares of the picture, from 0 to 1, not pixels")
            if label < 0 or not label.is_integer() or (names and label not in names):
                raise ValueError(f"there is no class {label:g}")
            name = _class(names.get(int(label), f"class {label:g}"))
            found.entries.append(
                Entry(file, where, "", edges, (1, 1), name, score if score < 1 else None)
            )


def _nearest_class_list(folder: Path, given: Path) -> _Classes | None:
    """Up to the given folder, and then as far as a data set keeps it above train/labels."""
    top = given if given.is_dir() else given.parent
    while top != top.parent and top.name.lower().startswith(_SET_FOLDERS):
        top = top.parent
    for place in (each for each in (folder, *folder.parents) if each.is_relative_to(top)):
        lists = (f for f in place.iterdir() if f.name.lower() in _NAME_FILES or f.suffix in _YAML)
        if found := next(filter(None, map(_class_list, sorted(lists))), None):
            return found
    return None


def _class_list(file: Path) -> _Classes | None:
    import yaml

    try:
        with file.open(encoding="utf-8-sig") as opened:
            text = opened.read(MAX_CLASS_LIST_LENGTH + 1)
        is_yaml = file.suffix.lower() in _YAML
        if is_yaml and not re.search(r"^names\s*:", text, re.MULTILINE):
            return None
        if len(text) > MAX_CLASS_LIST_LENGTH:
            limit = f"{MAX_CLASS_LIST_LENGTH:,} characters"
            raise ValueError(f"its class list, {file}, is over the limit of {limit}")
        if not is_yaml:
            return _Classes(dict(enumerate(filter(str.strip, text.splitlines()))))
        data = yaml.load(text, yaml.BaseLoader)  # as text, or a class named "no" would be False
    except (UnicodeError, yaml.YAMLError, RecursionError) as error:
        cause = "UTF-8 text" if isinstance(error, UnicodeError) else "valid YAML"
        raise ValueError(f"its class list, {file}, is not {cause}") from error
    names = dict(enumerate(names)) if isinstance(names := data["names"], list) else names
    # Through aliases, a short nested list would be gigabytes as text.
    if not (isinstance(names, dict) and all(isinstance(each, str) for each in names.values())):
        raise ValueError(f"its class list, {file}, has no plain list of names")
    return _Classes({int(number): name for number, name in names.items()}, "kpt_shape" in data)


def _numbers(values: Any, count: int, what: str) -> list[float]:
    try:
        numbers = [float(str(each).replace(",", ".")) for each in values]
    except ValueError, TypeError:
        numbers = []
    if isinstance(values, str) or len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise ValueError(f"{what} should be {'a number' if count == 1 else f'{count} numbers'}")
    return numbers


def _size(get: Callable[[str], object]) -> tuple[float, float] | None:
    width, height = _numbers([get("width") or 0, get("height") or 0], 2, "its picture's size")
    return (width, height) if min(width, height) > 0 else None


def _class(name: object) -> str | None:
    text = "" if name is None else str(name).strip()
    return None if text.lower() in ("", NO_CLASS) else text
