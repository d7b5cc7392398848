"""Writing boxes as COCO, Pascal VOC or YOLO, in the pixels of the upright photos."""

import json
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ..folders import new_folder, save_bytes
from ..imaging.item import Box
from ..imaging.photo import Photo
from .annotations import NO_CLASS
from .targets import Names, check_target

FORMATS = {"coco": "COCO", "voc": "Pascal VOC", "yolo": "YOLO"}


class Boxed(NamedTuple):
    """`path` is the photo's, without the folders that all share. `extras` go into COCO only."""

    photo: Photo
    path: str
    boxes: list[tuple[Box, str | None, dict[str, Any]]]


def write_boxes(frames: Sequence[Boxed], classes: list[str], form: str, out: Path) -> None:
    """COCO is one file. The others are a new folder, with a file for each photo."""
    used = {name for frame in frames for _, name, _ in frame.boxes}
    names = [*classes, *([NO_CLASS] if None in used and NO_CLASS not in classes else [])]
    if form == "coco":
        check_target(out, ".json")
        save_bytes(json.dumps(_coco(frames, names), indent=1).encode(), out)
        return
    with new_folder(out) as folder:
        taken = Names()
        taken.unused(folder / "classes.txt")
        for frame in frames:
            relative = PurePath(frame.path)
            relative = relative.relative_to(relative.anchor)  # photos on two drives share no folder
            file = taken.unused(folder / relative.with_suffix(".xml" if form == "voc" else ".txt"))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(_voc(frame) if form == "voc" else _yolo(frame, names))
        if form == "yolo":
            (folder / "classes.txt").write_bytes("".join(f"{each}\n" for each in names).encode())


def _coco(frames: Sequence[Boxed], names: list[str]) -> dict[str, Any]:
    ids = {name: number for number, name in enumerate(names, start=1)}
    boxes = [(n, *each) for n, frame in enumerate(frames, start=1) for each in frame.boxes]
    return {
        "images": [
            {"id": n, "file_name": PurePath(path).as_posix(), "width": p.width, "height": p.height}
            for n, (p, path, _) in enumerate(frames, start=1)
        ],
        "categories": [{"id": number, "name": name} for name, number in ids.items()],
        "annotations": [
            {"id": number, "image_id": image, "category_id": ids[name or NO_CLASS]}
            | {"bbox": box.corner_and_size, "area": box.area, "iscrowd": 0, **extras}
            for number, (image, box, name, extras) in enumerate(boxes, start=1)
        ],
    }


def _voc(frame: Boxed) -> bytes:
    def fill(parent: ElementTree.Element, **children: object) -> None:
        for tag, value in children.items():
            ElementTree.SubElement(parent, tag).text = str(value)

    root, photo = ElementTree.Element("annotation"), frame.photo
    fill(root, filename="".join(filter(str.isprintable, photo.name)))
    fill(ElementTree.SubElement(root, "size"), width=photo.width, height=photo.height, depth=3)
    for box, name, _ in frame.boxes:
        fill(each := ElementTree.SubElement(root, "object"), name=name or NO_CLASS, difficult=0)
        edges = {"xmin": box.left + 1, "ymin": box.top + 1, "xmax": box.right, "ymax": box.bottom}
        fill(ElementTree.SubElement(each, "bndbox"), **edges)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8"))


def _yolo(frame: Boxed, names: list[str]) -> bytes:
    lines, sides = [], (frame.photo.width, frame.photo.height) * 2
    for box, name, _ in frame.boxes:
        pixels = box.left + box.width / 2, box.top + box.height / 2, box.width, box.height
        shares = (f"{value / side:.6f}" for value, side in zip(pixels, sides, strict=True))
        lines.append(f"{names.index(name or NO_CLASS)} {' '.join(shares)}\n")
    return "".join(lines).encode()
