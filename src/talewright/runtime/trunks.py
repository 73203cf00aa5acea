"""A pretrained ResNet, which turns pictures into grids of features."""

from collections.abc import Sequence
from typing import Any, Self

import torch
import transformers
from PIL import Image
from torch import Tensor

from talewright.nn.pixels import pixels_of
from talewright.runtime.engines import checkpoint_folder
from talewright.runtime.pretrained import best_device, loading, whole_model


class Trunk:
    def __init__(self, network: Any) -> None:
        self.network = network.eval().requires_grad_(False)
        self.width: int = network.config.hidden_sizes[-1]

    @classmethod
    def load(cls, name: str) -> Self:
        folder = checkpoint_folder(name)
        with loading(name, "a ResNet", "Choose one such as microsoft/resnet-18, with safetensors weights."):
            network = whole_model(transformers.ResNetModel, folder)
        return cls(network.to(best_device()))

    @torch.no_grad()
    def features(self, pictures: Sequence[Image.Image]) -> Tensor:
        """Return (pictures, width, rows, columns), for pictures of one size."""
        grids: Tensor = self.network(pixels_of(pictures).to(self.network.device)).last_hidden_state
        return grids.cpu()
