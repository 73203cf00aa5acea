"""Frozen's vision encoders. Each gives (pictures, width), and a blind one is shown only black."""

from collections.abc import Sequence

import torch
from PIL import Image
from torch import Tensor, nn

from talewright.papers.frozen.nf_resnet import NfResNet
from talewright.papers.frozen.settings import NF_RESNETS
from talewright.runtime.pixels import resize_square, to_pixel_values
from talewright.vision.features import Features
from talewright.vision.pictures import Picture

_BLACK = Image.new("RGB", (1, 1))


class LearningEye(nn.Module):
    def __init__(self, name: str, side: int, blind: bool) -> None:
        super().__init__()
        self.network = NfResNet(*NF_RESNETS[name])
        self.width, self._side, self._blind = self.network.width, side, blind

    def study(self, pictures: Sequence[Picture]) -> None:
        """What it sees changes with each step, so there is nothing to work out beforehand."""

    def forward(self, pictures: Sequence[Picture]) -> Tensor:
        opened = [_BLACK] if self._blind else [each.load(2 * self._side) for each in pictures]
        pixels = to_pixel_values([resize_square(each, self._side, padded=True) for each in opened])
        seen: Tensor = self.network(pixels.to(next(self.parameters()).device))
        return seen.expand(len(pictures), -1)


class PretrainedEye(nn.Module):
    def __init__(self, name: str, blind: bool) -> None:
        super().__init__()
        self._features = Features(name, padded=True)
        self.width = self._features.width
        self._black = self._features.of([_BLACK]) if blind else None
        self._studied: dict[Picture, Tensor] = {}

    def study(self, pictures: Sequence[Picture]) -> None:
        """Take the features of a data set's pictures from the cache, or put them there."""
        if self._black is None:
            self._studied.update(zip(pictures, self._features.cached(pictures), strict=True))

    def forward(self, pictures: Sequence[Picture]) -> Tensor:
        if self._black is not None:
            return self._black.expand(len(pictures), -1)
        if all(each in self._studied for each in pictures):
            return torch.stack([self._studied[each] for each in pictures])
        return self._features.fresh(pictures)
