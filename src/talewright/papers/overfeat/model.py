"""A trained OverFeat: classification, localisation and detection, by the votes of its windows."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from PIL import Image, ImageOps
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from talewright.errors import StoryError
from talewright.papers.overfeat.merging import merged
from talewright.papers.overfeat.network import Network, Shape
from talewright.papers.overfeat.settings import OverfeatChoices
from talewright.research.detection.views import to_detections, top_detections
from talewright.runtime.pixels import to_pixel_values
from talewright.runtime.progress import track
from talewright.vision.boxes import (
    Boxes,
    Detection,
    Floats,
    box_areas,
    box_centres,
    boxes_from_centres,
    clip_boxes,
    flip_boxes,
)
from talewright.vision.pictures import Picture, box_scale, load_scaled, resize_to_area

FILL = 0.75
"""A thing belongs to the scale at which its size is this share of a window's side."""

_CLASSES_A_SCALE = 5
_LEAST_CONFIDENCE = 0.02
_MOST_TO_MERGE = 500


class Config(BaseModel, frozen=True, extra="forbid"):
    job: Literal["classify", "localise", "detect"]
    shape: Shape
    labels: tuple[str, ...] = Field(min_length=1)
    scales: tuple[PositiveFloat, ...] = Field(min_length=1)
    """The sizes that a picture is scaled to, in windows."""
    per_class: bool = False
    networks: PositiveInt = 1
    even_odds: PositiveFloat = 1


class _Votes(NamedTuple):
    chances: Floats
    """(windows, classes)"""
    boxes: Floats
    """(windows, regressors, 4), in the file's pixels."""


def core(windows: Boxes) -> Boxes:
    """Return the square that a thing would fill."""
    return boxes_from_centres(box_centres(windows), FILL * (windows[:, 2:] - windows[:, :2]))


def margin_of(network: Network) -> int:
    """Return enough empty cells for a window's middle to come within a cell of the edge."""
    return network.span // 2 - 1


class Overfeat(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, self.labels = config, config.labels
        # Detection's last class is the background.
        classes = len(self.labels) + (config.job == "detect")
        regressors = 0 if config.job == "classify" else len(self.labels) if config.per_class else 1
        self.members = [Network(config.shape, classes, regressors) for _ in range(config.networks)]
        self.networks = nn.ModuleList(self.members)
        self.choices = OverfeatChoices()

    def choose(self, choices: OverfeatChoices) -> None:
        for name, most in (("scales", len(self.config.scales)), ("networks", len(self.members))):
            if (getattr(choices, name) or 0) > most:
                raise StoryError(f"This model's {name} are {most}. Give no more, or train one with more.")
        self.choices = choices

    def _looks(self, picture: Picture) -> Iterator[tuple[Network, Image.Image, bool]]:
        """Yield each network with each view, and whether that is mirrored."""
        scales, choices, window = self.config.scales, self.choices, self.members[0].window
        count = choices.scales or len(scales)
        flips = self.config.job == "classify" if choices.flips is None else choices.flips
        largest = load_scaled(picture, max(scales) * window)
        for at in range(count):
            view = resize_to_area(largest, scales[int((at + 0.5) * len(scales) / count)] * window)
            for network in self.members[: choices.networks]:
                yield network, view, False
                if flips:
                    yield network, ImageOps.mirror(view), True

    @torch.no_grad()
    def chances(self, pictures: Sequence[Picture]) -> Tensor:
        """Return (pictures, labels): each class's best window, averaged over scales, flips and networks."""
        rows = []
        for picture in track("Labelling", pictures):
            maps = (
                network.classifier(network.maps(to_pixel_values([view])), fine=self.choices.fine_stride)
                for network, view, _ in self._looks(picture)
            )
            rows.append(torch.cat([each.softmax(1).amax((2, 3)) for each in maps]).mean(0).cpu())
        return nn.functional.normalize(torch.stack(rows)[:, : len(self.labels)], p=1)

    def find(self, picture: Picture) -> list[Detection]:
        looks = [self._votes(picture, *look) for look in self._looks(picture)]
        chances, boxes = (np.concatenate(part) for part in zip(*looks, strict=True))
        found = []
        for number, label in enumerate(self.labels):
            own = clip_boxes(boxes[:, number if self.config.per_class else 0], picture.size)
            confidences = chances[:, number] * ((own[:, 2] > own[:, 0]) & (box_areas(own) > 0))
            best = np.argsort(-confidences, kind="stable")[:_MOST_TO_MERGE]
            best = best[confidences[best] >= _LEAST_CONFIDENCE]
            joined, totals = merged(own[best], confidences[best], self.choices.merging)
            found += to_detections(picture, label, joined, totals / (totals + self.config.even_odds))
        return top_detections(found)

    @torch.no_grad()
    def _votes(self, picture: Picture, network: Network, view: Image.Image, is_mirrored: bool) -> _Votes:
        assert network.regressor
        margin, fine = margin_of(network), self.choices.fine_stride
        maps = network.maps(to_pixel_values([view]), margin)
        logits = network.classifier(maps, fine=fine)
        chances = by_window(logits).cpu().double().softmax(1)[:, : len(self.labels)].numpy()
        chances[:, np.argsort(-chances.max(0))[_CLASSES_A_SCALE:]] = 0
        moves = torch.unflatten(by_window(network.regressor(maps, fine=fine)), 1, (-1, 4)).cpu().numpy()
        squares = core(network.windows(logits, margin, fine=fine))[:, None]
        boxes = (squares + moves * network.window * self.choices.regression).reshape(-1, 4)
        boxes = (flip_boxes(boxes, view.width) if is_mirrored else boxes) / box_scale(picture, view)
        return _Votes(chances, boxes.reshape(moves.shape))


def by_window(outputs: Tensor) -> Tensor:
    """Return (windows, outputs) for one picture's, in the order of `Network.windows`."""
    return outputs[0].flatten(1).T
