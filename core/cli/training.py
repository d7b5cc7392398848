"""How runs and sweeps are printed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..training.comparison import comparison, comparison_note
from ..training.distil.sweep import Sweep


def describe_sweep(sweep: Sweep) -> Iterator[str]:
    yield f"{sweep.measure}, in percent. Teacher: {sweep.recipe.teacher_title}."
    for alpha, title in ((1, "α₁"), (2, "α₂")):
        points = [each for each in sweep.recipe.swept(alpha) if each in sweep.validation]
        rows = [(f"{p[alpha - 1]:g}", *sweep.validation[p].values()) for p in points]
        yield from ("", *aligned([(title, *sweep.columns), *rows]))
    yield from ("", sweep.verdict, "")
    rows = [(name, *scores.values()) for name, scores in sweep.ablation.items()]
    yield from aligned([(sweep.ablation_title, *sweep.columns), *rows])
    yield from ("", sweep.ablation_verdict)


def describe_run(run: dict[str, Any]) -> Iterator[str]:
    if rows := comparison(run["report"]):
        yield from aligned(rows)
        yield comparison_note(run["report"])


def list_runs(runs: list[dict[str, Any]]) -> Iterator[str]:
    notes = {"active": "active", "stale": "older than the labels"}
    yield from aligned(
        (
            f"{'run' if run['kind'] == 'train' else 'sweep'} {run['id']}",
            run["started"][:16].replace("T", " "),
            run["description"],
            ", ".join([run["state"], *(text for key, text in notes.items() if run[key])]),
        )
        for run in runs
    )


def aligned(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    texts = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    for row in texts:
        yield "   ".join(cell.ljust(w) for cell, w in zip(row, widths, strict=True)).rstrip()
