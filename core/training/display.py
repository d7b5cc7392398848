"""What a run has to show, described without saying how it is drawn."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple


class Reading(NamedTuple):
    """`interval` is the half-width of the band."""

    x: float
    y: float
    interval: float = 0


class Lines(NamedTuple):
    """With `steps`, those x values are spaced evenly. `flag` names one x value.

    `roc` curves have no marks, and a diagonal for chance.
    """

    curves: Mapping[str, Sequence[Reading]] = {}
    across: str = ""
    up: str = ""
    end: float = 1
    steps: Sequence[float] = ()
    shares: bool = True  # else losses, on a logarithmic axis
    flag: tuple[float, str] | None = None
    roc: bool = False
    colours: Mapping[str, str] = {}  # by curve, where those are classes


class Span(NamedTuple):
    low: float
    value: float
    high: float

    @classmethod
    def in_percent(cls, share: float, interval: float) -> Span:
        return cls(100 * max(share - interval, 0), 100 * share, 100 * min(share + interval, 1))


class Column(NamedTuple):
    """`spans` has an entry a row. `style` formats a value."""

    title: str
    spans: Sequence[Span | None]
    style: str = ".1f"

    def text(self, row: int) -> str:
        if (span := self.spans[row]) is None:
            return "–"
        low, value, high = (format(each, self.style) for each in span)
        return value if low == high else f"{value} ({low} to {high})"


class Rows(NamedTuple):
    """Named rows, each with a value and its range in every column. Some are `marked`."""

    heading: str = ""
    names: Sequence[str] = ()
    columns: Sequence[Column] = ()
    marked: Sequence[int] = ()

    def texts(self) -> Iterator[tuple[str, ...]]:
        yield self.heading, *(each.title for each in self.columns)
        for row, name in enumerate(self.names):
            yield name + " *" * (row in self.marked), *(each.text(row) for each in self.columns)

    def table(self) -> Iterator[tuple[object, ...]]:
        yield self.heading, "chosen", "measure", "value", "low", "high"
        for column in self.columns:
            for row, span in enumerate(column.spans):
                if span:
                    values = span.value, span.low, span.high
                    yield self.names[row], row in self.marked, column.title, *values


class Maps(NamedTuple):
    """Several t-SNE maps of the items with these ids."""

    ids: Sequence[int] = ()
    positions: Mapping[str, Sequence[Sequence[float]]] = {}


class Panel(NamedTuple):
    title: str
    caption: str
    content: Lines | Rows | Maps


class Display(NamedTuple):
    """`rows` is a table of figures under a header. `layers` asks for the per-layer chart.

    `keepable` says whether Stop would have anything to keep.
    """

    panels: Sequence[Panel]
    title: str
    rows: Sequence[Sequence[object]]
    note: str
    verdict: str = ""
    layers: bool = False
    keepable: bool = False
