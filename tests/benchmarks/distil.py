"""Distillation: accuracy on CIFAR-FS and in the field, throughput, the sweep, and exports."""

import re
import sys
import time
from pathlib import Path

import numpy as np
from common import arguments, cifar_classes, print_table, timed
from sklearn.linear_model import LogisticRegression

from gridlens.core import api
from gridlens.core.api.inputs import analyse
from gridlens.core.cli.printing import describe_sweep
from gridlens.core.cli.progress import TerminalProgress
from gridlens.core.engines import ENGINES
from gridlens.core.evaluation.episodes import nearest_mean, score_episodes
from gridlens.core.importing import Importer, ImportPlan, read_plan
from gridlens.core.jobs.progress import SILENT
from gridlens.core.project.store import Project
from gridlens.core.training import TRAINERS, running
from gridlens.core.training.contract import Task

SEED, EPISODES, EXAMPLES = 2027, 2000, 5
DOCS = Path(__file__).parents[2] / "docs" / "export.md"


def cifar_photos(options, part):
    folders = [each for each in cifar_classes(options) if each.parent.name == part]
    return [path for folder in folders for path in sorted(folder.iterdir())]


def cifar_project(options):
    """Added without analysis, so that the teacher's time is counted in the run."""
    path = options.work / "cifar.gridlens"
    if not path.exists():
        photos = [p for folder in cifar_classes(options) for p in sorted(folder.iterdir())]
        plan = ImportPlan({photo: photo.parent.name for photo in photos})
        with Project(path, create=True) as project:
            read_plan(plan, None, SILENT, Importer(project, plan).commit)
    split = {
        f"{name}_classes": [f.name for f in cifar_classes(options) if f.parent.name == part]
        for name, part in (("validation", "val"), ("test", "test"))
    }
    return path, {"use": "base", "progress": TerminalProgress(), **split}


def unseen_features(options, engine):
    paths = cifar_photos(options, "test")
    store, photos, _ = analyse(paths, engine, SILENT)
    labels = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    return store.load([photo.hash for photo in photos.values()])[1], labels


def cifar(options):
    path, settings = cifar_project(options)
    _, teaching = timed(analyse, cifar_photos(options, "train"), ENGINES["instant"], SILENT)
    model, training = timed(api.train, path, engine="distil", **settings)
    features, labels = unseen_features(options, model.engine)
    scores = [
        score_episodes(nearest_mean, features, labels, np.arange(len(labels)), 5, k, EPISODES, SEED)
        for k in (1, 5)
    ]
    run = api.runs(path)[-1]
    cells = [f"{100 * each.accuracy:.2f} ± {100 * each.interval:.2f}" for each in scores]
    size, epochs = run["report"]["student"]["megabytes"], run["settings"]["epochs"]
    print_table(
        ["1-shot", "5-shot", "MB", "Epochs", "Teacher, minutes", "The rest, minutes"],
        [[*cells, f"{size:.2f}", epochs, f"{teaching / 60:.1f}", f"{training / 60:.1f}"]],
    )
    print("The teacher on 100 photos of each test class:", run["report"]["teacher"]["scores"])


def ablation(options):
    path, settings = cifar_project(options)
    sweep = api.sweep(path, epochs=20, alpha1_values=[], alpha2_values=[], **settings)
    print(*describe_sweep(sweep), sep="\n", flush=True)


def episodes(options):
    """Needs the student that `cifar` trains."""
    with Project(cifar_project(options)[0], edit=False) as project:
        engine = running.chosen_model(project).engine
    features, labels = unseen_features(options, engine)
    space = engine.study(features[:: len(features) // engine.pool_limit + 1])

    def logistic(examples, known, queries):
        return (
            LogisticRegression(alpha=0.1, max_iter=1000).fit(examples, known).predict_proba(queries)
        )

    def instant(examples, known, queries):
        return space.fit(examples, known).score(queries).chances

    rows = []
    for shots in (1, 5):
        results = {
            name: timed(
                score_episodes,
                classify,
                codes,
                labels,
                np.arange(len(labels)),
                5,
                shots,
                EPISODES,
                SEED,
            )
            for name, classify, codes in (
                ("scikit-learn's logistic regression", logistic, features),
                ("Nearest class mean", nearest_mean, features),
                ("Instant's head, with the pool", instant, space.encode(features)),
            )
        }
        plain = next(iter(results.values()))[1]
        rows += [
            [name, shots, f"{100 * score.accuracy:.1f}", f"{took:.2f}", f"{plain / took:.1f}"]
            for name, (score, took) in results.items()
        ]
    print_table(["2,000 episodes", "Shots", "Accuracy", "Seconds", "× scikit-learn"], rows)


def throughput(options):
    """Two epochs of ours, with the teacher's features cached, beside plain loops."""
    import timm
    import torch
    from torch.nn import functional

    from gridlens.core.training.distil.networks import Conv4, ResNet12

    def plain(teacher, width):
        student, head, project = Conv4(), torch.nn.Linear(640, 64), torch.nn.Linear(640, width)
        weights = [w for module in (student, head, project) for w in module.parameters()]
        optimiser, steps = torch.optim.SGD(weights, 0.025, momentum=0.9), []
        for _ in range(12):
            began = time.perf_counter()
            pixels = torch.randint(0, 256, (64, 32, 32, 3), dtype=torch.uint8)
            with torch.no_grad():
                targets = teacher(pixels)
            features = student(pixels)
            apart = project(features) - targets
            loss = functional.cross_entropy(head(features), torch.arange(64))
            loss = loss + 0.5 * apart.mean(0).square().sum() + 0.1 * apart.square().sum(1).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            steps.append(time.perf_counter() - began)
        return 64 / np.median(steps)

    dino = timm.create_model(ENGINES["instant"].backbone.timm_name, pretrained=True, img_size=112)
    dino.eval()

    def enlarged(pixels):
        return dino(functional.interpolate(pixels.permute(0, 3, 1, 2) / 255, 112, mode="bicubic"))

    path, settings = cifar_project(options)
    progress = settings.pop("progress")
    with Project(path, edit=False) as project, running.scratch_folder() as folder:
        plan = running.plan("distil", "train", project.snapshot(), settings | {"epochs": 2}, ())
        report = TRAINERS["distil"].run(Task(path, folder, "train", plan.settings), progress).report
    ours = 2 * report["photos"]["train"] / report["seconds"]
    rates = {
        "Plain fp32, DINOv2-S at 112 px on every batch": plain(enlarged, 384),
        "Plain fp32, ResNet-12 on every batch": plain(ResNet12().eval(), 640),
    }
    rows = [[name, f"{rate:.0f}", f"{ours / rate:.1f}"] for name, rate in rates.items()]
    print_table(["Loop", "Photos/s", "Gridlens is ×"], [["Gridlens", f"{ours:.0f}", ""], *rows])


def field_project(options, folder):
    """A third of the photos is kept out of the project. Five a class are labelled."""
    path, chance = options.work / f"{folder.name}.gridlens", np.random.default_rng(SEED)
    path.unlink(missing_ok=True)
    classes = [chance.permutation(sorted(each.iterdir())) for each in sorted(folder.iterdir())]
    api.add(path, [photo for photos in classes for photo in photos[len(photos) // 3 :]])
    for photos in classes:
        api.label(path, photos[0].parent.name, photos[-EXAMPLES:])
    return path, [photo for photos in classes for photo in photos[: len(photos) // 3]]


def documented(model):
    """The function in the manual, run on this file."""
    code = re.search(r"```python\n(.*?)```", DOCS.read_text("utf-8"), re.DOTALL)[1]
    exec(code.replace('"model.onnx"', repr(str(model))).rpartition("print(")[0], names := {})
    return names["classify"]


def judged(options, path, kept_out):
    """Accuracy, the share right when confident, and how many photos the export agrees on."""
    rows = api.predict(path, kept_out).predictions
    right = np.array([row.label == Path(row.path).parent.name for row in rows])
    confident = np.array([row.status == "confident" for row in rows])
    classify = documented(api.export(path, options.work / "model.onnx").path)
    same = sum(classify(row.path)[0] == row.label for row in rows)
    return 100 * right.mean(), np.array([right[confident].sum(), confident.sum(), same, len(rows)])


def field(options, student="mobilenet", sets="*"):
    rows, tallies, teacher_tallies = [], 0, 0
    suite = sorted((options.shared / "data" / "sets").iterdir())
    for folder in suite:
        others = [each for each in suite if each.name[:5] != folder.name[:5]]  # of other subjects
        strays = [photo for each in others for photo in sorted(each.glob("*/000.*"))]
        if sets != "*" and folder.name not in sets:
            continue
        path, kept_out = field_project(options, folder)
        teacher, teacher_tally = judged(options, path, kept_out)
        _, seconds = timed(api.train, path, engine="distil", student=student)
        accuracy, tally = judged(options, path, kept_out)
        report = api.runs(path)[-1]["report"]
        times = [report[role]["milliseconds"] for role in ("student", "teacher")]
        unknown = [
            100 * np.mean([row.status == "unknown" for row in api.predict(path, photos)])
            for photos in (kept_out, strays)
        ]
        print(folder.name, teacher, accuracy, seconds, unknown, file=sys.stderr)
        rows.append(
            [folder.name, teacher, accuracy, seconds, times[0], times[1] / times[0], *unknown]
        )
        tallies, teacher_tallies = tallies + tally, teacher_tallies + teacher_tally
    rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0)])
    header = ["Set", "Teacher", student, "Seconds", "ms", "× teacher", "Unknown", "Strays unknown"]
    print_table(header, [[name, *(f"{each:.1f}" for each in rest)] for name, *rest in rows])
    for name, (right, confident, same, total) in (
        ("Student", tallies),
        ("Instant", teacher_tallies),
    ):
        print(
            f"{name}: {right} of {confident} confident are right; export same on {same} of {total}"
        )


def conv4(options):
    field(options, "conv4", ("insulator-closeups",))


def sweep(options):
    path, _ = field_project(options, options.shared / "data" / "sets" / "solar-panels")
    result, seconds = timed(api.sweep, path)
    print(*describe_sweep(result), f"{seconds:.0f} s", sep="\n", flush=True)


if __name__ == "__main__":
    parts = {f.__name__: f for f in (cifar, episodes, throughput, ablation, field, conv4, sweep)}
    options = arguments(__doc__, *parts)
    for name in options.only:
        parts[name](options)
