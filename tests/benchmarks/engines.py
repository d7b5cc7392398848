"""The ensemble and the entropy engine beside their plain versions, and all engines on the suite."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import plain
from common import BIN, arguments, cifar_classes, examples_folder, flight, print_table, timed

from gridlens.core import api
from gridlens.core.evaluation.episodes import score_episodes
from gridlens.core.features import cache
from gridlens.core.features.backbones import READING_VERSION
from gridlens.core.features.device import runtime_for
from gridlens.core.features.layered import Profiler
from gridlens.core.features.runtime import network_input
from gridlens.core.imaging.decode import decode
from gridlens.core.importing import Importer, ImportPlan, read_plan
from gridlens.core.jobs.progress import SILENT, map_ahead
from gridlens.core.predictions import Status
from gridlens.core.project.store import Project
from gridlens.core.training import ENGINE_NAMES, contest
from gridlens.core.training.ensemble.recipe import Recipe
from gridlens.core.training.ensemble.work import Bench
from gridlens.core.training.entropy import recipe as entropy_recipe
from gridlens.core.training.entropy.codebooks import Vocabulary
from gridlens.core.training.entropy.profile import Profile
from gridlens.core.training.examples import Material
from gridlens.core.training.hardware import Hardware

SEED, EPISODES = 2027, 200


def suite_sets(options):
    return sorted((options.shared / "data" / "sets").iterdir())


def project_of(options, name, classes, most=None):
    path = options.work / f"{name} {most or 'all'}.gridlens"
    if not path.exists():
        plan = ImportPlan({p: c.name for c in classes for p in sorted(c.iterdir())[:most]})
        with Project(path, create=True) as project:
            read_plan(plan, None, SILENT, Importer(project, plan).commit)
    return path


def set_project(options, folder, most=None):
    return Project(project_of(options, folder.name, sorted(folder.iterdir()), most), edit=False)


def paths_of(material):
    return [material.snapshot.items.photos[row].path for row in material.items]


def contender(material, engine, **given):
    return contest.contender(
        material, engine, contest.settings_for(material, engine, given), SILENT
    )


def whole_process(command, home):
    """Seconds, and peak gigabytes."""
    began = time.perf_counter()
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "GRIDLENS_HOME": str(home)}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen(command, env=environment, **quiet).pid, 0)
    assert not status, command
    return time.perf_counter() - began, usage.ru_maxrss / 1e6


def fresh_home(options):
    """The prepared networks, and no photo's features."""
    home = options.work / "fresh"
    (home / "cache").mkdir(parents=True, exist_ok=True)
    (home / "cache" / "photos.sqlite").unlink(missing_ok=True)
    for graph in (options.work / "home" / "cache").glob("*.onnx"):
        (home / "cache" / graph.name).unlink(missing_ok=True)
        os.link(graph, home / "cache" / graph.name)
    kinds = {f"{kind}-network-{READING_VERSION}" for kind in ("pooled", "layered")}
    names = [*plain.TRIO, "vgg16"]
    known = [(k, name, data) for k in kinds for name, data in cache.fetch(k, names).items()]
    os.environ["GRIDLENS_HOME"] = str(home)
    cache.store(known)
    os.environ["GRIDLENS_HOME"] = str(options.work / "home")
    return home


def speed(options):
    """The ensemble from photos to a CSV, as whole processes."""
    examples, out, rows = examples_folder(options), options.work / "out.csv", []
    api.classify(examples, examples, engine="ensemble")
    for title, photos in (
        ("400 photos of 12 MP", flight(options)),
        ("150 small frames", options.shared / "data" / "frames"),
    ):
        words = "classify", "--engine", "ensemble", "--examples", examples, photos, "--csv", out
        theirs, ours = (
            whole_process(command, fresh_home(options))[0]
            for command in (
                [sys.executable, plain.__file__, examples, photos, out],
                [BIN / "gridlens-cli", *words],
            )
        )
        rows.append([title, f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.2f}"])
    print_table(["Ensemble", "Plain, s", "Gridlens, s", "Ratio"], rows)


def refit(options):
    """With cached features: the head alone, and all of `api.train`."""
    rows, solar = [], sorted((options.shared / "data" / "sets" / "solar-panels").iterdir())
    for name, classes, most in (("five", solar[:5], 5), ("cifar", cifar_classes(options), 40)):
        path = project_of(options, name, classes, most)
        with Project(path, edit=False) as project:
            material = Material.of(project, SILENT)
            recipe = Recipe(**contest.settings_for(material, "ensemble", {}))
            bench, labels = Bench(material, recipe, SILENT), material.labels
        fit, every = bench.fitter(recipe, Hardware.cpu(), bench.features), np.arange(len(labels))
        fit(every[:4], every[:4] % 2, SILENT)  # torch's first step loads more of it
        head, whole = (
            timed(fit, every, labels, SILENT)[1],
            timed(api.train, path, engine="ensemble")[1],
        )
        theirs = (
            f"{timed(plain.ensemble_head, bench.features, labels, bench.features)[1]:.1f}"
            if most == 5
            else "not run"
        )
        accuracy = api.runs(path)[-1]["report"]["scores"]["accuracy"]
        rows.append(
            [
                f"{len(classes)} of {most}",
                theirs,
                f"{head:.1f}",
                f"{whole:.1f}",
                f"{100 * accuracy:.1f}",
            ]
        )
    print_table(["Classes", "Plain head, s", "Head, s", "Whole run, s", "Held-out accuracy"], rows)


def layers(options):
    """The profile and VLAD at all 13 layers: from photo files, and VLAD also from the maps."""
    with set_project(options, options.shared / "data" / "sets" / "solar-panels", 8) as project:
        material = Material.of(project, SILENT)
        vocabulary = Vocabulary(material, entropy_recipe.Recipe("rule", [], words=100), SILENT)
        backbone, paths = vocabulary.backbone(list(range(13))), paths_of(material)
    network = plain.vgg()
    maps = [each for _, each in plain.layers_of(network, paths[:16])]
    books = [
        plain.codebook([plain.descriptors(each[layer], channels) for each in maps], 100)
        for layer, channels, _ in backbone.books
    ]

    def ours(reader):
        runtime = runtime_for(reader)

        def read(path):
            image = decode(Path(path).read_bytes(), 224).image
            return runtime.embed(network_input(image, 224)[None])[0]

        return timed(lambda: np.stack(list(map_ahead(read, paths))))

    def plain_vlad(photo):
        pairs = zip(photo, backbone.books, books, strict=True)
        return [plain.vlad(plain.descriptors(m, book.channels), words) for m, book, words in pairs]

    expected, slow = timed(
        lambda: [plain.profile(*each)[0] for each in plain.layers_of(network, paths)]
    )
    rows, fast = ours(Profiler(replace(vocabulary.network, exact=True)))
    times = {
        "Entropy profile, from files": (slow, fast),
        "VLAD, from files": (
            timed(lambda: [plain_vlad(each) for _, each in plain.layers_of(network, paths)])[1],
            ours(backbone)[1],
        ),
        "VLAD, from the maps": (
            timed(lambda: [plain_vlad(each) for each in maps * 3])[1],
            timed(lambda: list(map_ahead(lambda each: backbone.read(None, each), maps * 3)))[1],
        ),
    }
    print_table(
        ["13 layers", "Plain, ms a photo", "Gridlens, ms", "Ratio"],
        [
            [k, *(f"{1000 * s / len(paths):.0f}" for s in v), f"{v[0] / v[1]:.2f}"]
            for k, v in times.items()
        ],
    )
    medians = np.array(Profile(vocabulary.network, rows).to_dict()["layer_entropy"])[:, 1]
    drift = np.abs(medians / np.median(expected, axis=0)[0] - 1).max()
    print(f"Layer entropy differs by at most {drift:.2%}\n")


def plain_codes(material):
    """The layers by the paper's rule, and a VLAD vector for each example."""
    paths, network = paths_of(material), plain.vgg()
    measures, importance = zip(
        *(plain.profile(*p) for p in plain.layers_of(network, paths)), strict=True
    )
    chosen = np.argsort(np.median(measures, axis=0)[2])[:3]
    means = {n: np.mean([each[n] for each in importance], axis=0) for n in chosen}
    kept = {n: np.argsort(-mean)[: len(mean) // 2] for n, mean in means.items()}
    rows = [
        [plain.descriptors(m[n], kept[n]) for n in chosen]
        for _, m in plain.layers_of(network, paths)
    ]
    books = [plain.codebook(layer, min(len(paths) // 2, 100)) for layer in zip(*rows, strict=True)]
    return (
        np.array([np.hstack(list(map(plain.vlad, each, books, strict=True))) for each in rows])
        / 3**0.5
    )


def parity(options):
    """5-shot accuracy on the same episodes, from 20 photos a class."""
    rows = []
    for folder in suite_sets(options):
        with set_project(options, folder, 20) as project:
            material = Material.of(project, SILENT)
            every = np.arange(len(material.labels))
            sides = (
                (plain.ensemble_head, plain.pooled(paths_of(material)), 10),
                (contender(material, "ensemble").pick, every, 10),
                (plain.svm, plain_codes(material), EPISODES),
                (contender(material, "entropy").pick, every, EPISODES),
            )
            scores = [
                score_episodes(f, x, material.labels, material.groups, 5, 5, n, SEED)
                for f, x, n in sides
            ]
        rows.append([folder.name, *(100 * each.accuracy for each in scores)])
        print(rows[-1], file=sys.stderr, flush=True)
    print_with_mean(["Set", "Plain ensemble", "Ensemble", "Plain entropy", "Entropy"], rows)


def thermal(options):
    """thermal-scenes with 30% for training, over 20 draws."""
    with set_project(options, options.shared / "data" / "sets" / "thermal-scenes") as project:
        material, chance = Material.of(project, SILENT), np.random.default_rng(SEED)
        labels, rows = material.labels, []
        members = [np.flatnonzero(labels == each) for each in (0, 1)]
        draws = [
            np.hstack([chance.choice(m, 3 * len(m) // 10, False) for m in members])
            for _ in range(20)
        ]
        for title, engine, given in (
            ("Layer entropy", "entropy", {}),
            ("With the paper's C = 0.01", "entropy", {"cost": 0.01}),
            ("Layers by cross-validation", "entropy", {"choose": "cross-validation"}),
            ("conv4_3 alone", "entropy", {"layers": "conv4_3"}),
            ("Flattened maps", "entropy", {"descriptor": "map"}),
            ("Ensemble head", "ensemble", {}),
            ("Instant", "instant", {}),
        ):
            pick, right = contender(material, engine, **given).pick, []
            for known in draws:
                asked = np.setdiff1d(np.arange(len(labels)), known)
                right.append((pick(known, labels[known], asked).argmax(1) == labels[asked]).mean())
            rows.append([title, f"{100 * np.mean(right):.1f}"])
    print_table(["thermal-scenes, 30% for training", "Accuracy"], rows)


def memory(options):
    """4,000 photos in 100 classes, with no cached features."""
    path, rows = project_of(options, "cifar", cifar_classes(options), 40), []
    for engine in options.engine or ("ensemble", "entropy"):
        api.classify(examples := examples_folder(options), examples, engine=engine)
        home, cli = fresh_home(options), BIN / "gridlens-cli"
        seconds, training = whole_process([cli, "train", path, "--engine", engine], home)
        _, predicting = whole_process(
            [cli, "predict", path, "--csv", options.work / "out.csv"], home
        )
        accuracy = 100 * api.runs(path)[-1]["report"]["scores"]["accuracy"]
        rows.append(
            [engine, f"{seconds:.0f}", f"{training:.2f}", f"{predicting:.2f}", f"{accuracy:.1f}"]
        )
    print_table(
        ["Engine", "Training, s", "Training, GB", "Predicting, GB", "Held-out accuracy"], rows
    )


def suite(options):
    """What `evaluate` gives, on the same episodes and folds for every engine."""
    for engine in options.engine or ENGINE_NAMES:
        rows = []
        for folder in suite_sets(options):
            path = project_of(options, folder.name, sorted(folder.iterdir()))
            result = api.evaluate(path, engine=engine, episodes=EPISODES, seed=SEED)
            folds = result.confusion
            right = folds.confident_precision if folds.confident_count else np.nan
            confident = right, folds.confident_count / len(folds.ids)
            shares = *(e.accuracy for e in result.episodes), folds.accuracy, folds.balanced_accuracy
            unknown = (folds.status == Status.UNKNOWN).mean()
            shares = 100 * np.array([*shares, *confident, unknown])
            rows.append([folder.name, *shares, result.milliseconds, result.megabytes])
            print(engine, rows[-1], file=sys.stderr, flush=True)
        header = "1-shot", "5-shot", "Folds", "Balanced", "Confident: right", "Confident", "Unknown"
        print_with_mean([engine, *header, "ms", "MB"], rows)


def print_with_mean(header, rows):
    rows = [*rows, ["**Mean**", *np.nanmean([row[1:] for row in rows], axis=0)]]
    print_table(header, [[name, *(f"{each:.1f}" for each in rest)] for name, *rest in rows])


if __name__ == "__main__":
    parts = {f.__name__: f for f in (speed, refit, layers, parity, thermal, memory, suite)}
    options = arguments(__doc__, *parts)
    for name in options.only:
        parts[name](options)
