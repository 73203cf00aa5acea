"""What a unit of the network responds to: the regions that excite it most."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from PIL import Image

from talewright.corpora.pictures import Picture
from talewright.metrics.boxes import Boxes, suppressed
from talewright.see.detection.views import stretch
from talewright.see.rcnn.model import Rcnn
from talewright.see.rcnn.regions import warped

_UNITS, _REGIONS = 10, 12
_SAME_PLACE = 0.1


class Unit(NamedTuple):
    number: int
    """A channel of the trunk's last stage."""
    label: str
    regions: list[Image.Image]


def top_regions(model: Rcnn, pictures: Sequence[Picture]) -> list[Unit]:
    """Rank every region by each unit alone, with suppression."""
    units, network = _units(model), model.network
    best: dict[int, list[tuple[float, Picture, Boxes]]] = {number: [] for number in units}
    for picture in pictures:
        regions = model.regions(picture)
        values = network.layer(torch.from_numpy(model.features(picture, regions)).double(), "mean").numpy()
        for number, own in best.items():
            kept = suppressed(regions, values[:, number], _SAME_PLACE, _REGIONS)
            own += [(values[at, number], picture, regions[at, None]) for at in kept]
            own[:] = sorted(own, key=lambda each: -each[0])[:_REGIONS]

    def shown(picture: Picture, box: Boxes) -> Image.Image:
        view = network.view(picture)
        return warped(view, box * stretch(picture, view), network.side, network.context)[0]

    return [Unit(at, label, [shown(*each[1:]) for each in best[at]]) for at, label in units.items()]


def _units(model: Rcnn) -> dict[int, str]:
    """Return the units that were asked for, or else for each class the one with most weight."""
    layer = next((each for each in model.description.layers if each != "lower"), None)
    scorer = model.svms[layer] if layer and model.description.has_svms else model.network.softmax
    weights = scorer.get_parameter("weight").detach()[: len(model.labels)]
    weights = weights.view(len(weights), model.network.trunk.widths[-1], -1).sum(2)
    if model.choices.unit is not None:
        return {model.choices.unit: model.labels[int(weights[:, model.choices.unit].argmax())]}
    return {int(row.argmax()): label for label, row in zip(model.labels[:_UNITS], weights, strict=False)}
