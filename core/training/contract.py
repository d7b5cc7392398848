"""What an engine that needs training provides. Importing a trainer loads no torch."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ..chosen import Chosen
from ..engines.contract import Engine
from ..errors import GridlensError
from ..jobs.progress import Progress
from ..project.runs import Kind, Run
from ..project.snapshot import Snapshot

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Option:
    """One setting. The Train page's form and the command line's flags are made from these."""

    name: str
    title: str
    help: str
    kind: type = str
    choices: Mapping[str, str] = field(default_factory=dict)
    low: float = 0
    high: float = 0
    many: bool = False
    expert: bool = True
    only_for: Kind | None = None

    def read(self, value: Any) -> Any:
        """A checked value, from a value or from its text."""
        if not self.many:
            return self._read_one(value)
        if isinstance(value, str) and self.kind is not str:
            # A comma separates numbers unless it stands between digits with no point about.
            value = re.split(r"[\s;,]+" if "." in value else r",?[\s;]+", value.strip(" ,;"))
        several = value if isinstance(value, list | tuple) else [value]
        return list(dict.fromkeys(self._read_one(each) for each in several))

    def _read_one(self, value: Any) -> Any:
        if self.kind is str:
            if self.choices and value not in self.choices:
                raise self._refusal(value, f"one of {', '.join(self.choices)}")
            return str(value)
        try:
            number = float(str(value).replace(",", ".") if self.kind is float else value)
        except (TypeError, ValueError):
            number = math.nan
        if not self.low <= number <= self.high or self.kind(number) != number:
            what = "a whole number" if self.kind is int else "a number"
            raise self._refusal(value, f"{what} from {self.low:g} to {self.high:,.0f}")
        return self.kind(number)

    def _refusal(self, value: Any, wanted: str) -> GridlensError:
        return GridlensError(f"{self.title} cannot be “{value}”. Use {wanted}.")


class Plan(NamedTuple):
    """`settings` has every automatic value filled in. `download` is empty if none is needed."""

    settings: Settings
    summary: str
    seconds: float
    download: str


class Task(NamedTuple):
    """`folder` holds the checkpoint. `crashes` counts the times its process has died."""

    project: Path
    folder: Path
    kind: Kind
    settings: Settings
    crashes: int = 0


class Outcome(NamedTuple):
    report: dict[str, Any]
    model: bytes | None
    stopped: bool = False


class Trainer(Protocol):
    name: str
    title: str
    purpose: str
    options: Sequence[Option]

    def plan(self, snapshot: Snapshot, kind: Kind, given: Settings, runs: Sequence[Run]) -> Plan:
        """Quick. Raises, saying how many are needed, if there are too few classes or examples."""

    def describe(self, settings: Settings) -> str:
        """A few words that tell runs apart."""

    def run(self, task: Task, progress: Progress) -> Outcome:
        """Goes on from the task's checkpoint, and delivers its report as that grows."""

    def restore(self, model: bytes, run_id: int) -> Chosen: ...

    def blind_engine(self, task: Task, progress: Progress) -> Engine:
        """A variant trained without any label, which all the labels can therefore score."""
