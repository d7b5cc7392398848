"""The engines that need training. A new one is a package and a line in `TRAINERS`."""

from ..engines import ENGINES
from ..errors import GridlensError
from .contract import Trainer
from .distil import DistilTrainer
from .ensemble import EnsembleTrainer
from .entropy import EntropyTrainer

TRAINERS: dict[str, Trainer] = {
    each.name: each for each in (EnsembleTrainer(), EntropyTrainer(), DistilTrainer())
}
ENGINE_NAMES = (*ENGINES, *TRAINERS)


def check_engine_name(name: str) -> None:
    if name not in ENGINE_NAMES:
        names = ", ".join(ENGINE_NAMES)
        raise GridlensError(f"There is no engine “{name}”. Choose from: {names}.")
