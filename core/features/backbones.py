"""The pretrained networks that Gridlens reads features from. Importing this loads none of them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from blake3 import blake3

READING_VERSION = 1  # raise when decoding or the network changes what a photo's features are

Statistic = Literal["class_token", "centre_mean", "spread", "neuron_peak"]


class Tap(NamedTuple):
    """One statistic of one block (counted from 1), and its share of the similarity."""

    block: int
    statistic: Statistic
    weight: float


@dataclass(frozen=True)
class Backbone:
    """A vision transformer and how it is read. Cached features are keyed by every field."""

    title: str
    timm_name: str
    fingerprint: str
    megabytes: int
    width: int
    side: int
    thin_after: int
    taps: tuple[Tap, ...]

    @property
    def key(self) -> str:
        return blake3(f"{READING_VERSION}{self!r}".encode()).hexdigest(6)

    @property
    def tap_widths(self) -> list[int]:
        return [self.width * (4 if tap.statistic == "neuron_peak" else 1) for tap in self.taps]

    @property
    def feature_count(self) -> int:
        return sum(self.tap_widths)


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
