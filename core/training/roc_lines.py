"""ROC curves as panels."""

from collections.abc import Iterable, Mapping

from ..evaluation.confusion import Confusion
from ..evaluation.roc import Curve
from .comparison import Evaluation
from .display import Lines, Panel, Reading

_MOST_CLASSES = 5
_ADVICE = "The nearer the top left, the better; the diagonal is chance."


def class_rocs(confusion: Confusion, colours: Mapping[str, str] | None = None) -> Panel:
    """`colours` are by class name."""
    roc = confusion.roc
    if (mean := roc.mean) is None:
        return _panel({}, "ROC curves need scored examples of two classes.")
    hardest = sorted(roc.curves, key=lambda each: roc.curves[each].area)[:_MOST_CLASSES]
    curves = {f"“{confusion.classes[each]}”": roc.curves[each] for each in hardest}
    which = (
        "Each class" if len(hardest) == len(roc.curves) else f"The {len(hardest)} hardest classes"
    )
    curves = {"Mean": mean, **curves} if len(roc.curves) > 2 else curves
    return _panel(
        curves,
        f"{which} against the rest, with the area under the curve. {_ADVICE}",
        {f"“{name}”": colour for name, colour in (colours or {}).items()},
    )


def engine_rocs(evaluations: Iterable[Evaluation]) -> Panel:
    curves = {each.title: mean for each in evaluations if (mean := each.confusion.roc.mean)}
    return _panel(curves, f"The mean over classes, with its area. {_ADVICE}")


def _panel(
    curves: Mapping[str, Curve], caption: str, colours: Mapping[str, str] | None = None
) -> Panel:
    titles = {name: f"{name} {curve.area:.3f}" for name, curve in curves.items()}
    readings = {
        titles[name]: [
            Reading(100 * x, y)
            for x, y in zip(curve.false_alarms.tolist(), curve.found.tolist(), strict=True)
        ]
        for name, curve in curves.items()
    }
    inks = {titles[name]: colour for name, colour in (colours or {}).items() if name in titles}
    lines = Lines(readings, "False alarms, %", "Found, %", 100, roc=True, colours=inks)
    return Panel("ROC curves", caption, lines)
