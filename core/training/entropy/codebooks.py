"""What the entropy engine learns from photos without labels: layers, channels and visual words."""

import warnings
from dataclasses import replace

import numpy as np
from blake3 import blake3

from ...arrays import Floats, Ints
from ...errors import GridlensError
from ...features import cache
from ...features.device import runtime_for
from ...features.entropy import top_maps
from ...features.layered import Codebook, Sampler, Vlad
from ...features.library import network_named
from ...jobs.progress import Progress
from ..examples import Material
from .profile import Profile
from .recipe import FLATTENED, SAMPLE, Recipe

_ITERATIONS = 25


class Vocabulary:
    def __init__(self, material: Material, recipe: Recipe, progress: Progress) -> None:
        self.network = network_named(recipe.backbone, True, progress)
        self.by_hand = recipe.layers_in(self.network)
        self._recipe, self._progress = recipe, progress
        self._share = recipe.keep if recipe.descriptor == FLATTENED else None
        # Eight-bit activations have fewer levels, and so less entropy.
        self._sampler = Sampler(replace(self.network, exact=True), self._share)
        self._hashes = material.sample(SAMPLE, progress)
        if not self._hashes:
            raise GridlensError("None of the photos could be read. Add or relink some.")
        self._store = material.analyse(self._sampler, self._hashes, progress)
        self.device = runtime_for(self._sampler, progress).device.name
        rows = self._store.load_segment(0, self._hashes).astype(np.float32)
        self.profile = Profile(self.network, rows)
        self.summary = self.profile.to_dict()
        if "score" not in self.summary:
            raise GridlensError("The photos are all blank, so their layers cannot be compared.")

    @property
    def ranking(self) -> Ints:
        """The paper's rule: the smallest L first."""
        return np.argsort(np.array(self.summary["score"])[:, 1], kind="stable")

    def backbone(self, layers: list[int]) -> Vlad:
        books = []
        for done, layer in enumerate(layers):
            self._progress.update("Learning visual words", done, len(layers))
            books.append(self._codebook(layer))
        return Vlad(
            self._sampler.network if self._share else self.network, tuple(books), self._share
        )

    def _codebook(self, layer: int) -> Codebook:
        """Cached, because only the very same words find their photos' features in the cache."""
        channels = np.empty(0, np.int64)
        width = self._sampler.shape(self.network.layers[layer])[1]
        if not self._share:
            channels = np.sort(top_maps(self.profile.importance(layer), self._recipe.keep))
        recipe, kind = self._recipe, f"words-{self._store.segments[1 + layer].key}"
        count = recipe.words_for(len(self._hashes))
        origin = self._hashes, channels.tolist(), count, recipe.seed
        name = blake3(repr(origin).encode()).hexdigest(16)
        if (words := cache.fetch(kind, [name]).get(name)) is None:
            sampled = self._store.load_segment(1 + layer, self._hashes).reshape(-1, width)
            descriptors = (sampled if self._share else sampled[:, channels]).astype(np.float32)
            words = _centres(descriptors, count, recipe.seed).astype(np.float16).tobytes()
            cache.store([(kind, name, words)])
        centres = np.frombuffer(words, np.float16).reshape(-1, len(channels) or width)
        return Codebook(layer, channels, centres.astype(np.float32))


def _centres(descriptors: Floats, words: int, seed: int) -> Floats:
    from sklearn.cluster import KMeans

    count = min(words, len(descriptors))
    means = KMeans(count, init="random", n_init=1, max_iter=_ITERATIONS, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # plain photos repeat their descriptors
        return np.asarray(means.fit(descriptors).cluster_centers_, np.float32)
