"""A frozen pretrained ResNet that turns images into feature maps."""

from collections.abc import Sequence
from typing import Any, Self

import torch
import transformers
from PIL import Image
from torch import Tensor

from talewright.files.reading import read_json
from talewright.runtime.hardware import best_device
from talewright.runtime.model_files import checkpoint_folder
from talewright.runtime.pixels import to_pixel_values
from talewright.runtime.pretrained import (
    TIMM_RESNET_CONFIGS,
    load_strict,
    report_load_errors,
    timm_key_mapping,
)

_REMEDY = "Choose one such as timm/resnet18.a1_in1k, with safetensors weights."


class ResNetBackbone:
    def __init__(self, network: Any) -> None:
        self.network = network.eval().requires_grad_(False)
        self.width: int = network.config.hidden_sizes[-1]

    @classmethod
    def load(cls, name: str) -> Self:
        folder = checkpoint_folder(name)
        options = {}
        architecture = str(read_json(folder / "config.json", _REMEDY).get("architecture"))
        if sizes := TIMM_RESNET_CONFIGS.get(architecture):
            options = {"config": transformers.ResNetConfig(**sizes), "key_mapping": timm_key_mapping()}
        with report_load_errors(name, "a ResNet", _REMEDY):
            network = load_strict(transformers.ResNetModel, folder, **options)
        return cls(network.to(best_device()))

    @torch.no_grad()
    def features(self, images: Sequence[Image.Image]) -> Tensor:
        """Return (batch, channels, rows, columns), for images of one size."""
        feature_maps: Tensor = self.network(to_pixel_values(images).to(self.network.device)).last_hidden_state
        return feature_maps.cpu()
