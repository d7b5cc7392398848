"""Relative layer entropy with VLAD and a linear SVM; see docs/layer-entropy.md."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ...chosen import Chosen
from ...engines.voters import LinearVoter
from ...errors import GridlensError, counted
from ...features.layered import Codebook, Vlad
from ...features.library import network_from
from ...jobs.progress import Progress
from ...project.runs import Kind, Run
from ...project.snapshot import Snapshot
from ...project.store import Project
from .. import voting
from ..contract import Action, Contender, Outcome, Plan, Settings, Task
from ..display import Display
from ..examples import Material
from ..options import Option
from ..pace import usual_pace
from . import recipe as recipes
from .chart import LayerChart
from .recipe import HAND, NAME, OPTIONS, Recipe

_OVERHEAD_SECONDS = 8


class EntropyTrainer:
    name = NAME
    title = "Layer entropy"
    purpose = "Picks the most telling layers of VGG-16, and classifies by their textures."
    icon = "stack"
    refits = True
    caveat = ""
    pool_limit = recipes.SAMPLE
    actions: Mapping[Kind, Action] = {
        "train": Action("Train"),
        "study": Action("Chart the layers", "Each layer's entropy and accuracy, with no model"),
    }
    options: Sequence[Option] = OPTIONS

    def plan(self, snapshot: Snapshot, kind: Kind, given: Settings, runs: Sequence[Run]) -> Plan:
        from ...features.weights import downloads, weights_named

        choose = given.get("choose", HAND if given.get("layers") else recipes.USUAL_CHOICE)
        recipe = Recipe(**{"layers": [], **given, "choose": choose})
        if choose == HAND and not recipe.layers:
            raise GridlensError("Name the layers to use, such as conv4_3.")
        if choose != HAND and recipe.layers:
            raise GridlensError("Layers are named only when chosen by hand. Leave them out.")
        if not len(snapshot.items):
            raise GridlensError("There are no photos yet. Add some first.")
        examples = min(len(snapshot.example_rows), recipes.SURVEYED)
        if kind == "train":
            examples = voting.check_examples(snapshot, recipes.MAX_EXAMPLES)
        weights = weights_named(recipe.backbone)
        done = voting.examples_done(runs, NAME, "backbone", recipe.backbone)
        photos = max(examples - done, 0) + (0 if done else min(len(snapshot.items), recipes.SAMPLE))
        seconds = photos / usual_pace(7) + examples / 100 + _OVERHEAD_SECONDS * (1 if done else 3)
        summary = f"{weights.title} reads {counted(examples, 'example')}."
        return Plan(asdict(recipe), summary, seconds, downloads([weights]))

    def describe(self, settings: Settings) -> str:
        from ...features.weights import weights_named

        way = " ".join(settings["layers"]) or f"by {recipes.CHOICES[settings['choose']].lower()}"
        return f"Layer entropy, {weights_named(settings['backbone']).title}, {way}"

    def run(self, task: Task, progress: Progress) -> Outcome:
        from . import work

        with Project(task.project, edit=False) as project:
            chain = work.Chain(Material.of(project, progress), Recipe(**task.settings), progress)
            if task.kind == "study":
                return Outcome(chain.chart(), None)
            return chain.train(chain.chart() if task.recorded else {})

    def display(self, kind: Kind, settings: Settings, report: Settings) -> Display:
        verdict = LayerChart(report).verdict if "profile" in report else ""
        rows, note = voting.figures(report)
        if kind == "study":
            note = "This study keeps no model. Train to predict with the marked layers."
        return Display((), "The model", rows, note, verdict, layers=True)

    def restore(self, model: bytes, run_id: int) -> Chosen:
        return voting.restore(NAME, model, run_id, _rebuild)

    def contender(self, task: Task, material: Material, progress: Progress) -> Contender:
        from . import work

        chain = work.Chain(material, Recipe(**task.settings), progress)
        return chain.election(chain.unmeasured).contender(chain.train({}).report["model"], progress)


def _rebuild(facts: Settings, arrays: Mapping[str, Any]) -> tuple[Vlad, LinearVoter]:
    books = (Codebook(n, arrays[f"channels {n}"], arrays[f"words {n}"]) for n in facts["layers"])
    backbone = Vlad(network_from(facts["network"]), tuple(books), facts["map_share"])
    return backbone, LinearVoter(arrays["weights"], arrays["offsets"], arrays["plain"])
