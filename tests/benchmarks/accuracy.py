"""Accuracy, confidence and unknowns on the suite, with the peer on the same episodes."""

import warnings
from typing import NamedTuple

import numpy as np
from common import arguments, cifar_classes, load_peer, print_table
from sklearn.metrics import roc_auc_score

from gridlens.core.api.inputs import analyse
from gridlens.core.engines import ENGINES
from gridlens.core.evaluation.episodes import draw_episodes
from gridlens.core.jobs.progress import SILENT
from gridlens.core.predictions import Status, statuses

ENGINE = ENGINES["instant"]
EPISODES = 400
SEED = 2027  # the engine's constants were chosen on other draws
HEALTHY = {"mono-good", "poly-good", "insulator-unmarked", "unmarked", "clean", "no-anomaly"}
NOT_EQUIPMENT = {"background"}


class Data(NamedTuple):
    names: np.ndarray
    labels: np.ndarray
    ours: np.ndarray
    peers: np.ndarray


def load(paths, peer):
    store, photos, skipped = analyse(paths, ENGINE, SILENT)
    assert not skipped
    names, labels = np.unique([path.parent.name for path in paths], return_inverse=True)
    ours = store.load([p.hash for p in photos.values()])[1]
    return Data(names, labels, ours, peer.embed(paths) if peer else None)


def studied(data, pool):
    chosen = np.random.default_rng(SEED).permutation(pool)[: ENGINE.pool_limit]
    space = ENGINE.study(data.ours[chosen])
    return space, space.encode(data.ours)


def accuracies(data, peer, space, codes, episodes):
    """Ours and the peer's, in percent."""
    results = []
    for examples, labels, queries, truth in episodes:
        ours = space.fit(codes[examples], labels).score(codes[queries]).chances.argmax(axis=1)
        theirs = peer.head().fit(data.peers[examples], labels).predict(data.peers[queries])
        results.append([(ours == truth).mean(), (theirs == truth).mean()])
    return list(100 * np.mean(results, axis=0))


def in_pool(data, peer, ways=5, count=EPISODES):
    space, codes = studied(data, np.arange(len(data.labels)))
    return [
        value
        for shots in (1, 5)
        for value in accuracies(
            data,
            peer,
            space,
            codes,
            draw_episodes(data.labels, np.arange(len(data.labels)), ways, shots, count, SEED),
        )
    ]


def kept_out(data, peer):
    """Half of the set is the pool and gives the examples; the queries come from the other half."""
    chance, rows = np.random.default_rng(SEED), np.arange(len(data.labels))
    pool, rest = rows[::2], rows[1::2]
    space, codes = studied(data, pool)

    def draw(part, classes, count):
        picks = [chance.permutation(part[data.labels[part] == c])[:count] for c in classes]
        return np.concatenate(picks), np.arange(len(classes)).repeat(count)

    def episodes(shots):
        for _ in range(EPISODES):
            classes = chance.permutation(len(data.names))[:5]
            yield *draw(pool, classes, shots), *draw(rest, classes, 15)

    return [v for shots in (1, 5) for v in accuracies(data, peer, space, codes, episodes(shots))]


def trust(data):
    """At 5 shots: precision and coverage of confident, AUROC, and known photos called unknown."""
    space, codes = studied(data, np.arange(len(data.labels)))
    right, status, aurocs, caught = [], [], [], []
    for examples, labels, queries, truth in draw_episodes(
        data.labels, np.arange(len(data.labels)), 5, 5, EPISODES, SEED
    ):
        scores = space.fit(codes[examples], labels).score(codes[queries])
        right.append(scores.chances.argmax(axis=1) == truth)
        status.append(statuses(scores))
        named, known = labels < labels.max(), truth < labels.max()
        familiarity = space.fit(codes[examples[named]], labels[named]).score(codes[queries])[1]
        aurocs.append(roc_auc_score(known, familiarity))
        caught.append([(familiarity[known] < 0).mean(), (familiarity[~known] < 0).mean()])
    right, status = np.concatenate(right), np.concatenate(status)
    confident, (false_alarms, found) = status == Status.CONFIDENT, np.mean(caught, axis=0)
    shares = right[confident].mean(), confident.mean(), (status == Status.UNKNOWN).mean()
    return [*(100 * share for share in shares), np.mean(aurocs), 100 * false_alarms, 100 * found]


def mostly_healthy(data, healthy_examples):
    """Pools whose unlabelled photos are 95% healthy. Every defect class has 5 examples."""
    chance, rows = np.random.default_rng(SEED), np.arange(len(data.labels))
    healthy = [c for c, name in enumerate(data.names) if name in HEALTHY]
    defects = [c for c, name in enumerate(data.names) if name not in HEALTHY | NOT_EQUIPMENT]
    missed, cleared, unknown = [], [], []
    for _ in range(EPISODES):
        classes = [*healthy, *chance.permutation(defects)[: 5 - len(healthy)]]
        counts = [healthy_examples if c in healthy else 5 for c in classes]
        members = [chance.permutation(rows[data.labels == c]) for c in classes]
        examples = np.concatenate([each[:n] for each, n in zip(members, counts, strict=True)])
        others = [each[n:] for each, n in zip(members, counts, strict=True)]
        good = np.concatenate(others[: len(healthy)])
        bad = chance.permutation(np.concatenate(others[len(healthy) :]))[: round(len(good) / 19)]
        features = data.ours[np.concatenate([examples, good, bad])]
        space = ENGINE.study(features)
        codes = space.encode(features)
        head = space.fit(codes[: len(examples)], np.arange(len(classes)).repeat(counts))
        scores = head.score(codes[len(examples) :])
        status = statuses(scores)
        passed = (status == Status.CONFIDENT) & (scores.chances.argmax(axis=1) < len(healthy))
        missed.append(passed[len(good) :].mean())
        cleared.append(passed[: len(good)].mean())
        unknown.append((status == Status.UNKNOWN).mean())
    return [100 * np.mean(each) for each in (missed, cleared, unknown)]


def report(header, rows, digits=None):
    if len(rows) > 2:
        rows = rows | {"**Mean**": np.mean(list(rows.values()), axis=0)}
    digits = digits or [1] * len(header)
    cells = [[n, *(f"{v:.{d}f}" for v, d in zip(r, digits, strict=True))] for n, r in rows.items()]
    print_table(["Set", *header], cells)


def main():
    options = arguments(__doc__)
    peer = load_peer(options)
    warnings.filterwarnings("ignore", "The number of unique classes")  # 100-way, 1-shot
    folders = sorted((options.shared / "data" / "sets").iterdir())
    suite = {folder.name: load(sorted(folder.glob("*/*")), peer) for folder in folders}
    shots = ["1-shot", "Peer", "5-shot", "Peer"]
    report(shots, {name: in_pool(data, peer) for name, data in suite.items()})
    print("Queries kept out of the pool\n")
    report(shots, {name: kept_out(data, peer) for name, data in suite.items()})
    rows = {name: trust(data) for name, data in suite.items()}
    titles = ["Confident: right", "Marked confident", "Called unknown", "AUROC"]
    report([*titles, "Known called unknown", "New class called unknown"], rows, [1, 1, 1, 3, 1, 1])
    precision, coverage = np.array(list(rows.values())).T[:2]
    print(f"Confident and right, pooled: {precision @ coverage / coverage.sum():.1f}\n")
    for count in (5, 30):
        print(f"95% healthy, {count} examples of each healthy class\n")
        report(
            ["Defects confidently healthy", "Healthy confidently healthy", "Called unknown"],
            {n: mostly_healthy(d, count) for n, d in suite.items() if HEALTHY & set(d.names)},
        )
    objects = load([p for c in cifar_classes(options) for p in sorted(c.iterdir())[100:120]], peer)
    rows = {"CIFAR-100, 5-way": in_pool(objects, peer)}
    report(shots, rows | {"CIFAR-100, 100-way": in_pool(objects, peer, ways=100, count=20)})


if __name__ == "__main__":
    main()
