"""One function per command: call the API, print the result."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from .. import api
from ..errors import counted
from ..exchange.tables import predictions_table, save_table, write_table
from ..exchange.targets import check_target
from ..imaging.scan import Skipped
from .progress import TerminalProgress
from .training import describe_run, describe_sweep, list_runs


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
        progress=progress,
    )
    _tell_skipped(report.skipped, progress)
    for path, reason in report.kept_labels:
        progress.notice(f"{path} {reason}")
    print(report.summary())


def label(options: Namespace, _: TerminalProgress) -> None:
    count = api.label(options.project, options.name, options.photos)
    print(f"Labelled {counted(count, 'photo')} as “{options.name}”.")


def status(options: Namespace, _: TerminalProgress) -> None:
    facts = api.status(options.project)
    if options.json:
        print(json.dumps(facts, indent=2))
        return
    missing = f", {facts['missing']:,} missing" if facts["missing"] else ""
    print(f"{counted(facts['photos'], 'photo')}, {facts['labelled']:,} labelled{missing}")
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
    if options.csv:
        check_target(Path(options.csv), ".csv")
    result = api.sweep(options.project, adopt=options.adopt, progress=progress, **_given(options))
    progress.clear()
    if options.json:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        print(*describe_sweep(result), sep="\n")
    if options.csv:
        save_table(result.table(), Path(options.csv))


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
    result = api.export(options.project, options.out, run=options.run, progress=progress)
    progress.clear()
    for run in api.runs(options.project):
        if run["active"] if options.run is None else run["id"] == options.run:
            print(*describe_run(run), sep="\n")
    print(result.summary())


def evaluate(options: Namespace, progress: TerminalProgress) -> None:
    settings = {name: getattr(options, name) for name in ("ways", "shots", "episodes", "seed")}
    results = [
        api.evaluate(options.source, engine=engine, progress=progress, **settings)
        for engine in dict.fromkeys(options.engine)
    ]
    _tell_skipped(results[0].skipped, progress)
    if options.json:
        print(json.dumps({"engines": [result.to_dict() for result in results]}, indent=2))
    else:
        print("\n\n".join("\n".join(_describe(result)) for result in results))


def relink(options: Namespace, progress: TerminalProgress) -> None:
    found, missing = api.relink(options.project, options.folder, progress=progress)
    progress.clear()
    print(f"Relinked {counted(found, 'photo')}; {missing:,} still missing.")


def weights(options: Namespace, _: TerminalProgress) -> None:
    names = " and ".join(api.use_weights(options.folder))
    print(f"The weights of {names} are installed, and need no network from here on.")


def _given(options: Namespace) -> dict[str, object]:
    prefix = "setting_"
    return {k.removeprefix(prefix): v for k, v in vars(options).items() if k.startswith(prefix)}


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


def _describe(result: api.Evaluation) -> Iterable[str]:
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
