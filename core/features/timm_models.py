"""Any timm model as a torch module, from pixels to its pooled features or its layers' maps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import timm
import torch
from torch import Tensor, nn

from ..arrays import Floats
from ..errors import GridlensError
from ..jobs.progress import Progress
from .backbones import Layer, Network, Pretrained
from .weights import fingerprint, load_weights, weights_named


class TimmModel(nn.Module):
    """Takes bytes shaped (photos, side, side, 3), and returns the `wanted` layers, or all."""

    mean: Tensor
    deviation: Tensor

    def __init__(
        self,
        source: Pretrained,
        weights: dict[str, Floats],
        layered: bool,
        wanted: Sequence[int] = (),
    ) -> None:
        super().__init__()
        name = source.timm_name
        facts: Any = timm.get_pretrained_cfg(name)
        state = {key: torch.from_numpy(array) for key, array in weights.items()}
        self.layered, self.wanted = layered, wanted
        self.body: Any
        if name.startswith("vgg"):
            self.body = _Vgg(name, state, layered)
        else:
            options: dict[str, Any] = {"features_only": True} if layered else {"num_classes": 0}
            if facts.fixed_input_size:
                options["img_size"] = Network.side
            overlay = {"state_dict": state, "custom_load": False}
            self.body = timm.create_model(name, True, pretrained_cfg_overlay=overlay, **options)
        self.register_buffer("mean", 255 * torch.tensor(facts.mean).view(3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor(facts.std).view(3, 1, 1))
        self.float().eval().requires_grad_(False)

    @property
    def layer_names(self) -> list[str]:
        if not self.layered:
            return ["pooled"]
        return list(getattr(self.body, "names", None) or self.body.feature_info.module_name())

    def forward(self, pixels: Tensor) -> list[Tensor]:
        outputs = self.body((pixels.permute(0, 3, 1, 2).float() - self.mean) / self.deviation)
        layers = list(outputs) if self.layered else [outputs]
        return [layers[each] for each in self.wanted] or layers


class _Vgg(nn.Module):
    """Its convolutions, each a layer. The dense layers are nine tenths of it, and are not built."""

    def __init__(self, name: str, state: dict[str, Tensor], layered: bool) -> None:
        super().__init__()
        with torch.device("meta"):
            self.features: Any = timm.create_model(name).features[:-1]  # type: ignore[index]
        self.load_state_dict({key: state[key] for key in self.state_dict()}, assign=True)
        self.layered, self.names, stage, step = layered, [], 1, 0
        for module in self.features:
            if isinstance(module, nn.MaxPool2d):
                stage, step = stage + 1, 0
            elif isinstance(module, nn.ReLU):
                step += 1
                self.names.append(f"conv{stage}_{step}")

    def forward(self, image: Tensor) -> Tensor | list[Tensor]:
        layers = []
        for module in self.features:
            image = module(image)
            if isinstance(module, nn.ReLU):
                layers.append(image)
        return layers if self.layered else image.mean((2, 3))


def describe(name: str, layered: bool, progress: Progress) -> Network:
    """Gets the weights, and runs the model once to learn its layers."""
    source = published(name)
    weights = load_weights(source, progress)
    progress.update(f"Opening {source.title}")
    try:
        model = TimmModel(source, weights, layered)
        outputs = model(torch.zeros(1, Network.side, Network.side, 3, dtype=torch.uint8))
    except Exception as error:  # a thousand models fail in their own ways
        cause = str(error).strip().partition("\n")[0]
        raise GridlensError(f"{source.title} cannot be used here ({cause}).") from error
    if layered and not _is_convolutional(model, outputs):
        raise GridlensError(
            f"{source.title} is not a convolutional network. Try vgg16 or resnet50."
        )
    layers = (
        Layer(name, each.shape[1], each.shape[-1] if layered else 1)
        for name, each in zip(model.layer_names, outputs, strict=True)
    )
    return Network(replace(source, fingerprint=fingerprint(weights)), tuple(layers), layered)


def published(name: str) -> Pretrained:
    wanted = weights_named(name).timm_name
    try:
        facts: Any = timm.get_pretrained_cfg(wanted, allow_unregistered=False)
    except RuntimeError:
        facts = None
    if not facts or facts.hf_hub_id != f"timm/{facts.architecture}.{facts.tag}":
        raise GridlensError(
            f"timm publishes no weights named “{name}”. Use a name from huggingface.co/timm, "
            "such as resnet18."
        )
    return weights_named(f"{facts.architecture}.{facts.tag}")


def _is_convolutional(model: nn.Module, outputs: list[Tensor]) -> bool:
    sliding = (m for m in model.modules() if isinstance(m, nn.Conv2d) and m.kernel_size > m.stride)
    return any(sliding) and all(
        each.ndim == 4 and each.shape[2] == each.shape[3] for each in outputs
    )
