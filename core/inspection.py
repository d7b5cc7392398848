"""Bringing a whole project's verdicts up to date, and writing them out."""

from pathlib import Path

from . import reporting
from .classifying import analyse_items, refuse_lost_class
from .engines.pool import build_pool
from .errors import GridlensError
from .fitting import Fit, Judged
from .folders import check_new_folder
from .jobs.progress import Progress
from .predictions import Verdicts
from .project import captures, runs
from .project.snapshot import UNLABELLED
from .project.store import Project
from .reporting.copies import Copied, copy_by_class
from .reporting.findings import SCOPES, Report
from .training import running


def current_fit(project: Project, progress: Progress) -> Fit:
    chosen, snapshot = running.chosen_model(project), project.snapshot()
    running.tell_if_stale(project, chosen, progress)
    store, skipped = analyse_items(
        project, snapshot.items.entries, chosen.engine.backbone, progress
    )
    for path, reason in skipped:
        progress.notice(f"skipped {path}: {reason}")
    if (pool := build_pool(chosen.engine, store, snapshot.items.hashes)) is None:
        raise GridlensError("The project has no readable photo. Add or relink some.")
    return Fit.of(chosen, snapshot, pool, pool.rows_of(snapshot.items.hashes))


def export_report(path: Path, out: Path, scope: str, progress: Progress) -> str:
    if scope not in SCOPES:
        raise GridlensError(f"“{scope}” is not a scope. Choose from: {', '.join(SCOPES)}.")
    reporting.check_report_target(out)  # before the long part
    with Project(path, edit=False) as project:
        judged, known = _judged(project, progress), captures.complete(project, progress)
        report = Report.of(
            project.path, judged.without_lent(), known, _model(project, judged), scope
        )
    return reporting.write_report(report, out, progress)


def export_copies(path: Path, out: Path, confirmed_only: bool, progress: Progress) -> Copied:
    check_new_folder(out)
    with Project(path, edit=False) as project:
        return copy_by_class(
            _judged(project, progress).without_lent(), out, confirmed_only, progress
        )


def _judged(project: Project, progress: Progress) -> Judged:
    snapshot = project.snapshot()
    if len(snapshot.items) and (snapshot.labels != UNLABELLED).all():  # no model is needed
        return Judged(snapshot, Verdicts.pending(len(snapshot.items)))
    fit = current_fit(project, progress)
    if not fit.chosen.head:
        refuse_lost_class(fit.snapshot.labels, fit.examples.classes, fit.snapshot.class_names)
    return Judged(fit.snapshot, fit.verdicts)


def _model(project: Project, judged: Judged) -> str:
    snapshot, active = judged.snapshot, runs.active_id(project)
    if not (run := next((each for each in runs.all_runs(project) if each.id == active), None)):
        return f"Instant, DINOv2-S, {len(snapshot.example_rows):,} examples"
    age = ", older than the labels" if running.is_stale(run, snapshot) else ""
    return f"{run.title}: {running.describe(run)}{age}"
