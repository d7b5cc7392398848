"""A 3 x 3 convolution in a quarter of the multiplications, and still in full precision.

This is Winograd's F(4 x 4, 3 x 3), as Lavin and Gray set it out. ONNX Runtime does not have it.
"""

import torch
from torch import Tensor, nn

_LEAST_CHANNELS = 64  # below that, the transforms cost more than they save
_INWARD = (
    (4, 0, -5, 0, 1, 0),
    (0, -4, -4, 1, 1, 0),
    (0, 4, -4, -1, 1, 0),
    (0, -2, -1, 2, 1, 0),
    (0, 2, -1, -2, 1, 0),
    (0, 4, 0, -5, 0, 1),
)
_KERNEL_24THS = ((6, 0, 0), (-4, -4, -4), (-4, 4, -4), (1, 2, 4), (1, -2, 4), (0, 0, 24))
_OUTWARD = ((1, 1, 1, 1, 1, 0), (0, 1, -1, 2, -2, 0), (0, 1, 1, 4, 4, 0), (0, 1, -1, 8, -8, 1))


def _in_two_dimensions(rows: tuple[tuple[int, ...], ...]) -> Tensor:
    matrix = torch.tensor(rows, dtype=torch.float32)
    return torch.kron(matrix, matrix)


class Winograd(nn.Module):
    """For one square picture of this `side`, padded to keep its size."""

    def __init__(self, convolution: nn.Conv2d, side: int) -> None:
        super().__init__()
        assert convolution.bias is not None
        self.side, self.bias = side, convolution.bias
        weights = convolution.weight.detach().flatten(2).permute(2, 1, 0)
        kernels = torch.tensordot(_in_two_dimensions(_KERNEL_24THS) / 24**2, weights, 1)
        # Apart, since ONNX Runtime lays out only a plain matrix in advance.
        self.kernels = nn.ParameterList(each.clone() for each in kernels).requires_grad_(False)
        self.inward, self.outward = _in_two_dimensions(_INWARD), _in_two_dimensions(_OUTWARD)
        tiles = -(-side // 4)
        places = torch.full((4 * tiles + 2,) * 2, side * side)  # which is a row of zeros
        places[1 : side + 1, 1 : side + 1] = torch.arange(side * side).view(side, side)
        self.taken = places.unfold(0, 6, 4).unfold(1, 6, 4).permute(2, 3, 0, 1).flatten()
        made = torch.arange(16 * tiles * tiles).view(4, 4, tiles, tiles).permute(2, 0, 3, 1)
        self.placed = made.reshape(4 * tiles, -1)[:side, :side].flatten()

    def forward(self, maps: Tensor) -> Tensor:
        before, after = self.kernels[0].shape
        rows = nn.functional.pad(maps.permute(0, 2, 3, 1).reshape(-1, before), (0, 0, 0, 1))
        tiles = self.inward @ rows.index_select(0, self.taken).view(36, -1)
        pairs = zip(tiles.view(-1, before).chunk(36), self.kernels, strict=True)
        tiles = self.outward @ torch.cat([part @ kernel for part, kernel in pairs]).view(36, -1)
        rows = tiles.view(-1, after).index_select(0, self.placed) + self.bias
        return rows.view(1, self.side, self.side, after).permute(0, 3, 1, 2)


def speed_up(layers: nn.Sequential, side: int) -> None:
    """Swap the wide convolutions of a VGG, which takes pictures of this `side`."""
    for number, layer in enumerate(layers):
        if isinstance(layer, nn.MaxPool2d):
            side //= 2
        elif isinstance(layer, nn.Conv2d) and layer.in_channels >= _LEAST_CHANNELS:
            layers[number] = Winograd(layer, side)
