"""What a unit of the network responds to: the regions that excite it most."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor

from talewright.papers.rcnn.model import GRID, Rcnn
from talewright.papers.rcnn.regions import warped
from talewright.papers.rcnn.settings import Layer
from talewright.vision.boxes import Boxes, nms
from talewright.vision.pictures import Picture, box_scale

_UNITS, _REGIONS = 10, 12
_SAME_PLACE = 0.1


class Unit(NamedTuple):
    number: int
    """A channel of the layer that the SVMs read."""
    label: str
    regions: list[Image.Image]


def top_regions(model: Rcnn, pictures: Sequence[Picture]) -> list[Unit]:
    """Rank every region by each unit alone, with suppression."""
    layer, network = model.layer, model.network
    units = _units(model, layer)
    best: dict[int, list[tuple[float, Picture, Boxes]]] = {number: [] for number in units}
    for picture in pictures:
        regions = model.regions(picture)
        features = torch.from_numpy(model.features(picture, regions)).double()
        values = _by_channel(network.layer(features, "lower" if layer == "lower" else "upper")).numpy()
        for number, own in best.items():
            kept = nms(regions, values[:, number], _SAME_PLACE, _REGIONS)
            own += [(values[at, number], picture, regions[at, None]) for at in kept]
            own[:] = sorted(own, key=lambda each: -each[0])[:_REGIONS]

    def shown(picture: Picture, box: Boxes) -> Image.Image:
        view = network.view(picture)
        return warped(view, box * box_scale(picture, view), network.side, network.context)[0]

    return [Unit(at, label, [shown(*each[1:]) for each in best[at]]) for at, label in units.items()]


def _units(model: Rcnn, layer: Layer) -> dict[int, str]:
    """Return the unit that was asked for, or else for each class the free one with most weight."""
    scorer = model.svms[layer] if model.config.has_svms else model.network.softmax
    weights = scorer.get_parameter("weight").detach()[: len(model.labels)]
    weights = weights if layer == "mean" else _by_channel(weights)
    if (asked := model.choices.unit) is not None:
        return {asked: model.labels[int(weights[:, asked].argmax())]}
    units: dict[int, str] = {}
    for label, row in zip(model.labels[: min(_UNITS, weights.shape[1])], weights, strict=False):
        units[next(at for at in row.argsort(descending=True).tolist() if at not in units)] = label
    return units


def _by_channel(grids: Tensor) -> Tensor:
    return torch.unflatten(grids, 1, (-1, GRID**2)).mean(2)
