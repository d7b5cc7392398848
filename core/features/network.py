"""The backbone as a torch module from pixels to features. Every runtime runs this definition."""

from typing import Any

import timm
import torch
from timm.models.vision_transformer import checkpoint_filter_fn
from torch import Tensor, nn

from ..arrays import Floats
from .backbones import Backbone, Statistic


class FeatureNetwork(nn.Module):
    """Takes bytes shaped (photos, side, side, 3) and returns (photos, feature_count)."""

    mean: Tensor
    deviation: Tensor
    kept: Tensor
    closeness: Tensor

    def __init__(self, backbone: Backbone, weights: dict[str, Floats]) -> None:
        super().__init__()
        self.backbone = backbone
        vit: Any = timm.create_model(backbone.timm_name, img_size=backbone.side, weight_init="skip")
        self.vit: Any = vit
        state = {name: torch.from_numpy(array).float() for name, array in weights.items()}
        vit.load_state_dict(checkpoint_filter_fn(state, vit), assign=True)
        vit.blocks = vit.blocks[: max(tap.block for tap in backbone.taps)]
        self.register_buffer("mean", 255 * torch.tensor(vit.pretrained_cfg["mean"]).view(3, 1, 1))
        self.register_buffer(
            "deviation", 255 * torch.tensor(vit.pretrained_cfg["std"]).view(3, 1, 1)
        )

        grid = vit.patch_embed.grid_size[0]
        patches = torch.arange(grid * grid)
        chequered = patches[(patches // grid + patches % grid) % 2 == 0]
        self.register_buffer("kept", torch.cat([patches[:1], chequered + 1]))
        bell = torch.exp(-torch.linspace(-1, 1, grid).square() / 0.4)
        self.register_buffer("closeness", torch.cat([torch.zeros(1), bell.outer(bell).flatten()]))
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> Tensor:
        image = (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.deviation
        tokens = self.vit._pos_embed(self.vit.patch_embed(image))
        closeness, features = self.closeness, []
        for number, block in enumerate(self.vit.blocks, start=1):
            tokens = tokens + block.ls1(block.attn(block.norm1(tokens)))
            neurons = block.mlp.act(block.mlp.fc1(block.norm2(tokens)))
            tokens = tokens + block.ls2(block.mlp.fc2(neurons))
            if taps := [tap for tap in self.backbone.taps if tap.block == number]:
                normal = nn.functional.layer_norm(tokens.float(), (self.backbone.width,))
                features += [_statistic(tap.statistic, normal, neurons, closeness) for tap in taps]
            if number == self.backbone.thin_after:
                # By now each patch knows its surroundings, so every other one is enough.
                tokens, closeness = tokens[:, self.kept], closeness[self.kept]
        return torch.cat(features, dim=1)


def _statistic(name: Statistic, tokens: Tensor, neurons: Tensor, closeness: Tensor) -> Tensor:
    match name:
        case "class_token":
            return tokens[:, 0]
        case "centre_mean":
            return (tokens * (closeness / closeness.sum())[:, None]).sum(dim=1)
        case "spread":
            return tokens[:, 1:].std(dim=1)
        case "neuron_peak":
            return neurons[:, 1:].amax(dim=1).float()
        case "patches":
            return tokens[:, 1:].flatten(1)
