"""A pretrained network as a row of stages: a ResNet from the hub, or our Swin."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn

from talewright.research.layers.resnet import ResNetBackbone
from talewright.runtime.hardware import best_device
from talewright.runtime.pretrained import to_channels_last
from talewright.vision.methods import is_swin, load_swin

_BLOCK = 16


class Stages(nn.Module):
    def __init__(self, name: str, *, tuned: int, most: int | None = None) -> None:
        """Keep the first `most` stages, and let the last `tuned` of those be trained."""
        super().__init__()
        self._is_swin = is_swin(name)
        if self._is_swin:
            swin = load_swin(name).network
            stages, widths, stride = list(swin.stages), swin.shape.widths, swin.shape.patch
        else:
            resnet = ResNetBackbone.load(name).network
            _shrink_weights(resnet)
            first, *rest = resnet.encoder.stages
            stages, widths = [nn.Sequential(resnet.embedder, first), *rest], resnet.config.hidden_sizes
            stride = 8 if resnet.config.downsample_in_first_stage else 4
        self.stages = nn.ModuleList(stages[:most]).requires_grad_(False)
        self.widths: Sequence[int] = widths[:most]
        self.stride: int = stride * 2 ** (len(self.stages) - 1)
        """Pixels from one cell of the last map to the next."""
        self.stages[max(len(self.stages) - tuned, 0) :].requires_grad_(True)
        # With channels last, oneDNN's gradient of a strided 1 x 1 convolution of fewer channels than one of
        # its blocks is wrong, and writes past its buffer.
        self._is_narrow = not self._is_swin and min(resnet.config.embedding_size, *widths) < _BLOCK
        if not (self._is_swin or self._is_narrow):
            to_channels_last(self)
        self.to(best_device()).eval()

    def train(self, mode: bool = True) -> Self:
        """A few pictures would spoil the statistics of batch normalisation, so those stay as they are."""
        return super().train(False)

    def maps(self, pixels: Tensor) -> list[Tensor]:
        """Return each stage's (pictures, width, rows, columns)."""
        maps = [pixels.contiguous() if self._is_narrow else pixels]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        if self._is_swin:  # Its stages end with no normalisation, and their values run to hundreds.
            return [nn.functional.layer_norm(each, each.shape[3:]).permute(0, 3, 1, 2) for each in maps[1:]]
        return maps[1:]

    def forward(self, pixels: Tensor) -> Tensor:
        return self.maps(pixels)[-1]


@torch.no_grad()
def _shrink_weights(resnet: nn.Module) -> None:
    """Bring large convolutions near He's scale, by powers of two that their normalisations take back.

    AdamW's steps are of one size, so timm's weights, ten times the usual, would learn a tenth as fast.
    """
    for layer, norm in pairwise(resnet.modules()):
        if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            excess = float(layer.weight.std()) / math.sqrt(2 / layer.weight[0].numel())
            factor = 2 ** int(math.log2(max(excess, 1)))
            layer.weight /= factor
            norm.get_buffer("running_mean").div_(factor)
            norm.get_buffer("running_var").div_(factor**2)
            norm.eps /= factor**2
