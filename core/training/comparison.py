"""A run's student beside its teacher: size, speed and scores."""

from .contract import Settings
from .distil.sweep import Score


def comparison(report: Settings) -> list[list[str]]:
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


def comparison_note(report: Settings) -> str:
    if "student" not in report or "measure" not in report:
        return ""
    advice = "" if report["by_labels"] else " Accuracy needs about 100 labels, 10 or more a class."
    return f"{report['measure']}, in percent.{advice}"
