"""A convolutional head on the features of several backbones; see docs/ensemble.md."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ...chosen import Chosen
from ...engines.voters import ConvolutionalVoter
from ...errors import GridlensError, counted
from ...features.library import network_from
from ...features.pooled import Pooled
from ...jobs.progress import Progress
from ...project.runs import Kind, Run
from ...project.snapshot import Snapshot
from ...project.store import Project
from .. import voting
from ..contract import Action, Contender, Outcome, Plan, Settings, Task
from ..display import Display, Lines, Maps, Panel, Reading
from ..examples import Material
from ..options import Option
from ..pace import pace, usual_pace
from . import recipe as recipes
from .ablation import Ablation, usual_shots
from .recipe import NAME, OPTIONS, TRIOS, WIDTHS, Recipe

_OVERHEAD_SECONDS, _TUNING_SECONDS = 8, 20
_VARIANTS = 30  # counting large blocks, which are slow, several times


class EnsembleTrainer:
    name = NAME
    title = "Ensemble head"
    purpose = "A small network that learns from what several large ones see."
    icon = "circles-three"
    refits = True
    caveat = ""
    pool_limit = 0
    actions: Mapping[Kind, Action] = {
        "train": Action("Train"),
        "study": Action("Run the ablations", "How backbones, blocks, hidden layers and K matter"),
    }
    options: Sequence[Option] = OPTIONS

    def plan(self, snapshot: Snapshot, kind: Kind, given: Settings, runs: Sequence[Run]) -> Plan:
        from ...features.weights import downloads, weights_named

        trio = given.get("trio", "laptop")
        weights = list(dict.fromkeys(map(weights_named, given.get("backbones", ())))) or TRIOS[trio]
        if len(weights) > recipes.MAX_BACKBONES:
            raise GridlensError(f"That is over the limit of {recipes.MAX_BACKBONES} backbones.")
        hidden = recipes.read_hidden(given["hidden"]) if "hidden" in given else recipes.HIDDEN
        names = [each.timm_name for each in weights]
        recipe = Recipe(**{**given, "trio": trio, "backbones": names, "hidden": list(hidden)})
        if all(each in WIDTHS for each in weights):  # the others' widths show once they are opened
            recipes.check_block(recipe.block, sum(WIDTHS[each] for each in weights))
        examples = voting.check_examples(snapshot, recipes.MAX_EXAMPLES)
        steps, batch, _ = recipe.pacing(examples)
        work = 3 * steps * batch
        if kind == "study":
            rows = snapshot.example_rows
            shown = 5 * usual_shots(snapshot.labels[rows], snapshot.items.photo_ids[rows])
            work = _VARIANTS * recipe.episodes * recipe.pacing(shown).steps * shown
        done = voting.examples_done(runs, NAME, "backbones", names)
        photos = max(examples - done, 0) if done else max(examples, min(len(snapshot.items), 100))
        download = downloads(weights)
        seconds = work / pace("ensemble head", 1000) + photos * len(names) / usual_pace(40)
        seconds += _OVERHEAD_SECONDS + (_TUNING_SECONDS * len(names) if download else 0)
        summary = f"{_titles(names)} on {counted(examples, 'example')}."
        return Plan(asdict(recipe), summary, seconds, download)

    def describe(self, settings: Settings) -> str:
        return f"Ensemble, {_titles(settings['backbones'])}"

    def run(self, task: Task, progress: Progress) -> Outcome:
        progress.update("Starting to train")
        from .ablating import ablate
        from .work import train

        with Project(task.project, edit=False) as project:
            job = train if task.kind == "train" else ablate
            return job(task, Material.of(project, progress), progress)

    def display(self, kind: Kind, settings: Settings, report: Settings) -> Display:
        if kind == "study":
            ablation = Ablation(settings, report)
            best = list(ablation.best())
            table = [("", "Best", "Lead, points"), *best] if best else []
            return Display(
                ablation.panels, "Beside your settings", table, ablation.basis, keepable=bool(best)
            )
        rows, note = voting.figures(report)
        begun = bool(report.get("curves", {}).get("losses"))
        if "parameters" in report:
            rows.insert(1, ["Trained parameters", f"{report['parameters']:,}"])
        return Display([_losses(report), _maps(report)], "The model", rows, note, keepable=begun)

    def restore(self, model: bytes, run_id: int) -> Chosen:
        return voting.restore(NAME, model, run_id, _rebuild)

    def contender(self, task: Task, material: Material, progress: Progress) -> Contender:
        from . import work

        return work.contender(task, material, progress)


def _titles(names: Sequence[str]) -> str:
    from ...features.weights import weights_named

    return " + ".join(weights_named(each).title for each in names)


def _losses(report: Settings) -> Panel:
    stored = report.get("curves", {}).get("losses", {})
    curves = {name: [Reading(*pair) for pair in pairs] for name, pairs in stored.items()}
    end = max((each[-1].x for each in curves.values()), default=1)
    caption = "The head's two losses on its examples. Lower is better."
    return Panel("Loss terms", caption, Lines(curves, "Epoch", "Loss", end, shares=False))


def _maps(report: Settings) -> Panel:
    caption = "Filled marks are examples. Hollow ones are as the model in use predicts."
    return Panel("t-SNE", caption, Maps(**report.get("maps", {})))


def _rebuild(facts: Settings, arrays: Mapping[str, Any]) -> tuple[Pooled, ConvolutionalVoter]:
    count = sum(name.startswith("weights ") for name in arrays)
    layers = (tuple(arrays[f"{name} {n}"] for n in range(count)) for name in ("weights", "offsets"))
    backbone = Pooled(tuple(network_from(each) for each in facts["networks"]))
    return backbone, ConvolutionalVoter(facts["block"], *layers)
