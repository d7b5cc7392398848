"""How runs, studies and scores are printed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..errors import counted
from ..training import TRAINERS
from ..training.comparison import Comparison, Evaluation
from ..training.distil.sweep import Sweep
from ..training.ensemble.ablation import Ablation
from ..training.entropy.chart import LayerChart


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


def describe_ablation(ablation: Ablation) -> Iterator[str]:
    yield f"{ablation.basis} A * marks your settings."
    for part in ablation.parts:
        yield from ("", *aligned(part.texts()))


def describe_layers(chart: LayerChart) -> Iterator[str]:
    yield from (*aligned(chart.rows.texts()), "", chart.caption, f"* {chart.verdict}")


def describe_run(run: dict[str, Any]) -> Iterator[str]:
    if run["engine"] not in TRAINERS:
        return
    shown = TRAINERS[run["engine"]].display(run["kind"], run["settings"], run["report"])
    yield from (*aligned(shown.rows), *filter(None, (shown.note, shown.verdict)))


def describe_comparison(comparison: Comparison) -> Iterator[str]:
    for each in comparison:
        yield from (*_describe_evaluation(each), "")
    yield from (*aligned(comparison.texts()), *comparison.notes)


def _describe_evaluation(result: Evaluation) -> Iterator[str]:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{share:.1%}"

    yield f"Engine: {result.engine}"
    for score in result.episodes:
        yield (
            f"{score.ways}-way {score.shots}-shot: {score.accuracy:.1%} ± {score.interval:.1%} "
            f"({counted(score.episodes, 'episode')} from {counted(score.items, 'item')})"
        )
    confusion = result.confusion
    yield (
        f"Cross-validation: {confusion.accuracy:.1%} of {counted(len(confusion.ids), 'item')}, "
        f"{confusion.balanced_accuracy:.1%} balanced"
    )
    yield "\n  items  recall  precision  class"
    for each in confusion.class_scores:
        yield f"{each.items:7} {percent(each.recall):>7} {percent(each.precision):>10}  {each.name}"


def describe_findings(found: dict[str, list[Any]]) -> Iterator[str]:
    for kind, findings in found.items():
        yield f"{kind.replace('_', ' ').capitalize()}: {len(findings):,}"
        yield from (f"  {_describe_finding(each)}" for each in findings)


def _describe_finding(finding: list[str] | dict[str, Any]) -> str:
    if isinstance(finding, list):
        return "\n    = ".join(finding)
    box, label = finding["box"], finding["label"]
    parts = [finding["path"] + (f" at {box[0]}, {box[1]}" if box else "")]
    parts += [f"labelled “{label}”"] if label else []
    parts += [f"“{each['label']}” by {each['source']}" for each in finding.get("claims", ())]
    if "suggested" in finding:
        parts.append(
            f"looks like “{finding['suggested']}” ({min(finding['score'], 0.99):.0%} doubt)"
        )
    return "; ".join(parts)


def list_runs(runs: list[dict[str, Any]]) -> Iterator[str]:
    notes = {"active": "active", "stale": "older than the labels"}
    yield from aligned(
        (
            f"{'run' if run['kind'] == 'train' else run['kind']} {run['id']}",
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
