"""What runs a backbone, and the check that a fast runtime has kept its accuracy."""

from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image

from ..arrays import Floats, Pixels
from ..folders import cache_folder
from .backbones import AnyBackbone, Backbone, Network

MAX_DRIFT = 0.15
CPU_PRECISIONS = ("int8", "int7", "uint8", "fp32")  # fastest first


class Device(NamedTuple):
    """`fallback` says why a GPU that is present is not being used.

    Where several networks run, `precision` joins theirs with a +.
    """

    name: str
    precision: str
    fallback: str = ""


class Runtime(Protocol):
    device: Device
    batch: int

    @property
    def backbone(self) -> AnyBackbone: ...

    def embed(self, pixels: Pixels) -> Floats:
        """Safe to call from several threads. A row never depends on the rest of its batch."""


def feature_key(backbone: AnyBackbone | Network, precision: str) -> str:
    """Names what made a feature vector. Vectors with different keys are never mixed."""
    return f"{backbone.key}-{precision}"


def prepared_paths(backbone: Backbone | Network) -> dict[str, Path]:
    """Where the CPU's network is kept, by precision. A computer has one of them at most."""
    return {each: cache_folder() / f"{feature_key(backbone, each)}.onnx" for each in CPU_PRECISIONS}


def network_input(image: Image.Image, side: int) -> Pixels:
    """The whole picture, squeezed square: a crop would cut the ends off a long insulator."""
    return np.asarray(image.resize((side, side), Image.Resampling.BICUBIC))


def probe_pixels(side: int) -> Pixels:
    from gridlens.resources import sample

    kinds = (*sample.CLASSES, *sample.STRANGERS)
    return np.stack([network_input(sample.draw(k, n), side) for n, k in enumerate(kinds)])


def is_faithful(fast: Floats, exact: Floats) -> bool:
    """Whether the error is small beside how much the probe pictures differ from each other."""
    return bool(np.square(fast - exact).mean() < MAX_DRIFT * exact.var(axis=0).mean())
