"""A student as bytes: safetensors that hold its ONNX graph, its head and the examples it saw."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from ...chosen import Chosen
from ...engines.fixed import FixedEngine
from ...engines.instant import InstantEngine
from ...engines.student import StudentHead, StudentSpace
from ...features.backbones import OnnxBackbone

NAME = "distil"
_LISTS = ("class_ids", "seen", "seen_as")


def dump_student(
    backbone: OnnxBackbone, head: StudentHead | None, lists: Mapping[str, Any]
) -> bytes:
    """`lists` has the fields of `Chosen` that are in `_LISTS`."""
    shape = json.dumps([backbone.title, backbone.side, backbone.feature_count]).encode()
    arrays = {
        "shape": np.frombuffer(shape, np.uint8),
        "graph": np.frombuffer(backbone.graph, np.uint8),
        **{name: np.asarray(lists.get(name, ()), np.int64) for name in _LISTS},
        **(head.arrays() if head else {}),
    }
    return save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def load_student(data: bytes, run_id: int) -> Chosen:
    arrays = load(data)
    title, side, width = json.loads(arrays.pop("shape").tobytes())
    backbone = OnnxBackbone(title, side, width, arrays.pop("graph").tobytes())
    lists = [arrays.pop(name) for name in _LISTS]
    if not arrays:  # a backbone: its head refits on every edit, as Instant's does
        return Chosen(InstantEngine(NAME, backbone=backbone), run_id, None, *lists)
    head = StudentHead(**arrays)
    return Chosen(FixedEngine(NAME, backbone, StudentSpace(head)), run_id, head, *lists)
