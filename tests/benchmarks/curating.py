"""The checks on planted faults, beside cleanlab and CleanVision, which must be installed."""

import json
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from itertools import combinations
from pathlib import Path

import numpy as np
from common import BIN, arguments, cifar_classes, load_peer, print_table, timed
from planting import CHANGES, near_copy, spoilt

SEED, ROUNDS = 2027, 3
FLAWS = {"blurred": "blurry", "dark": "dark", "tiny": "odd_size"}


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    Path(f"{folder}.gridlens").unlink(missing_ok=True)
    return folder


def checked(folder):
    from gridlens.core import api

    api.add(f"{folder}.gridlens", folder, labels_from_folders=True)
    return api.check(f"{folder}.gridlens")


def cleanvision(folder):
    from cleanvision import Imagelab

    lab = Imagelab(data_path=str(folder), verbose=False)
    lab.find_issues(verbose=False)
    return lab


def pairs_in(groups):
    return {frozenset(pair) for group in groups for pair in combinations(group, 2)}


def suite(options):
    return sorted((options.shared / "data" / "sets").iterdir())


def duplicates(options):
    """A fifth of each set gets a changed copy. Any other reported pair counts as false."""
    rows, totals, by_change = [], Counter(), Counter()
    for source in suite(options):
        folder = shutil.copytree(source, fresh(options.work / f"copies-{source.name}"))
        chance, files, planted = np.random.default_rng(SEED), sorted(folder.glob("*/*")), {}
        for number, row in enumerate(chance.permutation(len(files))[: len(files) // 5]):
            copy, change = (
                files[row].with_name(f"copy {number}.jpg"),
                CHANGES[number % len(CHANGES)],
            )
            near_copy(files[row], copy, change, chance)
            planted[frozenset(map(str, (files[row], copy)))] = change
        info = cleanvision(folder).info
        theirs = [*info["near_duplicates"]["sets"], *info["exact_duplicates"]["sets"]]
        counts = Counter(planted=len(planted))
        for name, groups in (("ours", checked(folder)["duplicates"]), ("theirs", theirs)):
            found = pairs_in(groups)
            counts |= {
                name: len(found & planted.keys()),
                f"{name} other": len(found - planted.keys()),
            }
            by_change.update((planted[each], name) for each in found & planted.keys())
        by_change.update((each, "planted") for each in planted.values())
        totals.update(counts)
        rows.append((source.name, counts))
    keys = "planted", "ours", "ours other", "theirs", "theirs other"
    print_table(
        ["Set", "Planted", "Found", "Other pairs", "CleanVision found", "Other pairs"],
        [[name, *(counts[k] for k in keys)] for name, counts in [*rows, ("All", totals)]],
    )
    print_table(
        ["Change", "Planted", "Found", "CleanVision found"],
        [[c, *(by_change[c, k] for k in ("planted", "ours", "theirs"))] for c in CHANGES],
    )


def flaws(options):
    totals = Counter()
    for source in suite(options):
        folder = shutil.copytree(source, fresh(options.work / f"flaws-{source.name}"))
        chance, files = np.random.default_rng(SEED), sorted(folder.glob("*/*"))
        order = [files[row] for row in chance.permutation(len(files))]
        planted = {flaw: order[n : 24 : len(FLAWS)] for n, flaw in enumerate(FLAWS)}
        for flaw, some in planted.items():
            for each in some:
                spoilt(each, each, flaw, chance)
        ours, issues = checked(folder), cleanvision(folder).issues
        for flaw, theirs in FLAWS.items():
            mine, peer = (
                {e["path"] for e in ours[flaw]},
                {*issues.index[issues[f"is_{theirs}_issue"]]},
            )
            wanted, sound = set(map(str, planted[flaw])), set(map(str, order[24:]))
            counts = wanted, mine & wanted, mine & sound, peer & wanted, peer & sound
            totals.update({(flaw, n): len(each) for n, each in enumerate(counts)})
    print_table(
        ["Flaw", "Planted", "Found", "Others flagged", "CleanVision found", "Others flagged"],
        [[flaw, *(totals[flaw, n] for n in range(5))] for flaw in FLAWS],
    )


def mislabelled_cifar(options, draw):
    """100 classes of 40, with 5% filed under another class. Also returns those."""
    folder, classes = fresh(options.work / f"slips-{draw}"), cifar_classes(options)
    chance, wrong = np.random.default_rng([SEED, draw]), set()
    files = [(n, p) for n, c in enumerate(classes) for p in sorted(c.iterdir())[40 * draw :][:40]]
    slips = set(chance.permutation(len(files))[: len(files) // 20].tolist())
    for row, (number, file) in enumerate(files):
        number = (number + chance.integers(1, len(classes)) * (row in slips)) % len(classes)
        (target := folder / classes[number].name).mkdir(parents=True, exist_ok=True)
        copy = shutil.copy(file, target / f"{row}.png")
        wrong |= {str(copy)} if row in slips else set()
    return folder, wrong


def peer_features(options, folder):
    peer, saved = load_peer(options), Path(f"{folder}.npz")
    files = peer.photos_in(folder)
    if not saved.exists():
        labels = np.unique([each.parent.name for each in files], return_inverse=True)[1]
        np.savez(saved, features=peer.embed(files, tuned=True), labels=labels)
    return files, saved


def cleanlab_order(saved):
    """Its documented way: out-of-sample chances from cross-validation, then both its outputs."""
    from cleanlab.filter import find_label_issues
    from cleanlab.outlier import OutOfDistribution
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    features, labels = np.load(saved).values()
    head = LogisticRegression(alpha=0.1, max_iter=300, class_weight="balanced")
    chances = cross_val_predict(head, features, labels, cv=5, method="predict_proba")
    OutOfDistribution().fit_score(features=features, verbose=False)
    flagged = find_label_issues(labels, chances, return_indices_ranked_by="self_confidence")
    return flagged, np.argsort(get_label_quality_scores(labels, chances))


def labels(options):
    rows = []
    for draw in (1, 2):
        folder, wrong = mislabelled_cifar(options, draw)
        files, saved = peer_features(options, folder)
        ours = [each["path"] for each in checked(folder)["suspect_labels"]]
        lists = ours, *([str(files[n]) for n in order] for order in cleanlab_order(saved))
        found = [len(wrong & set(each[: len(files) // 10])) for each in lists]
        rows.append(
            [
                draw,
                len(wrong),
                f"{found[0]} of {len(ours)} listed",
                f"{found[1]} of {len(lists[1])} listed",
                found[2],
            ]
        )
    print_table(
        ["Draw", "Planted", "In the top 400", "cleanlab's issues", "cleanlab's scores"], rows
    )


def measured(*command):
    """Seconds, and the peak memory in GB. The duplicates must be found afresh."""
    from gridlens.core.folders import cache_folder
    from gridlens.core.likeness.duplicates import SAME_PICTURES

    with closing(sqlite3.connect(cache_folder() / "photos.sqlite")) as db, db:
        db.execute("DELETE FROM entries WHERE kind = ?", (SAME_PICTURES,))
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
        "capture_output=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    out, seconds = timed(subprocess.check_output, [sys.executable, "-c", script, *command])
    return seconds, json.loads(out) / 1e6


def speed(options):
    folder = mislabelled_cifar(options, 1)[0]
    saved = peer_features(options, folder)[1]
    checked(folder)
    both = f"from curating import *; cleanvision({str(folder)!r}); cleanlab_order({str(saved)!r})"
    commands = {
        "`gridlens-cli check`": [BIN / "gridlens-cli", "check", f"{folder}.gridlens", "--json"],
        "CleanVision, then cleanlab": [
            sys.executable,
            "-c",
            f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); {both}",
        ],
    }
    runs = np.median(
        [[measured(*each) for each in commands.values()] for _ in range(ROUNDS)], axis=0
    )
    rows = [
        [name, f"{s:.1f}", f"{runs[1, 0] / s:.1f}", f"{gb:.2f}"]
        for name, (s, gb) in zip(commands, runs, strict=True)
    ]
    print_table(["4,000 photos", "Seconds", "× the peers", "GB"], rows)


def large(options):
    from gridlens.core import api

    whole, rows = cifar_classes(options)[0].parent.parent, []
    api.add(project := options.work / "cifar.gridlens", whole, labels_from_folders=True)
    api.check(project)
    shutil.rmtree(out := options.work / "frozen", ignore_errors=True)
    for words in (
        ["check"],
        ["split"],
        ["export", "dataset", out],
        ["export", "pack", out / "a.gridpack"],
    ):
        seconds, memory = measured(BIN / "gridlens-cli", words[0], project, *words[1:])
        rows.append([f"`{' '.join(words[:2])}`", f"{seconds:.1f}", f"{memory:.2f}"])
    print_table(["60,000 photos", "Seconds", "GB"], rows)


def main():
    parts = {each.__name__: each for each in (duplicates, flaws, labels, speed, large)}
    options = arguments(__doc__, *parts)
    for name in options.only:
        parts[name](options)


if __name__ == "__main__":
    main()
