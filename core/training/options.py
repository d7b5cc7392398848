"""A trainer's settings. The Train page's forms and the command line's flags are made from these."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import GridlensError
from ..project.runs import Kind


@dataclass(frozen=True)
class Option:
    """With `words`, a text is a list of names that hold no spaces."""

    name: str
    title: str
    help: str
    kind: type = str
    choices: Mapping[str, str] = field(default_factory=dict)
    low: float = 0
    high: float = 0
    many: bool = False
    words: bool = False
    expert: bool = True
    only_for: Kind | None = None

    def read(self, value: Any) -> Any:
        """A checked value, from a value or from its text."""
        if not self.many:
            return self._read_one(value)
        several = value if isinstance(value, list | tuple) else [value]
        if self.words:
            several = re.findall(r"[^\s,;+]+", " ".join(map(str, several)))
            return [self._read_one(each) for each in several]
        if isinstance(value, str) and self.kind is not str:
            # A comma separates numbers unless it stands between digits with no point about.
            several = re.split(r"[\s;,]+" if "." in value else r",?[\s;]+", value.strip(" ,;"))
        return list(dict.fromkeys(self._read_one(each) for each in several))

    def _read_one(self, value: Any) -> Any:
        if self.kind is str:
            if self.choices and value not in self.choices:
                raise self._refusal(value, f"one of {', '.join(self.choices)}")
            return str(value)
        try:
            number = float(str(value).replace(",", ".") if self.kind is float else value)
        except TypeError, ValueError:
            number = math.nan
        if not self.low <= number <= self.high or self.kind(number) != number:
            what = "a whole number" if self.kind is int else "a number"
            raise self._refusal(value, f"{what} from {self.low:g} to {self.high:,.0f}")
        return self.kind(number)

    def _refusal(self, value: Any, wanted: str) -> GridlensError:
        return GridlensError(f"{self.title} cannot be “{value}”. Use {wanted}.")


SEED = Option("seed", "Seed", "the same seed repeats a run", int, high=10**9)
RATE = Option("rate", "Learning rate", "the highest learning rate", float, low=1e-7, high=10_000)
BATCH = Option("batch", "Batch", "photos a step", int, low=4, high=1024)
