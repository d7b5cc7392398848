"""A model as bytes: safetensors arrays, so that opening a colleague's file runs no code."""

import json

import numpy as np
from safetensors.numpy import load, save

from .contract import Engine, Model


def dump_model(model: Model) -> bytes:
    arrays = {**model.space.arrays(), **model.head.arrays()}
    names = np.frombuffer(json.dumps(model.classes).encode(), np.uint8)
    return save({"classes": names} | {k: np.ascontiguousarray(v) for k, v in arrays.items()})


def load_model(engine: Engine, data: bytes) -> Model:
    arrays = load(data)
    classes = tuple(json.loads(arrays.pop("classes").tobytes()))
    return Model(engine, *engine.restore(arrays), classes)
