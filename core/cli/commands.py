"""One function per command: call the API, print the result."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from .. import api
from ..errors import counted
from ..exchange.tables import check_table_path, predictions_table, write_table
from ..imaging.scan import Skipped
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
    model = api.train(options.project, engine=options.engine, progress=progress)
    progress.clear()
    print(f"The {model.engine.name} model of {counted(len(model.classes), 'class')} is now active.")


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
    api.use_weights(options.folder)
    print("The weights are installed. Gridlens needs no network from here on.")


def _to_csv(run: Callable[[], api.Results], options: Namespace, progress: TerminalProgress) -> None:
    if not (to_stdout := options.csv in ("-", "/dev/stdout")):
        check_table_path(Path(options.csv))  # before the long part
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
