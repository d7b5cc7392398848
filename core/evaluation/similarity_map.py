"""A t-SNE map of the photos. It is drawn from their looks alone; labels only colour it."""

import numpy as np

from ..arrays import Floats, Ints

MAX_POINTS = 1500


def choose_points(rows: Ints, labels: Ints) -> Ints:
    """The items to draw: examples first, taking turns by class, then a fair draw of the rest."""
    items = np.random.default_rng(0).permutation(np.flatnonzero(rows >= 0))
    items = items[np.argsort(labels[items], kind="stable")]
    turn = np.arange(len(items)) - np.searchsorted(labels[items], labels[items])
    return np.sort(items[np.lexsort((turn, labels[items] < 0))][:MAX_POINTS])


def similarity_map(directions: Floats) -> Floats:
    """A position in the plane for each row."""
    count = len(directions)
    centred = directions - directions.mean(axis=0)
    left, lengths, _ = np.linalg.svd(centred, full_matrices=False)
    reduced: Floats = np.pad((left * lengths)[:, :50], ((0, 0), (0, 2)))
    if count < 8 or not lengths.size or lengths[0] < 1e-6:
        return reduced[:, :2]
    from sklearn.manifold import TSNE

    layout = TSNE(perplexity=min(30, (count - 1) / 3), max_iter=500, random_state=0)
    return np.asarray(layout.fit_transform(reduced), np.float32)
