"""How fast this computer has trained before, for time estimates."""

import json
from contextlib import suppress
from pathlib import Path

from ..errors import GridlensError
from ..features.device import gpu_vendor
from ..folders import data_folder, save_bytes
from ..jobs.progress import usable_cores

_GPU_GUESS = 10  # times two cores, until a run has measured it


def pace(name: str, on_two_cores: float) -> float:
    """Units of work a second: as last measured, else scaled from a two-core laptop's."""
    return _measured().get(_key(name), usual_pace(on_two_cores))


def usual_pace(on_two_cores: float) -> float:
    return on_two_cores * float(_GPU_GUESS if gpu_vendor() else (min(usable_cores(), 8) / 2) ** 0.6)


def remember_pace(name: str, units: float, seconds: float) -> None:
    if seconds > 5:  # shorter runs are mostly start-up
        with suppress(GridlensError):
            save_bytes(json.dumps(_measured() | {_key(name): units / seconds}).encode(), _file())


def _key(name: str) -> str:
    return f"{name} on {gpu_vendor() or 'cpu'}"


def _file() -> Path:
    return data_folder() / "pace.json"


def _measured() -> dict[str, float]:
    try:
        return dict(json.loads(_file().read_bytes()))
    except OSError, ValueError:
        return {}
