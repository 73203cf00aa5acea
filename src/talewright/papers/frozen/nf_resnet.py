"""The normaliser-free ResNet (Brock et al. 2021): standardised weights do the work of batch norm."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, conv2d, layer_norm, relu

# Gives a unit Gaussian its variance back after a ReLU.
_RELU_GAIN = math.sqrt(2 / (1 - 1 / math.pi))
_BRANCH_SHARE = 0.2
_WIDENING = 4


class StandardisedConvolution(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int, size: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, size, stride, size // 2)
        self.gain = nn.Parameter(torch.ones(outputs, 1, 1, 1))
        nn.init.normal_(self.weight, std=self.weight[0].numel() ** -0.5)
        assert self.bias is not None
        nn.init.zeros_(self.bias)

    def forward(self, maps: Tensor) -> Tensor:
        standard = layer_norm(self.weight, self.weight.shape[1:], eps=1e-8)
        scaled = standard * self.gain / math.sqrt(self.weight[0].numel())
        return conv2d(maps, scaled, self.bias, self.stride, self.padding)


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, inner: int, stride: int, variance: float) -> None:
        """`variance` is what its input is expected to have."""
        super().__init__()
        outputs = _WIDENING * inner
        self.stride, self.spread = stride, math.sqrt(variance)
        self.branch = nn.ModuleList(
            [
                StandardisedConvolution(inputs, inner, 1),
                StandardisedConvolution(inner, inner, 3, stride),
                StandardisedConvolution(inner, outputs, 1),
            ]
        )
        self.shortcut = StandardisedConvolution(inputs, outputs, 1) if inputs != outputs else None

    def forward(self, maps: Tensor) -> Tensor:
        change = maps / self.spread
        if self.shortcut:
            maps = self.shortcut(avg_pool2d(_RELU_GAIN * relu(change), self.stride, ceil_mode=True))
        for layer in self.branch:
            change = layer(_RELU_GAIN * relu(change))
        return maps + _BRANCH_SHARE * change


class NfResNet(nn.Module):
    def __init__(self, depths: Sequence[int], stem: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(StandardisedConvolution(3, stem, 7, 2), nn.MaxPool2d(3, 2, 1))
        self.blocks = nn.Sequential()
        self.width, variance = stem, 1.0
        for stage, depth in enumerate(depths):
            for at in range(depth):
                inner = stem * 2**stage
                self.blocks.append(Bottleneck(self.width, inner, 2 if stage and not at else 1, variance))
                # A stage's first block starts again from its normalised input.
                self.width, variance = _WIDENING * inner, (variance if at else 1) + _BRANCH_SHARE**2

    def forward(self, pixels: Tensor) -> Tensor:
        """Return the mean of the last map, (pictures, width)."""
        return relu(self.blocks(self.stem(pixels))).mean((2, 3))
