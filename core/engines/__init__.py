"""The engines. A new one is a module and a line in `ENGINES`."""

from ..errors import GridlensError
from .contract import Engine
from .instant import InstantEngine

ENGINES: dict[str, Engine] = {engine.name: engine for engine in (InstantEngine(),)}
DEFAULT_ENGINE = "instant"


def engine_named(name: str) -> Engine:
    if name not in ENGINES:
        raise GridlensError(f"There is no engine “{name}”. Choose from: {', '.join(ENGINES)}.")
    return ENGINES[name]
