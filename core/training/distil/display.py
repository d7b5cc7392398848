"""What a distillation or its sweep shows: two charts, and a table."""

from ...errors import counted
from ..contract import Settings
from ..display import Display, Lines, Panel, Reading
from .sweep import Score, Sweep

_BORROWED = (
    "This student was trained elsewhere. While it is in use, it reads each photo and your "
    "examples give it its classes, so it follows every label at once."
)


def run_display(settings: Settings, report: Settings) -> Display:
    if "epochs" not in settings:
        return Display((), "The student", _beside_teacher(report), _BORROWED)
    note = "This fills in once there is a student."
    if "student" in report:
        advice = (
            "" if report["by_labels"] else " Accuracy needs about 100 labels, 10 or more a class."
        )
        note = f"{report['measure']}, in percent.{advice}"
    panels = _curve_panels(settings, report)
    rows, begun = _beside_teacher(report), bool(report.get("curves", {}).get("losses"))
    return Display(panels, "Student beside teacher", rows, note, keepable=begun)


def sweep_display(sweep: Sweep) -> Display:
    rows = [(name, *scores.values()) for name, scores in sweep.ablation.items()]
    table = [(sweep.ablation_title, *sweep.columns), *rows] if rows else []
    note = sweep.ablation_verdict or "This fills in as the students finish."
    return Display(
        _sweep_panels(sweep),
        "What each loss adds",
        table,
        note,
        sweep.verdict,
        keepable=bool(sweep.validation),
    )


def _beside_teacher(report: Settings) -> list[list[str]]:
    """A header row and a row for each figure; nothing until the run has a student."""
    if "student" not in report:
        return []
    networks = {role: report[role] for role in ("student", "teacher") if role in report}
    rows = [
        ["", *(f"{role.title()}: {each['title']}" for role, each in networks.items())],
        ["Size", *(f"{each['megabytes']:.1f} MB" for each in networks.values())],
        [
            "Time a photo, one core",
            *(f"{each['milliseconds']:.1f} ms" for each in networks.values()),
        ],
    ]
    for name in report["student"].get("scores", ()):
        pairs = (each["scores"].get(name) for each in networks.values())
        rows.append([name, *(str(Score(*pair)) if pair else "–" for pair in pairs)])
    return rows


def _curve_panels(settings: Settings, report: Settings) -> list[Panel]:
    """A teacher that is trained first has the charts until its student starts."""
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


def _sweep_panels(sweep: Sweep) -> list[Panel]:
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
