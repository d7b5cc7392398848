"""A model as a class pack carries it, and as the project that takes the pack in keeps it."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from ..arrays import Floats, Ints
from ..chosen import Chosen
from ..engines import engine_named
from ..engines.contract import Arrays, Engine, Head, Model, Space
from ..engines.fixed import FixedEngine, FixedSpace
from ..errors import GridlensError
from . import TRAINERS

_FITTED = "fitted "
_WORTH_HALVING = 100_000


@dataclass(frozen=True, eq=False)
class _Frozen(FixedSpace):
    space: Space
    head: Head

    def encode(self, features: Floats) -> Floats:
        return self.space.encode(features)

    def directions(self, codes: Floats) -> Floats:
        return self.space.directions(codes)


def pack_model(engine: Engine, trained: bytes | None, fitted: Model | None) -> bytes:
    """`trained` is a run's model. `fitted` is the head, unless training has fixed one."""
    facts = engine.name, engine.version, engine.backbone.key
    arrays: dict[str, Any] = {"facts": np.frombuffer(json.dumps(facts).encode(), np.uint8)}
    if trained:
        arrays["trained"] = np.frombuffer(trained, np.uint8)
    own: Arrays = {**fitted.space.arrays(), **fitted.head.arrays()} if fitted else {}
    for name, array in own.items():
        array = array[:1] if name == "pool" else array  # which only a refit would read
        halved = array.astype(np.float16) if array.size > _WORTH_HALVING else array
        arrays[_FITTED + name] = np.ascontiguousarray(halved)
    return save(arrays)


def addressed(model: bytes, class_ids: Ints, seen: Ints, seen_as: Ints) -> bytes:
    """With the class of each column, and the examples that it has seen, as in `Chosen`."""
    return save(load(model) | {"class_ids": class_ids, "seen": seen, "seen_as": seen_as})


def restore(model: bytes, run_id: int) -> Chosen:
    arrays = load(model)
    name, *made_with = json.loads(arrays["facts"].tobytes())
    trained = arrays.get("trained")
    chosen = (
        Chosen(engine_named(name))
        if trained is None
        else TRAINERS[name].restore(trained.tobytes(), 0)
    )
    fitted = {
        k.removeprefix(_FITTED): v.astype(np.float32) for k, v in arrays.items() if _FITTED in k
    }
    if fitted:
        engine = chosen.engine
        if made_with != [engine.version, engine.backbone.key]:
            raise GridlensError("That class pack's model is for another version of Gridlens.")
        space = _Frozen(*engine.restore(fitted))
        chosen = Chosen(FixedEngine(name, engine.backbone, space), head=space.head)
    lists = {each: arrays[each] for each in ("class_ids", "seen", "seen_as")}
    return replace(chosen, run_id=run_id, **lists)  # type: ignore[arg-type]
