"""The pretrained networks that Gridlens reads features from. Importing this loads none of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from blake3 import blake3

from ..arrays import Floats, Pixels

READING_VERSION = 1  # raise when decoding or the network changes what a photo's features are
PATCH = 14  # pixels a side

type Statistic = Literal["class_token", "centre_mean", "spread", "neuron_peak", "patches"]


class Tap(NamedTuple):
    """One statistic of one block (counted from 1), and its share of the similarity."""

    block: int
    statistic: Statistic
    weight: float


class Part(NamedTuple):
    """A run of columns in a feature vector: its block, its length and its share."""

    block: int
    width: int
    weight: float


@dataclass(frozen=True)
class Pretrained:
    """Published weights, of which those that start with `prefix` are read.

    `fingerprint` pins them. It is empty, and `megabytes` may be 0, for weights not yet seen.
    """

    title: str
    timm_name: str
    fingerprint: str
    megabytes: int
    prefix: str = field(default="", repr=False, kw_only=True)


@dataclass(frozen=True)
class Backbone(Pretrained):
    """A vision transformer and how it is read. Cached features are keyed by every field."""

    width: int
    side: int
    thin_after: int
    taps: tuple[Tap, ...]

    @property
    def key(self) -> str:
        return blake3(f"{READING_VERSION}{self!r}".encode()).hexdigest(6)

    @property
    def parts(self) -> list[Part]:
        repeats = {"neuron_peak": 4, "patches": (self.side // PATCH) ** 2}
        return [
            Part(block, self.width * repeats.get(statistic, 1), weight)
            for block, statistic, weight in self.taps
        ]

    @property
    def feature_count(self) -> int:
        return sum(part.width for part in self.parts)


@dataclass(frozen=True)
class OnnxBackbone:
    """A network that came out of training, as an ONNX graph from `pixels` to `features`."""

    title: str
    side: int
    feature_count: int
    graph: bytes = field(repr=False)

    @cached_property
    def key(self) -> str:
        return blake3(f"{READING_VERSION}".encode() + self.graph).hexdigest(12)

    @property
    def parts(self) -> list[Part]:
        return [Part(1, self.feature_count, 1)]


class Layer(NamedTuple):
    name: str
    channels: int
    side: int


@dataclass(frozen=True)
class Network:
    """A timm model. It gives the maps of each layer if `layered`, else its pooled features.

    An `exact` one never runs in 8 bits.
    """

    weights: Pretrained
    layers: tuple[Layer, ...]
    layered: bool
    exact: bool = False
    side: int = 224

    @property
    def title(self) -> str:
        return self.weights.title

    @property
    def key(self) -> str:
        origin = READING_VERSION, self.weights.fingerprint, self.layers, self.exact
        return blake3(repr(origin).encode()).hexdigest(6)


class Segment(NamedTuple):
    """Columns of a feature vector that are cached apart, and the source that they come from."""

    key: str
    width: int
    source: int = 0


class Composite(ABC):
    """Features that NumPy code makes from what one or more networks put out."""

    side = 224

    @property
    def exportable(self) -> bool:
        """Whether `read` does only what can be traced into an ONNX graph."""
        return True

    @property
    @abstractmethod
    def sources(self) -> list[tuple[Network, list[int]]]:
        """Each network, and which of its layers are wanted."""

    @property
    @abstractmethod
    def segments(self) -> list[Segment]: ...

    @abstractmethod
    def read(self, pixels: Pixels, outputs: list[Floats]) -> list[Floats]:
        """One photo's segments, from its wanted layers."""

    @property
    def title(self) -> str:
        return " + ".join(network.title for network, _ in self.sources)

    @cached_property
    def key(self) -> str:
        return blake3(repr(self.segments).encode()).hexdigest(12)

    @cached_property
    def feature_count(self) -> int:
        return sum(each.width for each in self.segments)

    @property
    def parts(self) -> list[Part]:
        return [Part(1, each.width, 1) for each in self.segments]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Composite) and other.key == self.key

    def __hash__(self) -> int:
        return hash(self.key)


type AnyBackbone = Backbone | OnnxBackbone | Composite


DINOV2_SMALL = Backbone(
    title="DINOv2-S",
    timm_name="vit_small_patch14_dinov2.lvd142m",
    fingerprint="49f3eef256bb426a16a0d48e81bd108d",
    megabytes=88,
    width=384,
    side=196,
    thin_after=8,
    # Middle blocks tell surface defects apart; the last block tells kinds of object apart.
    taps=(
        Tap(6, "class_token", 1),
        Tap(6, "centre_mean", 1),
        Tap(6, "spread", 1),
        Tap(8, "class_token", 1),
        Tap(8, "neuron_peak", 3),
        Tap(8, "centre_mean", 3),
        Tap(8, "spread", 1),
        Tap(12, "class_token", 3),
        Tap(12, "centre_mean", 3),
    ),
)
# The same weights, read for every patch. Block 8 outlines parts best.
PATCHES = replace(DINOV2_SMALL, side=336, thin_after=0, taps=(Tap(8, "patches", 1),))
MOBILENET = Pretrained(
    title="MobileNetV3",
    timm_name="mobilenetv3_large_100.ra_in1k",
    fingerprint="5f040432b43d86dc8c91286247124924",
    megabytes=22,
)
RESNET50 = Pretrained("ResNet-50", "resnet50.a1_in1k", "6840b76e6977d3ec1aefb7d7df46219e", 102)
DENSENET201 = Pretrained(
    "DenseNet-201", "densenet201.tv_in1k", "b7a867651be85353541bcab86f5f5f9e", 81
)
EFFICIENTNET_B0 = Pretrained(
    "EfficientNet-B0", "efficientnet_b0.ra_in1k", "03a712bdd3e65cc8e1b22d03b34b2b7d", 21
)
EFFICIENTNET_B5 = Pretrained("EfficientNet-B5", "tf_efficientnet_b5.aa_in1k", "", 122)
VGG16 = Pretrained(
    "VGG-16", "vgg16.tv_in1k", "5067088b0450d15c9921fd593792d1bb", 553, prefix="features."
)
PRETRAINED = (DINOV2_SMALL, MOBILENET, RESNET50, DENSENET201, EFFICIENTNET_B0, VGG16)
