"""A trained R-CNN: from a picture to regions, features, scores and boxes."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, Field, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.special import expit
from torch import Tensor, nn

from talewright.errors import StoryError
from talewright.papers.rcnn.regions import Search, warped
from talewright.papers.rcnn.settings import Layer, RcnnChoices
from talewright.papers.rcnn.shifts import shifted
from talewright.research.detection.trunk import Stages
from talewright.research.detection.views import MAX_DETECTIONS, to_detections, top_detections
from talewright.runtime.memo import ArrayCache
from talewright.runtime.pixels import to_pixel_values
from talewright.vision.boxes import Boxes, Detection, Floats, clip_boxes, nms
from talewright.vision.pictures import Picture, box_scale, load_scaled, mean_side

Features = NDArray[np.float16]
"""(regions, width): the lower stage's grid, and then the upper's."""

GRID = 2
CACHE = "regions"

_PIXELS_AT_ONCE = 48 * 96**2
_VIEW_IN_SIDES = 8
_ODDS_A_MARGIN = 3


class Config(BaseModel, frozen=True, extra="forbid"):
    trunk: str
    stages: NonNegativeInt
    labels: tuple[str, ...] = Field(min_length=1)
    search: Search
    side: PositiveInt
    context: float = Field(ge=0, lt=0.5)
    layers: tuple[Layer, ...] = Field(min_length=1)
    """Those that have SVMs. The first is the one that is used."""
    has_svms: bool = False
    """False while it is being fine-tuned."""
    even_odds: PositiveFloat = 1


class Describer(nn.Module):
    """The network, with the softmax layer that it is fine-tuned through. Its last class is the background."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.trunk = Stages(config.trunk, tuned=config.stages)
        self.side, self.context = config.side, config.context
        self.lower, self.upper = (GRID**2 * width for width in (2 * [*self.trunk.widths])[-2:])
        self.softmax = _blank(self.upper, len(config.labels) + 1)

    def view(self, picture: Picture) -> Image.Image:
        return load_scaled(picture, min(mean_side(picture), _VIEW_IN_SIDES * self.side))

    def forward(self, regions: Sequence[Image.Image]) -> Tensor:
        """Return the `Features` of warped regions."""
        maps = 2 * self.trunk.maps(to_pixel_values(regions).to(self.softmax.weight.device))
        return torch.cat([_quarters(each).flatten(1) for each in maps[-2:]], 1)

    def layer(self, features: Tensor, layer: Layer) -> Tensor:
        if layer == "mean":
            return torch.unflatten(features[:, self.lower :], 1, (-1, GRID**2)).mean(2)
        return features[:, : self.lower] if layer == "lower" else features[:, self.lower :]


class Rcnn(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, self.labels = config, config.labels
        self.network = Describer(config)
        blank, classes = torch.zeros(1, self.network.lower + self.network.upper), len(self.labels)
        self.svms = nn.ModuleDict(
            {name: _blank(self.network.layer(blank, name).shape[1], classes) for name in config.layers}
        )
        self.regression = _blank(blank.shape[1], 4 * classes)
        self.choices = RcnnChoices()
        self.cache: ArrayCache | None = None
        """For the pictures of a data set. Nothing is kept of the photos that `see` is shown."""

    def choose(self, choices: RcnnChoices) -> None:
        if choices.layer not in (None, *self.config.layers):
            raise StoryError(f"This model has no SVMs for {choices.layer}. Train with --set layer=all.")
        if not (choices.svms or self.config.stages):
            raise StoryError("This model was not fine-tuned, so only its SVMs can score. Leave svms out.")
        self.choices = choices
        units = (self.network.lower if self.layer == "lower" else self.network.upper) // GRID**2
        if (choices.unit or 0) >= units:
            raise StoryError(f"This model's units are numbered 0 to {units - 1}. Choose one of those.")

    @property
    def layer(self) -> Layer:
        """The one that gives the scores."""
        return (self.choices.layer or self.config.layers[0]) if self.config.has_svms else "upper"

    def regions(self, picture: Picture) -> Boxes:
        search = self.config.search
        search = search.model_copy(update={"regions": self.choices.regions or search.regions})
        return search.propose(picture, self.cache)

    def features(self, picture: Picture, regions: Boxes) -> Features:
        if self.cache is None:
            return self._features(picture, regions)
        key = f"{self._identity} {picture.name} {regions.tobytes().hex()}"
        return self.cache.get(key, lambda: self._features(picture, regions))

    @cached_property
    def _identity(self) -> str:
        """First asked for once fine-tuning is over."""
        digest = hashlib.sha256(f"{self.network.side} {self.network.context} {GRID}".encode())
        for weight in self.network.trunk.state_dict().values():
            digest.update(weight.cpu().numpy().tobytes())
        return digest.hexdigest()

    @torch.no_grad()
    def _features(self, picture: Picture, regions: Boxes) -> Features:
        network, view = self.network, self.network.view(picture)
        at_once = max(_PIXELS_AT_ONCE // network.side**2, 1)
        parts = np.split(regions * box_scale(picture, view), range(at_once, len(regions), at_once))
        rows = [network(warped(view, part, network.side, network.context)) for part in parts]
        features: Features = torch.cat(rows).half().cpu().numpy()
        return features

    def find(self, picture: Picture) -> list[Detection]:
        regions = self.regions(picture)
        scores, moves = self._judged(self.features(picture, regions))
        found = []
        for number, label in enumerate(self.labels):
            boxes = clip_boxes(shifted(regions, moves[:, number] * self.choices.regression), picture.size)
            kept = nms(boxes, scores[:, number], self.choices.suppression, MAX_DETECTIONS)
            found += to_detections(picture, label, boxes[kept], scores[kept, number])
        return top_detections(found)

    @torch.no_grad()
    def _judged(self, features: Features) -> tuple[Floats, Floats]:
        """Return scores, (regions, classes), and shifts, (regions, classes, 4)."""
        rows = torch.from_numpy(features).float().to(self.regression.weight.device)
        moves = self.regression(rows).unflatten(1, (-1, 4)).cpu().double().numpy()
        if not (self.choices.svms and self.config.has_svms):
            logits = self.network.softmax(self.network.layer(rows, "upper"))
            return logits.cpu().double().softmax(1)[:, :-1].numpy(), moves
        margins = self.svms[self.layer](self.network.layer(rows, self.layer)).cpu().double().numpy()
        return expit(_ODDS_A_MARGIN * margins - np.log(self.config.even_odds)), moves


def _quarters(maps: Tensor) -> Tensor:
    """Pool square maps to the grid. Not every device has adaptive pooling for an odd side."""
    side = maps.shape[-1]
    return nn.functional.avg_pool2d(maps, (side + 1) // GRID, max(side // GRID, 1)).expand(-1, -1, GRID, GRID)


def _blank(width: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(width, outputs)
    for weight in layer.parameters():
        weight.detach().zero_()
    return layer
