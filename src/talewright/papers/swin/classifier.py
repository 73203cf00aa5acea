"""Swin with names for its classes: pretrained, or tuned on the user's own."""

import random
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import torch
from PIL import Image, ImageOps
from pydantic import BaseModel, Field, NonNegativeInt
from torch import Tensor, nn

from talewright.papers.swin.hub import read_pretrained
from talewright.papers.swin.network import Swin
from talewright.papers.swin.quick import QuickSwin
from talewright.papers.swin.settings import SwinShape
from talewright.research.training.objective import Objective
from talewright.runtime.hardware import best_device
from talewright.runtime.pixels import resize_square, to_pixel_values
from talewright.runtime.progress import batches, track
from talewright.vision.pictures import LabelledImage, Picture

_PIXELS_AT_ONCE = 8 * 224**2
_LABELLED_AT_ONCE = 16
_SMALLEST_CROP = 0.6


class Config(BaseModel, frozen=True, extra="forbid"):
    start: str | None
    """The pretrained model whose weights it has, but for those that were trained."""
    stages: NonNegativeInt = 0
    shape: SwinShape
    labels: tuple[str, ...] = Field(min_length=2)
    smoothing: float = 0


class Classifier(Objective[LabelledImage]):
    def __init__(self, config: Config, network: Swin) -> None:
        super().__init__()
        self.config, self.network, self.labels = config, network, config.labels
        self._numbers = {label: number for number, label in enumerate(self.labels)}

    @classmethod
    def pretrained(cls, name: str) -> Self:
        found = read_pretrained(name, needs_classes=True)
        config = Config(start=name, shape=found.shape, labels=found.labels)
        return cls(config, found.network()).to(best_device()).eval()

    @classmethod
    def to_train(cls, config: Config) -> Self:
        """What the start has no weights for, such as the new classes, is trained whatever stage it is in."""
        network = Swin(config.shape, len(config.labels))
        for weight in network.head.parameters():
            weight.detach().zero_()
        if config.start is not None:
            given = read_pretrained(config.start).weights
            for stage in list(network.stages)[: max(len(network.stages) - config.stages, 0)]:
                stage.requires_grad_(False)
            for name, weight in network.named_parameters():
                is_given = name in given and given[name].shape == weight.shape
                if is_given and not name.startswith("head"):
                    weight.detach().copy_(given[name])
                else:
                    weight.requires_grad_(True)
                    if name.endswith("places"):  # So that it starts as the model that it was.
                        weight.detach().zero_()
        return cls(config, network)

    def chances(self, pictures: Sequence[Picture]) -> Tensor:
        """Return (pictures, labels)."""
        side, rows = self.config.shape.side, []
        for batch in track("Labelling", batches(pictures, _LABELLED_AT_ONCE)):
            rows.append(
                self._quick(to_pixel_values([resize_square(each.load(2 * side), side) for each in batch]))
            )
        return torch.cat(rows).softmax(1)

    @cached_property
    def _quick(self) -> QuickSwin:
        return QuickSwin(self.network)

    def forward(self, examples: Sequence[LabelledImage]) -> Tensor:
        side, device = self.config.shape.side, self.network.norm.weight.device
        pictures = [each.picture.load(2 * side) for each in examples]
        if self.training:
            chance = random.Random(int(torch.randint(2**62, ())))
            pictures = [_varied(each, chance) for each in pictures]
        logits = self.network(to_pixel_values([resize_square(each, side) for each in pictures]).to(device))
        wanted = torch.tensor([self._numbers[each.label] for each in examples], device=device)
        return nn.functional.cross_entropy(
            logits, wanted, reduction="sum", label_smoothing=self.config.smoothing
        )

    def micro_batches(self, examples: Sequence[LabelledImage]) -> Iterable[Sequence[LabelledImage]]:
        room = _PIXELS_AT_ONCE * (1 if self.network.norm.weight.is_cpu else 8)
        return batches(examples, max(room // self.config.shape.side**2, 1))


def _varied(picture: Image.Image, chance: random.Random) -> Image.Image:
    width, height = (max(round(side * chance.uniform(_SMALLEST_CROP, 1)), 1) for side in picture.size)
    left, top = chance.randint(0, picture.width - width), chance.randint(0, picture.height - height)
    part = picture.crop((left, top, left + width, top + height))
    return ImageOps.mirror(part) if chance.random() < 0.5 else part
