"""The settings of the ensemble head, and what each is when the user leaves it alone."""

from dataclasses import dataclass
from typing import NamedTuple

from ...errors import GridlensError
from ...features.backbones import DENSENET201, EFFICIENTNET_B0, EFFICIENTNET_B5, RESNET50
from ..options import BATCH, RATE, SEED, Option

NAME = "ensemble"
MAX_EXAMPLES, MAX_BACKBONES, MAX_HIDDEN_LAYERS, MAX_WIDTH = 30_000, 6, 6, 4096
BLOCKS = (2, 4, 8, 16, 32)
HIDDEN = (256, 32)
TRIOS = {
    "laptop": (RESNET50, DENSENET201, EFFICIENTNET_B0),
    "paper": (RESNET50, DENSENET201, EFFICIENTNET_B5),
}
WIDTHS = {RESNET50: 2048, DENSENET201: 1920, EFFICIENTNET_B0: 1280, EFFICIENTNET_B5: 2048}
_PAPER_STEPS, _PAPER_RATE = 300, 5e-5
_USUAL_STEPS, _USUAL_BATCH, _EPOCHS, _MINI_BATCH_RATE = 30, 64, 7, 2e-3

OPTIONS = (
    Option(
        "trio",
        "Backbones",
        "ResNet-50 and DenseNet-201, with EfficientNet-B0 or with the paper's B5",
        choices={"laptop": "The laptop trio, with B0", "paper": "The paper's trio, with B5"},
        expert=False,
    ),
    Option(
        "backbones",
        "Or by name",
        "any timm models instead of a trio, such as resnet18 convnext_tiny",
        many=True,
        words=True,
        expert=False,
    ),
    Option(
        "block",
        "Block size",
        "the side of the blocks that features are stacked in",
        int,
        low=1,
        high=32,
        expert=False,
    ),
    Option("hidden", "Hidden layers", "their widths, or none", many=True, words=True),
    Option("steps", "Steps", "steps of Adam; 300 are the paper's", int, low=1, high=10**6),
    RATE,
    BATCH,
    SEED,
    Option(
        "episodes",
        "Episodes",
        "for each variant of the ablations",
        int,
        low=2,
        high=2000,
        only_for="study",
    ),
)


class Pacing(NamedTuple):
    steps: int
    batch: int
    rate: float


@dataclass(frozen=True)
class Recipe:
    """`steps` and `rate` are None where they follow the number of examples."""

    trio: str
    backbones: list[str]
    hidden: list[int]
    block: int = 4
    steps: int | None = None
    rate: float | None = None
    batch: int = _USUAL_BATCH
    seed: int = 0
    episodes: int = 10

    def pacing(self, examples: int) -> Pacing:
        """Whole batches cover the paper's distance, steps times rate, in fewer and longer steps."""
        if examples <= self.batch:
            steps = self.steps or _USUAL_STEPS
            rate = _PAPER_RATE * _PAPER_STEPS / max(steps, _USUAL_STEPS)
            return Pacing(steps, examples, self.rate or rate)
        steps = self.steps or _USUAL_STEPS + _EPOCHS * examples // self.batch
        return Pacing(steps, self.batch, self.rate or _MINI_BATCH_RATE)


def read_hidden(words: list[str]) -> list[int]:
    if [each.lower() for each in words] in (["none"], ["0"], []):
        return []
    if len(words) > MAX_HIDDEN_LAYERS:
        raise GridlensError(f"That is over the limit of {MAX_HIDDEN_LAYERS} hidden layers.")
    width = Option("", "A hidden layer", "", int, low=1, high=MAX_WIDTH)
    return [width.read(each) for each in words]


def check_block(block: int, width: int) -> None:
    if width % block**2:
        fitting = ", ".join(str(side) for side in range(1, 33) if not width % side**2)
        raise GridlensError(
            f"These backbones give {width:,} features, which blocks of {block} × {block} do not "
            f"divide. Use a block size of {fitting}."
        )
