"""The students and the paper's teacher. Each maps bytes (photos, side, side, 3) to features."""

from typing import Any, Self

import timm
import torch
from torch import Tensor, nn

from ...arrays import Floats
from ...features.backbones import MOBILENET


def _normalised(pixels: Tensor) -> Tensor:
    """By ImageNet's statistics. The layout stays channels-last, which convolutions run fastest."""
    mean, deviation = (
        torch.tensor(values, device=pixels.device)
        for values in ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375))
    )
    return ((pixels.float() - mean) / deviation).permute(0, 3, 1, 2)


def _convolution(inputs: int, outputs: int, size: int = 3) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)


class Conv4(nn.Module):
    width = 640

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs in ((3, 64), (64, 64), (64, 64), (64, self.width)):
            # Pooling first leaves batch norm and ReLU a quarter of the values.
            layers += [_convolution(inputs, outputs), nn.MaxPool2d(2)]
            layers += [nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
        del layers[-3]  # the last maps are averaged whole
        self.layers = nn.Sequential(*layers)

    def forward(self, pixels: Tensor) -> Tensor:
        maps: Tensor = self.layers(_normalised(pixels))
        return maps.mean((2, 3))


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for width in (inputs, outputs, outputs):
            layers += [_convolution(width, outputs), nn.BatchNorm2d(outputs), nn.LeakyReLU(0.1)]
        self.body = nn.Sequential(*layers[:-1])
        self.shortcut = nn.Sequential(_convolution(inputs, outputs, 1), nn.BatchNorm2d(outputs))

    def forward(self, maps: Tensor) -> Tensor:
        summed = nn.functional.leaky_relu(self.body(maps) + self.shortcut(maps), 0.1)
        return nn.functional.max_pool2d(summed, 2)


class ResNet12(nn.Module):
    width = 640

    def __init__(self) -> None:
        super().__init__()
        pairs = (3, 64), (64, 160), (160, 320), (320, self.width)
        self.layers = nn.Sequential(*(_Residual(*pair) for pair in pairs))

    def forward(self, pixels: Tensor) -> Tensor:
        maps: Tensor = self.layers(_normalised(pixels))
        return maps.mean((2, 3))


class _FullPrecision(nn.Module):
    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, maps: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            result: Tensor = self.layer(maps.float())
        return result.to(maps.dtype)


class MobileStudent(nn.Module):
    """MobileNetV3, read at every stage: as with its teacher, the middle ones tell defects apart."""

    width = 384
    frozen_stages = 3
    centre: Tensor
    scale: Tensor

    def __init__(self, weights: dict[str, Floats]) -> None:
        super().__init__()
        whole: Any = timm.create_model(MOBILENET.timm_name)
        whole.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        # A CPU takes 50 times as long over this strided layer's gradient in bfloat16.
        whole.blocks[5][0].conv_dw = _FullPrecision(whole.blocks[5][0].conv_dw)
        self.stem = nn.Sequential(whole.conv_stem, whole.bn1, whole.blocks[0])
        self.stages = nn.ModuleList(whole.blocks[1:])
        for early in (self.stem, self.stages[: self.frozen_stages]):
            early.requires_grad_(False)  # they hold few weights, but take most of the time
        for layer in self.stages.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1:
                layer.requires_grad_(False)  # as do the gradients of depthwise filters, on a CPU
        self.eval()
        with torch.no_grad():
            self._widths = [each.shape[1] for each in self._taps(torch.zeros(1, 32, 32, 3))]
        self.register_buffer("centre", torch.zeros(sum(self._widths)))
        self.register_buffer("scale", torch.ones(sum(self._widths)))
        self.mix = nn.Linear(sum(self._widths), self.width, bias=False)

    def train(self, mode: bool = True) -> Self:
        """Batch norm keeps ImageNet's statistics, which a few hundred photos would only blur."""
        return super().train(False)

    def statistics(self, pixels: Tensor) -> Tensor:
        return torch.cat(self._taps(pixels), dim=1)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.mixed(self.statistics(pixels))

    def mixed(self, statistics: Tensor) -> Tensor:
        standard = (statistics - self.centre) * self.scale
        features: Tensor = self.mix(10 * nn.functional.normalize(standard))
        return features

    @torch.no_grad()
    def adapt(self, statistics: Tensor) -> None:
        """Standardise for these photos, and start `mix` at their principal axes."""
        scales = [
            (variance + 0.05 * variance.mean() + 1e-8).rsqrt() / len(variance) ** 0.25
            for variance in torch.split(statistics.var(dim=0, correction=0), self._widths)
        ]
        self.centre.copy_(statistics.mean(dim=0))
        self.scale.copy_(torch.cat(scales))
        standard = nn.functional.normalize((statistics - self.centre) * self.scale)
        axes = torch.linalg.eigh((standard.T @ standard).cpu()).eigenvectors
        self.mix.weight.copy_(axes[:, -self.width :].T)

    def _taps(self, pixels: Tensor) -> list[Tensor]:
        maps, taps = self.stem(_normalised(pixels)), []
        for stage in self.stages:
            maps = stage(maps)
            values = maps.float()
            parts = [mean := values.mean((2, 3))]
            if stage is not self.stages[-1]:
                apart = values - mean[..., None, None]
                parts.append((apart.square().mean((2, 3)) + 1e-5).sqrt())
            taps.append(torch.cat(parts, dim=1))
        return taps


class Mirrored(nn.Module):
    """The mean of a network's features for a photo and for its mirror image."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Tensor:
        both: Tensor = self.network(pixels).float() + self.network(pixels.flip(2)).float()
        return both / 2


class Mapped(nn.Module):
    """A student as a backbone: its features centred, mapped onto `axes`, and at length 1."""

    centre: Tensor
    axes: Tensor | None

    def __init__(self, network: nn.Module, centre: Tensor, axes: Tensor | None) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("centre", centre)
        self.register_buffer("axes", axes)

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.network(pixels) - self.centre
        mapped = features if self.axes is None else features @ self.axes
        return nn.functional.normalize(mapped.float())


class Wary(nn.Module):
    """A field student: its features, then the log of how far the photo lies from those it knows."""

    centre: Tensor
    scale: Tensor

    def __init__(self, network: Conv4 | MobileStudent, centre: Tensor, scale: Tensor) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("centre", centre)
        self.register_buffer("scale", scale)

    def forward(self, pixels: Tensor) -> Tensor:
        if isinstance(self.network, MobileStudent):  # its features have lost their length
            features = self.network.mixed(statistics := self.network.statistics(pixels))
        else:
            features = statistics = self.network(pixels)
        apart = ((statistics - self.centre) * self.scale).square().sum(dim=1, keepdim=True)
        return torch.cat([features.float(), (apart + 1e-6).log()], dim=1)
