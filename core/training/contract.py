"""What an engine that needs training provides. Importing a trainer loads no torch."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ..chosen import Chosen
from ..evaluation.confusion import Learner
from ..evaluation.episodes import Classifier
from ..jobs.progress import Progress
from ..project.runs import Kind, Run
from ..project.snapshot import Snapshot
from .display import Display
from .examples import Material
from .options import Option

type Settings = Mapping[str, Any]


class Action(NamedTuple):
    """A button of the engine's card."""

    title: str
    tip: str = ""


class Plan(NamedTuple):
    """`settings` has every automatic value filled in. `download` is empty if none is needed."""

    settings: Settings
    summary: str
    seconds: float
    download: str


class Task(NamedTuple):
    """`folder` holds the checkpoint. `crashes` counts the times its process has died.

    Nobody will see the charts of a task that is not `recorded`.
    """

    project: Path
    folder: Path
    kind: Kind
    settings: Settings
    crashes: int = 0
    recorded: bool = True


class Outcome(NamedTuple):
    report: dict[str, Any]
    model: bytes | None
    stopped: bool = False


class Contender(NamedTuple):
    """An engine made ready without labels, which learns from rows of the examples.

    `pick` is `learn` without the calibration. `costs` has its `megabytes` and `milliseconds`.
    """

    learn: Learner
    pick: Classifier
    costs: Settings


class Trainer(Protocol):
    """One that `refits` trains so quickly that cross-validation can score its runs.

    `caveat` says how its contender differs from its runs, if it does. `pool_limit` is how
    many unlabelled photos it can learn from.
    """

    name: str
    title: str
    purpose: str
    icon: str
    refits: bool
    caveat: str
    pool_limit: int
    actions: Mapping[Kind, Action]
    options: Sequence[Option]

    def plan(self, snapshot: Snapshot, kind: Kind, given: Settings, runs: Sequence[Run]) -> Plan:
        """Quick. Raises, saying how many are needed, if there are too few classes or examples."""

    def describe(self, settings: Settings) -> str:
        """A few words that tell runs apart."""

    def run(self, task: Task, progress: Progress) -> Outcome:
        """Goes on from the task's checkpoint, and delivers its report as that grows."""

    def display(self, kind: Kind, settings: Settings, report: Settings) -> Display:
        """The report may be empty, or still growing."""

    def restore(self, model: bytes, run_id: int) -> Chosen: ...

    def contender(self, task: Task, material: Material, progress: Progress) -> Contender: ...
