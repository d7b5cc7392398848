"""What the engines that vote share: calibration on held-out examples, the report, and storage."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from ..arrays import Floats, Ints
from ..chosen import Chosen
from ..classifying import with_two_classes
from ..engines.contract import Scores
from ..engines.fixed import FixedEngine
from ..engines.voting import Likeness, Voter, VotingHead, VotingSpace
from ..errors import GridlensError
from ..evaluation.confusion import Confusion, deal_folds, wilson_interval
from ..features.backbones import Composite
from ..jobs.progress import Progress, Relay, Share
from ..project.runs import Run
from ..project.snapshot import Snapshot
from .contract import Contender, Outcome, Settings
from .costs import costs
from .examples import Material

_ENOUGH_HELD_OUT = 400
_WORTH_HALVING = 4096
_LISTS = ("class_ids", "seen", "seen_as")

type Ballot = Callable[[Ints], Floats]  # from rows of the examples to their votes
type Fit = Callable[[Ints, Ints, Progress], Ballot]  # from rows and their labels


@dataclass(frozen=True, eq=False)
class Election:
    """`looks` and `groups` have a row an example. Calibration holds out `folds` parts in turn."""

    fit: Fit
    looks: Floats
    groups: Ints
    folds: int

    def held_out(self, rows: Ints, labels: Ints, progress: Progress) -> tuple[Ints, Floats]:
        """Some positions in `rows`, and their votes from models that were fitted without them."""
        folds = _enough(deal_folds(labels, self.groups[rows], self.folds), labels)
        votes = [np.empty((0, labels.max() + 1), np.float32)]
        for number, fold in enumerate(folds):
            share = Share(progress, "Calibrating on held-out examples", number, len(folds))
            votes.append(
                self.fit(np.delete(rows, fold), np.delete(labels, fold), share)(rows[fold])
            )
        return np.concatenate([np.empty(0, np.int64), *folds]), np.concatenate(votes)

    def contender(self, costs: Settings, progress: Progress) -> Contender:
        quiet = Relay(progress)

        def learn(rows: Ints, labels: Ints, queries: Ints) -> Scores:
            ballot, likeness = self.fit(rows, labels, quiet), Likeness.fit(self.looks[rows], labels)
            head = _head(*self.held_out(rows, labels, quiet), labels, lambda: ballot(rows))
            familiarity = likeness.familiarity(likeness.standard(self.looks[queries]))
            return Scores(head.chances(ballot(queries)), familiarity)

        return Contender(
            learn, lambda rows, labels, asked: self.fit(rows, labels, quiet)(asked), costs
        )

    def conclude(
        self, material: Material, voter: Voter, ballot: Ballot, progress: Progress
    ) -> tuple[VotingSpace, dict[str, Any]]:
        """The model around a voter that was trained on every example, and its held-out scores."""
        labels, rows = material.labels, np.arange(len(material.labels))
        tested, votes = self.held_out(rows, labels, progress)
        head, likeness = (
            _head(tested, votes, labels, lambda: ballot(rows)),
            Likeness.fit(self.looks, labels),
        )
        scores = {}
        if len(np.unique(labels[tested])) > 1:
            results = Scores(head.chances(votes), np.ones(len(votes), np.float32))
            confusion = Confusion.of(material.names, tested, labels[tested], results)
            scores = {
                "items": len(tested),
                "accuracy": confusion.accuracy,
                "balanced_accuracy": confusion.balanced_accuracy,
                "auc": confusion.roc.area,
            }
        return VotingSpace(voter, likeness, likeness.axes(self.looks), head), scores


def _enough(folds: list[Ints], labels: Ints) -> list[Ints]:
    """A large set needs only the first few, as long as they hold every class that can be tested."""
    testable = np.count_nonzero(np.bincount(labels) > 1)
    for count in range(1, len(folds)):
        held = labels[np.concatenate(folds[:count])]
        if len(held) >= _ENOUGH_HELD_OUT and len(np.unique(held)) == testable:
            return folds[:count]
    return folds


def _head(tested: Ints, votes: Floats, labels: Ints, own: Callable[[], Floats]) -> VotingHead:
    if len(np.unique(labels[tested])) > 1:
        return VotingHead.calibrated(votes, labels[tested])
    return VotingHead.untested(own())


def check_examples(snapshot: Snapshot, most: int) -> int:
    with_two_classes(snapshot)
    if len(snapshot.example_rows) > most:
        raise GridlensError(f"That is over this engine's limit of {most:,} examples. Use Instant.")
    return len(snapshot.example_rows)


def examples_done(runs: Sequence[Run], engine: str, setting: str, value: object) -> int:
    """How many examples a past run with this setting has probably left in the cache."""
    alike = (run for run in runs if run.engine == engine and run.settings.get(setting) == value)
    return max((run.report.get("examples", 0) for run in alike), default=0)


def outcome(
    material: Material,
    backbone: Composite,
    space: VotingSpace,
    own: tuple[Settings, Mapping[str, Any]],
    report: dict[str, Any],
    progress: Progress,
) -> Outcome:
    """`own` is what else the trainer needs to restore it: plain facts, and arrays."""
    snapshot = material.snapshot
    class_ids = np.array([snapshot.classes[each].id for each in material.classes])
    lists = class_ids, snapshot.items.hash_numbers[material.items], class_ids[material.labels]
    arrays = {
        "facts": np.frombuffer(json.dumps(own[0]).encode(), np.uint8),
        **own[1],
        **vars(space.likeness),
        "axes": space.axes,
        "sharpness": space.head.sharpness,
        **dict(zip(_LISTS, lists, strict=True)),
    }
    model = save({name: np.ascontiguousarray(_halved(name, a)) for name, a in arrays.items()})
    exported = sum(each.nbytes for each in (*own[1].values(), *vars(space.likeness).values()))
    facts = {
        "data_version": snapshot.data_version,
        "examples": len(material.labels),
        "fixed_head": True,
        "model": costs(backbone, progress, space.encode, exported),
    }
    return Outcome(report | facts, model)


def restore(
    name: str,
    model: bytes,
    run_id: int,
    rebuild: Callable[[Settings, Mapping[str, Any]], tuple[Composite, Voter]],
) -> Chosen:
    stored = load(model)
    arrays = {k: v.astype(np.float32) if v.dtype == np.float16 else v for k, v in stored.items()}
    backbone, voter = rebuild(json.loads(arrays["facts"].tobytes()), arrays)
    likeness = Likeness(*(arrays[each.name] for each in fields(Likeness)))
    space = VotingSpace(voter, likeness, arrays["axes"], VotingHead(arrays["sharpness"]))
    engine = FixedEngine(name, backbone, space)
    return Chosen(engine, run_id, space.head, *(stored[each] for each in _LISTS))


def _halved(name: str, array: Any) -> Any:
    large = array.ndim > 1 and array.size > _WORTH_HALVING and name != "sharpness"
    return array.astype(np.float16) if large else array


def figures(report: Settings) -> tuple[list[list[str]], str]:
    """A table of the run's size, speed and held-out scores, and a note on them."""
    if "model" not in report:
        return [], "This fills in once there is a model."
    model, scores = report["model"], report["scores"]
    rows = [
        ["", model["title"] if len(model["title"]) < 24 else "Whole model"],
        ["Size", f"{model['megabytes']:.0f} MB"],
        ["Time a photo, one core", f"{model['milliseconds']:.0f} ms"],
    ]
    if not scores:
        return rows, "Until two classes have two examples each, no prediction is confident."
    low, high = wilson_interval(scores["accuracy"], scores["items"])
    rows.append(["Accuracy", f"{scores['accuracy']:.1%} ({low:.0%} to {high:.0%})"])
    rows.append(["Balanced accuracy", f"{scores['balanced_accuracy']:.1%}"])
    return rows, f"On {scores['items']:,} examples, each held out of the model that predicted it."
