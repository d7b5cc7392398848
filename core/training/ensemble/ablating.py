"""The paper's ablations: every variant on the same episodes. This loads torch."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ...errors import Cancelled
from ...evaluation.confusion import cautious_interval
from ...evaluation.episodes import score_episodes, supports_shots
from ...folders import save_bytes
from ...jobs.progress import Progress, Share
from ..contract import Outcome, Task
from ..examples import Material
from ..hardware import Hardware, with_hardware
from .ablation import BACKBONES, BLOCK, HIDDEN_LAYERS, SHOTS, usual_shots
from .recipe import BLOCKS, HIDDEN, Recipe
from .work import Bench

WAYS = 5
_SHOTS = (1, 2, 3, 5, 10)
_HIDDEN = ((), (32,), (256,), HIDDEN, (512, 128))


class Variant(NamedTuple):
    members: tuple[int, ...]
    block: int
    hidden: tuple[int, ...]
    shots: int


def ablate(task: Task, material: Material, progress: Progress) -> Outcome:
    bench = Bench(material, Recipe(**task.settings), progress)
    return with_hardware(partial(_ablate, task, bench), progress)


def _ablate(task: Task, bench: Bench, hardware: Hardware) -> Outcome:
    labels, progress = bench.material.labels, bench.progress
    record = task.folder / f"variants {bench.material.snapshot.label_version}.json"
    scores: dict[str, list[float]] = json.loads(record.read_bytes()) if record.exists() else {}
    rows = list(_rows(bench))
    variants = list(dict.fromkeys(variant for *_, variant in rows))

    def report() -> dict[str, Any]:
        entries = [
            {"part": part, "name": name, "own": v == variants[0], "score": scores.get(repr(v))}
            for part, name, v in rows
        ]
        shape = {"ways": min(WAYS, int((np.bincount(labels) > variants[0].shots).sum()))}
        facts = {"shots": variants[0].shots, "device": hardware.title, "examples": len(labels)}
        return {"variants": entries, **shape, **facts}

    for number, variant in enumerate(variants):
        progress.deliver(report())
        if repr(variant) in scores:
            continue
        if progress.stopping:
            break
        share = Share(progress, "Trying the variants", number, len(variants))
        scores[repr(variant)] = _score(bench, variant, hardware, share)
        save_bytes(json.dumps(scores).encode(), record)
    if not scores:
        raise Cancelled("Stopped before any variant had finished.")
    return Outcome(report(), None, stopped=len(scores) < len(variants))


def _score(bench: Bench, variant: Variant, hardware: Hardware, progress: Progress) -> list[float]:
    recipe = replace(bench.recipe, block=variant.block, hidden=list(variant.hidden))
    columns = np.concatenate([bench.columns()[each] for each in variant.members])
    fit, labels = bench.fitter(recipe, hardware, bench.features[:, columns]), bench.material.labels
    result = score_episodes(
        lambda rows, known, asked: fit(rows, known, Progress())(asked),
        np.arange(len(labels)),
        labels,
        bench.material.groups,
        WAYS,
        variant.shots,
        recipe.episodes,
        recipe.seed,
        progress,
    )
    return [result.accuracy, cautious_interval(result.accuracy, result.items, result.interval)]


def _rows(bench: Bench) -> Iterator[tuple[str, str, Variant]]:
    """The part of the study, the row's name and its variant. The user's own comes first."""
    recipe, examples = bench.recipe, (bench.material.labels, bench.material.groups)
    titles = [each.title for each in bench.backbone.networks]
    widths = [len(each) for each in bench.columns()]
    everyone = tuple(range(len(titles)))
    own = Variant(everyone, recipe.block, tuple(recipe.hidden), usual_shots(*examples))

    def named(members: tuple[int, ...]) -> str:
        whole = members == everyone and len(members) > 2
        return f"All {len(members)}" if whole else " + ".join(titles[each] for each in members)

    def divides(members: tuple[int, ...], block: int) -> bool:
        return not sum(widths[each] for each in members) % block**2

    for size in sorted({1, max(len(titles) - 1, 1), len(titles)}, reverse=True):
        for members in combinations(everyone, size):
            if divides(members, own.block):
                yield BACKBONES, named(members), own._replace(members=members)
    for shots in _SHOTS:
        if shots == own.shots or supports_shots(*examples, shots):
            yield SHOTS, str(shots), own._replace(shots=shots)
    for hidden in dict.fromkeys([*_HIDDEN, own.hidden]):
        yield HIDDEN_LAYERS, ", ".join(map(str, hidden)) or "None", own._replace(hidden=hidden)
    for members in dict.fromkeys([everyone, *((each,) for each in everyone)]):
        for block in sorted({*BLOCKS[1:], own.block}):
            if divides(members, block):
                yield (
                    BLOCK,
                    f"{named(members)}, {block} × {block}",
                    own._replace(members=members, block=block),
                )
