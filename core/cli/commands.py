"""One function per command: call the API, print the result."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from .. import api
from ..errors import GridlensError, counted
from ..exchange.tables import Table, predictions_table, save_table, write_table
from ..exchange.targets import check_target
from ..imaging.scan import Skipped
from ..project.regions import LIKELY_FROM
from ..training import ENGINE_NAMES
from .printing import (
    describe_ablation,
    describe_comparison,
    describe_findings,
    describe_layers,
    describe_run,
    describe_sweep,
    list_runs,
)
from .progress import TerminalProgress


def classify(options: Namespace, progress: TerminalProgress) -> None:
    _to_csv(
        lambda: api.classify(
            options.examples, options.photos, engine=options.engine, progress=progress
        ),
        options,
        progress,
    )


def predict(options: Namespace, progress: TerminalProgress) -> None:
    photos = options.photos or None
    _to_csv(lambda: api.predict(options.project, photos, progress=progress), options, progress)


def add(options: Namespace, progress: TerminalProgress) -> None:
    report = api.add(
        options.project,
        options.paths,
        labels_from_folders=options.labels_from_folders,
        innermost=options.innermost,
        labels=options.labels,
        label_column=options.label_column,
        classes=options.classes,
        boxes=options.boxes,
        progress=progress,
    )
    _tell_skipped(report.left_out, progress)
    for path, reason in report.kept_labels:
        progress.notice(f"{path} {reason}")
    print(report.summary())
    if report.conflicts:
        progress.notice(
            "`gridlens-cli check` lists the conflicts. `label` or the window settles them."
        )
    if (boxes := report.boxes) and not (boxes.added or boxes.already_there):
        raise GridlensError(f"None of the boxes in {options.boxes} could be used.")


def merge(options: Namespace, progress: TerminalProgress) -> None:
    print(api.merge(options.project, options.other, progress=progress))


def check(options: Namespace, progress: TerminalProgress) -> None:
    found = api.check(options.project, progress=progress)
    progress.clear()
    print(json.dumps(found, indent=2) if options.json else "\n".join(describe_findings(found)))


def split(options: Namespace, progress: TerminalProgress) -> None:
    rule = {name: getattr(options, name) for name in ("by", "seed", "validation", "test")}
    division = api.split(
        options.project, together=options.together or "", progress=progress, **rule
    )
    progress.clear()
    print(division.summary())


def label(options: Namespace, _: TerminalProgress) -> None:
    count = api.label(options.project, options.name, options.photos)
    print(f"Labelled {counted(count, 'photo')} as “{options.name}”.")


def suggest(options: Namespace, progress: TerminalProgress) -> None:
    items = api.suggest(options.project, options.count, like=options.like, progress=progress)
    progress.clear()
    if options.json:
        rows = [{"path": e.photo.path, "box": e.box and e.box.corner_and_size} for e in items]
        print(json.dumps({"items": rows}, indent=2))
    else:
        sys.stdout.writelines(f"{path}\n" for path in dict.fromkeys(e.photo.path for e in items))


def find(options: Namespace, progress: TerminalProgress) -> None:
    if options.coco:
        check_target(Path(options.coco), ".json")  # before the long part
    found = api.find(
        options.project, keep=options.keep, classify=bool(options.coco), progress=progress
    )
    _tell_skipped(found.skipped, progress)
    if options.coco:
        found.to_coco(options.coco)
    likely = sum(each.score >= LIKELY_FROM for each in found.regions)
    print(
        f"Found {counted(likely, 'likely region')}, and {len(found.regions) - likely:,} unlikely, "
        f"in {counted(len(found.frames), 'photo')}."
    )


def defect(options: Namespace, _: TerminalProgress) -> None:
    severity = None if options.severity == "none" else options.severity
    api.mark_defect(options.project, options.name, severity)
    print(f"“{options.name}” is {f'a defect of {severity} severity' if severity else 'healthy'}.")


def status(options: Namespace, _: TerminalProgress) -> None:
    facts = api.status(options.project)
    if options.json:
        print(json.dumps(facts, indent=2))
        return
    missing = f", {facts['missing']:,} missing" if facts["missing"] else ""
    counts = {noun: facts[f"{noun}s"] for noun in ("photo", "region", "proposal")}
    things = ", ".join(counted(n, noun) for noun, n in counts.items() if n or noun == "photo")
    print(f"{things}, {facts['labelled']:,} labelled{missing}")
    for name, count in facts["classes"].items():
        print(f"{count:7,} of {facts['goal']}  {name}")


def train(options: Namespace, progress: TerminalProgress) -> None:
    model = api.train(options.project, engine=options.engine, progress=progress, **_given(options))
    progress.clear()
    for run in api.runs(options.project):
        if run["active"]:
            print(f"Run {run['id']}: {run['description']}", *describe_run(run), sep="\n")
    print(f"The {model.engine.name} model of {counted(len(model.classes), 'class')} is now active.")


def sweep(options: Namespace, progress: TerminalProgress) -> None:
    run = partial(api.sweep, adopt=options.adopt)
    _study(run, describe_sweep, lambda sweep: sweep.table(), options, progress)


def ablate(options: Namespace, progress: TerminalProgress) -> None:
    _study(api.ablate, describe_ablation, lambda ablation: ablation.table(), options, progress)


def layers(options: Namespace, progress: TerminalProgress) -> None:
    run = partial(api.layers, of_class=options.of_class, photo=options.photo)
    _study(run, describe_layers, lambda chart: chart.rows.table(), options, progress)


def runs(options: Namespace, _: TerminalProgress) -> None:
    found = api.runs(options.project)
    if options.json:
        print(json.dumps({"runs": found}, indent=2))
    else:
        print("\n".join(list_runs(found)) or "There are no runs yet.")


def use(options: Namespace, progress: TerminalProgress) -> None:
    model = int(options.model) if options.model.isdecimal() else options.model
    run = api.use(options.project, model, progress=progress)
    progress.clear()
    print(f"{f'Run {run}' if run else 'The Instant model'} now makes the predictions.")


def export(options: Namespace, progress: TerminalProgress) -> None:
    match options.what:
        case "report":
            done = api.report(options.project, options.out, scope=options.scope, progress=progress)
        case "dataset":
            terms = {"keep_metadata": options.keep_metadata, "credit": options.credit}
            done = api.export_dataset(
                options.project, options.out, progress=progress, **terms
            ).summary()
        case "pack":
            done = api.export_pack(options.project, options.out, run=options.run, progress=progress)
        case "boxes":
            count = api.export_boxes(options.project, options.out, form=options.format)
            done = f"Wrote {counted(count, 'box')} to {options.out}."
        case "folders":
            only = options.scope == "confirmed"
            copied = api.copy_by_class(
                options.project, options.out, confirmed_only=only, progress=progress
            )
            _tell_skipped(copied.skipped, progress)
            done = copied.summary()
        case _:
            done = _export_model(options, progress)
    progress.clear()
    print(done)


def _export_model(options: Namespace, progress: TerminalProgress) -> str:
    result = api.export(options.project, options.out, run=options.run, progress=progress)
    progress.clear()
    for run in api.runs(options.project):
        if run["active"] if options.run is None else run["id"] == options.run:
            print(*describe_run(run), sep="\n")
    return result.summary()


def evaluate(options: Namespace, progress: TerminalProgress) -> None:
    settings = {name: getattr(options, name) for name in ("ways", "shots", "episodes", "seed")}
    engines = ENGINE_NAMES if options.engine == ["all"] else options.engine
    given = settings | _given(options)
    results = api.compare(options.source, engines=engines, progress=progress, **given)
    _tell_skipped(results.evaluations[0].skipped, progress)
    if options.json:
        print(json.dumps(results.to_dict(), indent=2))
    else:
        print(*describe_comparison(results), sep="\n")
    if results.problems:
        raise GridlensError(results.gaps)


def relink(options: Namespace, progress: TerminalProgress) -> None:
    found, missing = api.relink(options.project, options.folder, progress=progress)
    progress.clear()
    print(f"Relinked {counted(found, 'photo')}; {missing:,} still missing.")


def restore(options: Namespace, _: TerminalProgress) -> None:
    print(f"Wrote the backup to {api.restore(options.project)}.")


def weights(options: Namespace, _: TerminalProgress) -> None:
    names = " and ".join(api.use_weights(options.folder))
    print(f"The weights of {names} are installed, and need no network from here on.")


def pack_models(options: Namespace, progress: TerminalProgress) -> None:
    paths = api.pack_models(options.folder, options.names, progress=progress)
    progress.clear()
    for each in paths:
        print(f"Wrote {each} ({each.stat().st_size / 1e6:.0f} MB).")


def _given(options: Namespace) -> dict[str, Any]:
    prefix = "setting_"
    return {k.removeprefix(prefix): v for k, v in vars(options).items() if k.startswith(prefix)}


def _study(
    run: Callable[..., Any],
    describe: Callable[[Any], Iterable[str]],
    table: Callable[[Any], Table],
    options: Namespace,
    progress: TerminalProgress,
) -> None:
    if options.csv:
        check_target(Path(options.csv), ".csv")  # before the long part
    result = run(options.project, progress=progress, **_given(options))
    progress.clear()
    print(json.dumps(result.to_dict(), indent=2) if options.json else "\n".join(describe(result)))
    if options.csv:
        save_table(table(result), Path(options.csv))


def _to_csv(run: Callable[[], api.Results], options: Namespace, progress: TerminalProgress) -> None:
    if not (to_stdout := options.csv in ("-", "/dev/stdout")):
        check_target(Path(options.csv), ".csv")  # before the long part
    results = run()
    _tell_skipped(results.skipped, progress)
    if noted := sum(bool(row.note) for row in results):
        progress.notice(
            f"{counted(noted, 'row')} with a missing or changed file: see the note column."
        )
    if to_stdout:
        write_table(predictions_table(results), sys.stdout)
        return
    results.to_csv(options.csv, excel=options.excel)
    tally = Counter(row.status for row in results)
    counts = ", ".join(f"{count:,} {name}" for name, count in tally.most_common())
    print(f"Wrote {counted(len(results), 'row')} to {options.csv}: {counts}.")


def _tell_skipped(skipped: Iterable[Skipped], progress: TerminalProgress) -> None:
    progress.clear()
    for path, reason in skipped:
        progress.notice(f"skipped {path}: {reason}")
