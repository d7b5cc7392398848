"""The settings of the layer entropy engine."""

from dataclasses import dataclass

from ...errors import GridlensError
from ...features.backbones import Network
from ..options import SEED, Option

NAME = "entropy"
RULE, CROSS_VALIDATION, HAND = "rule", "cross-validation", "hand"
USUAL_CHOICE = RULE
POSITIONS, FLATTENED = "position", "map"
SAMPLE = 200  # photos that the entropy and the words are taken from
SURVEYED = 400  # examples that each layer's accuracy is measured on
MAX_EXAMPLES = 12_000
_PAPER_WORDS, _PAPER_COST, _PAPER_EXAMPLES = 100, 0.01, 5000
CHOICES = {RULE: "The paper's rule", CROSS_VALIDATION: "Cross-validation", HAND: "Hand"}

OPTIONS = (
    Option(
        "choose",
        "Layers by",
        "how the layers are chosen: the smallest L, the best accuracy, or by name",
        choices=CHOICES,
        expert=False,
    ),
    Option(
        "layers",
        "Layers",
        "names or numbers, such as conv4_3 conv5_1, to choose by hand",
        many=True,
        words=True,
        expert=False,
    ),
    Option("backbone", "Backbone", "a convolutional timm model"),
    Option("count", "Layers to combine", "how many of the best layers", int, low=1, high=13),
    Option("keep", "Share of maps", "the share of each layer's maps", float, low=0.01, high=1),
    Option(
        "words",
        "Visual words",
        "the size of each codebook; the paper has 100 or 256",
        int,
        low=1,
        high=256,
    ),
    Option(
        "descriptor",
        "Descriptor",
        "what VLAD aggregates: the channels at one position, or one flattened map",
        choices={POSITIONS: "Channel vector", FLATTENED: "Flattened map"},
    ),
    Option(
        "cost", "SVM cost C", "the weight of errors; the paper has 0.01", float, low=1e-4, high=10
    ),
    SEED,
)


@dataclass(frozen=True)
class Recipe:
    """`words` and `cost` are None where they follow the numbers of photos and examples."""

    choose: str
    layers: list[str]
    backbone: str = "vgg16"
    count: int = 3
    keep: float = 0.5
    words: int | None = None
    descriptor: str = POSITIONS
    cost: float | None = None
    seed: int = 0

    def words_for(self, photos: int) -> int:
        """A word that is fitted to a single photo leaves only noise as that photo's residual."""
        return self.words or min(max(photos // 2, 1), _PAPER_WORDS)

    def cost_for(self, examples: int) -> float:
        """Errors weigh as much in all as the paper's did, with C = 0.01 on 5,000 examples."""
        return self.cost or max(_PAPER_COST * _PAPER_EXAMPLES / examples, _PAPER_COST)

    def layers_in(self, network: Network) -> list[int]:
        """The numbers, from 0, of the layers that were chosen by hand."""
        names = [layer.name for layer in network.layers]
        known = {key: n for n, name in enumerate(names) for key in (name.lower(), str(n + 1))}
        for wanted in self.layers:
            if wanted.lower() not in known:
                raise GridlensError(
                    f"{network.title} has no layer “{wanted}”. Choose from: {', '.join(names)}."
                )
        return sorted({known[each.lower()] for each in self.layers})
