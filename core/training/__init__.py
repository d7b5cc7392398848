"""The engines that need training. A new one is a package and a line in `TRAINERS`."""

from ..engines import ENGINES
from ..errors import GridlensError
from .contract import Trainer
from .distil import DistilTrainer

TRAINERS: dict[str, Trainer] = {trainer.name: trainer for trainer in (DistilTrainer(),)}


def check_engine_name(name: str) -> None:
    if name not in ENGINES and name not in TRAINERS:
        names = ", ".join([*ENGINES, *TRAINERS])
        raise GridlensError(f"There is no engine “{name}”. Choose from: {names}.")
