"""A pretrained ResNet, which turns pictures into grids of features."""

from collections.abc import Sequence
from typing import Any, Self

import torch
import transformers
from PIL import Image
from torch import Tensor

from talewright.files.reading import read_json
from talewright.runtime.engines import checkpoint_folder
from talewright.runtime.pixels import pixels_of
from talewright.runtime.pretrained import best_device, loading, whole_model

_REMEDY = "Choose one such as timm/resnet18.a1_in1k, with safetensors weights."
_BASIC: dict[str, Any] = {"layer_type": "basic", "hidden_sizes": [64, 128, 256, 512]}
TIMM_SHAPES: dict[str, dict[str, Any]] = {
    "resnet18": {"depths": [2, 2, 2, 2], **_BASIC},
    "resnet34": {"depths": [3, 4, 6, 3], **_BASIC},
    "resnet50": {"depths": [3, 4, 6, 3]},
    "resnet101": {"depths": [3, 4, 23, 3]},
}


def from_timm_names(old: str = "^", new: str = "") -> dict[str, str]:
    """Map a ResNet's weights from timm's names to transformers' own, as timm itself needs torchvision."""
    parts = {"downsample.0": "shortcut.convolution", "downsample.1": "shortcut.normalization"}
    for at in range(3):
        parts |= {f"conv{at + 1}": f"layer.{at}.convolution", f"bn{at + 1}": f"layer.{at}.normalization"}
    return {
        rf"{old}conv1\.": f"{new}embedder.embedder.convolution.",
        rf"{old}bn1\.": f"{new}embedder.embedder.normalization.",
    } | {
        rf"{old}layer{stage + 1}\.(\d+)\.{theirs}\.": rf"{new}encoder.stages.{stage}.layers.\1.{ours}."
        for stage in range(4)
        for theirs, ours in parts.items()
    }


class Trunk:
    def __init__(self, network: Any) -> None:
        self.network = network.eval().requires_grad_(False)
        self.width: int = network.config.hidden_sizes[-1]

    @classmethod
    def load(cls, name: str) -> Self:
        folder = checkpoint_folder(name)
        options = {}
        if shape := TIMM_SHAPES.get(str(read_json(folder / "config.json", _REMEDY).get("architecture"))):
            options = {"config": transformers.ResNetConfig(**shape), "key_mapping": from_timm_names()}
        with loading(name, "a ResNet", _REMEDY):
            network = whole_model(transformers.ResNetModel, folder, **options)
        return cls(network.to(best_device()))

    @torch.no_grad()
    def features(self, pictures: Sequence[Image.Image]) -> Tensor:
        """Return (pictures, width, rows, columns), for pictures of one size."""
        grids: Tensor = self.network(pixels_of(pictures).to(self.network.device)).last_hidden_state
        return grids.cpu()
