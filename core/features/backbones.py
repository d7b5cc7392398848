"""The pretrained networks that Gridlens reads features from. Importing this loads none of them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from blake3 import blake3

READING_VERSION = 1  # raise when decoding or the network changes what a photo's features are

Statistic = Literal["class_token", "centre_mean", "spread", "neuron_peak"]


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
    """Published weights. `fingerprint` pins them."""

    title: str
    timm_name: str
    fingerprint: str
    megabytes: int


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
        return [
            Part(block, self.width * (4 if statistic == "neuron_peak" else 1), weight)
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


AnyBackbone = Backbone | OnnxBackbone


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
MOBILENET = Pretrained(
    title="MobileNetV3",
    timm_name="mobilenetv3_large_100.ra_in1k",
    fingerprint="5f040432b43d86dc8c91286247124924",
    megabytes=22,
)
PRETRAINED = (DINOV2_SMALL, MOBILENET)
