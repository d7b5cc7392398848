"""Fitting the SVM on any layers and examples, measuring each layer, and choosing among them."""

from functools import lru_cache, partial, reduce

import numpy as np

from ...arrays import Floats, Halves, Ints, in_turns
from ...engines.voters import LinearVoter
from ...evaluation.confusion import deal_folds
from ...features.layered import Vlad
from ...jobs.progress import Progress
from ..examples import Material
from ..voting import Ballot
from . import svm
from .codebooks import Vocabulary
from .recipe import SURVEYED, Recipe

FOLDS = 5
_SURVEYED_CLASSES = 100
_VOTE_SCALE = 100  # keeps the weights within half precision's range


class Encoded:
    """The VLAD vectors of some examples at some layers. They stay in the cache until needed."""

    def __init__(
        self, material: Material, rows: Ints, backbone: Vlad, recipe: Recipe, progress: Progress
    ) -> None:
        hashes = material.hashes
        self._hashes, self._recipe = [hashes[row] for row in rows], recipe
        self._store = material.analyse(backbone, self._hashes, progress)
        self._books = {book.layer: (number, book) for number, book in enumerate(backbone.books)}
        self._gram = lru_cache(len(backbone.books) if len(rows) <= 4000 else 1)(self._products)
        self._mean_gram = lru_cache(1)(self._mean_products)

    def fit(self, layers: list[int], rows: Ints, labels: Ints) -> tuple[Floats, Ballot]:
        """Layers weigh the same. The votes are scaled so as not to grow with the examples."""
        gram = self._mean_gram(tuple(layers)) if len(layers) > 1 else self._gram(layers[0])
        coefficients = svm.solve(gram[np.ix_(rows, rows)], labels, self._recipe.cost_for(len(rows)))
        coefficients *= _VOTE_SCALE / np.abs(coefficients).sum(axis=0).mean()
        offsets = coefficients.sum(axis=0) - coefficients.sum(axis=0).mean()
        return coefficients, lambda asked: gram[np.ix_(asked, rows)] @ coefficients + offsets

    def voter(self, layers: list[int], coefficients: Floats) -> LinearVoter:
        weights, plain = [], []
        for layer in layers:
            codes, looks = self._parts(layer)
            mixed = svm.mixed(codes, coefficients) / len(layers)
            weights.append(np.pad(mixed, ((0, looks.shape[1]), (0, 0))))
            plain += [False] * codes.shape[1] + [True] * looks.shape[1]
        offsets = coefficients.sum(axis=0)
        return LinearVoter(np.concatenate(weights), offsets - offsets.mean(), np.flatnonzero(plain))

    def looks(self, layers: list[int]) -> Floats:
        books = (self._books[layer] for layer in layers)
        parts = [self._store.load_segment(n, self._hashes, book.words.size) for n, book in books]
        return np.hstack(parts, dtype=np.float32)

    def _mean_products(self, layers: tuple[int, ...]) -> Floats:
        return reduce(np.add, map(self._gram, layers)) / np.float32(len(layers))

    def _products(self, layer: int) -> Floats:
        return svm.products(self._parts(layer)[0])

    def _parts(self, layer: int) -> tuple[Halves, Halves]:
        number, book = self._books[layer]
        rows = self._store.load_segment(number, self._hashes)
        return rows[:, : book.words.size], rows[:, book.words.size :]


class Survey:
    """Every layer of some of the examples."""

    def __init__(
        self, material: Material, vocabulary: Vocabulary, recipe: Recipe, progress: Progress
    ) -> None:
        largest = np.argsort(-np.bincount(material.labels), kind="stable")[:_SURVEYED_CLASSES]
        eligible = np.flatnonzero(np.isin(material.labels, largest))
        self.rows = np.sort(eligible[in_turns(material.labels[eligible])][:SURVEYED])
        self._ranking, self._groups = vocabulary.ranking, material.groups
        backbone = vocabulary.backbone(list(range(len(self._ranking))))
        self._encode = partial(
            Encoded, material, backbone=backbone, recipe=recipe, progress=progress
        )
        self._encoded = self._encode(self.rows)

    def measure(self, rows: Ints, labels: Ints) -> tuple[Floats, int]:
        """Each layer's balanced accuracy within these examples, and on how many it rests."""
        within, groups = np.isin(rows, self.rows), self._groups[rows]
        if len(rows) < SURVEYED and not within.all():  # an episode from a large set
            encoded, rows, within = self._encode(rows), np.arange(len(rows)), np.ones_like(within)
        else:
            encoded, rows = self._encoded, np.searchsorted(self.rows, rows[within])
        classes, labels = np.unique(labels[within], return_inverse=True)
        if len(classes) < 2 or not (folds := deal_folds(labels, groups[within], FOLDS)):
            return np.zeros(len(self._ranking), np.float32), 0
        truth = labels[np.concatenate(folds)]
        weights = 1 / np.bincount(truth)[truth]

        def accuracy(layer: int) -> float:
            votes = [
                encoded.fit([layer], np.delete(rows, f), np.delete(labels, f))[1](rows[f])
                for f in folds
            ]
            return float(np.average(np.concatenate(votes).argmax(axis=1) == truth, weights=weights))

        return np.array([accuracy(n) for n in range(len(self._ranking))], np.float32), len(truth)

    def best(self, accuracies: Floats, count: int) -> list[int]:
        """The paper's rule settles ties."""
        order = np.argsort(-accuracies[self._ranking].round(5), kind="stable")
        return sorted(self._ranking[order][:count].tolist())
