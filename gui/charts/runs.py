"""What a run's two charts show, and the sentence that goes with each."""

from typing import NamedTuple

from gridlens.core.errors import counted
from gridlens.core.training.contract import Settings
from gridlens.core.training.distil.sweep import Sweep

from .lines import Lines, Reading


class Panel(NamedTuple):
    title: str
    caption: str
    lines: Lines


def curve_panels(settings: Settings, report: Settings) -> list[Panel]:
    """A teacher that is trained first has the charts until its student starts."""
    if "epochs" not in settings:
        return []
    curves = report.get("curves") or report.get("teacher_curves") or {}
    who = "teacher" if curves and "curves" not in report else "student"
    end, measure = report.get("amounts", settings)["epochs"], report.get("measure", "Validation")
    losses = {
        name: [Reading(*pair) for pair in pairs] for name, pairs in curves.get("losses", {}).items()
    }
    name = "5-way 5-shot" if settings["use"] == "base" else who.title()
    scores = [Reading(*pair) for pair in curves.get("scores", ())]
    held = counted(report["photos"]["validation"], "photo") if "photos" in report else "photos"
    best = (curves["best_epoch"], "kept") if scores else None
    return [
        Panel(
            "Loss terms",
            f"Each of the {who}'s losses, before its weight. Lower is better.",
            Lines(losses, "Epoch", "Loss", end, shares=False),
        ),
        Panel(
            measure,
            f"On {held} that the {who} is not trained on.",
            Lines({name: scores}, "Epoch", _axis_title(measure), end, flag=best),
        ),
    ]


def sweep_panels(sweep: Sweep) -> list[Panel]:
    recipe, best, panels = sweep.recipe, sweep.best, []
    for alpha, symbol, term, fixed in (
        (1, "α₁", "global", f"α₂\u00a0=\u00a0{recipe.alpha2:g}"),
        (2, "α₂", "local", f"α₁\u00a0=\u00a0{recipe.alpha1:g}"),
    ):
        swept = recipe.swept(alpha)
        curves = {
            name: [Reading(value, *score) for value, score in readings]
            for name, readings in sweep.curves(alpha).items()
        }
        lines = Lines(
            curves,
            f"{symbol}, weight of the {term} loss",
            _axis_title(sweep.measure),
            steps=[each[alpha - 1] for each in swept],
            flag=(best[alpha - 1], "best") if best and best in swept else None,
        )
        caption = f"{sweep.measure or 'Scores'}, with 95% bands, at {fixed}."
        panels.append(Panel(f"Sweep of {symbol}", caption, lines))
    return panels


def _axis_title(measure: str) -> str:
    return f"{measure.split()[0] if measure else 'Score'}, %"
