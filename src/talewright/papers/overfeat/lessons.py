"""What a network learns: a picture's class, each window's class, and each window's box."""

import math
import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn.functional import cross_entropy

from talewright.papers.overfeat.model import FILL, Config, by_window, core, margin_of
from talewright.papers.overfeat.network import Network
from talewright.research.datasets.boxes import AnnotatedImage
from talewright.research.detection.course import Draw, to_learn
from talewright.research.detection.views import colour_jitter
from talewright.research.training.objective import Objective
from talewright.runtime.pixels import to_pixel_values
from talewright.runtime.progress import batches
from talewright.vision.boxes import (
    Boxes,
    Floats,
    Indices,
    best_iou,
    box_areas,
    box_centres,
    boxes_from_centres,
    flip_boxes,
    intersection_areas,
    stack_boxes,
)
from talewright.vision.pictures import LabelledImage, box_scale, load_scaled, mean_side, resize_to_area

_POSITIVE, _NEGATIVE = 0.5, 0.35
_INSIDE_TO_REGRESS = 0.5
_AIMED_SHARE = 0.75
_SCALE_JITTER = 0.3
_PATCH = 256
_HARD_A_POSITIVE, _FEWEST_HARD = 2, 4
_SMOOTHING = 0.05


class PictureLesson(Objective[Draw[LabelledImage]]):
    """Classification: a window from anywhere in the picture, at one of the smaller scales."""

    def __init__(self, network: Network, config: Config) -> None:
        super().__init__()
        self.network, self._description = network, config

    def forward(self, examples: Sequence[Draw[LabelledImage]]) -> Tensor:
        crops = [self._crop(each.example, each.chance(self.training)) for each in examples]
        logits = self.network.classifier(self.network.maps(torch.cat(crops))).flatten(1)
        wanted = [self._description.labels.index(each.example.label) for each in examples]
        classes = torch.tensor(wanted, device=logits.device)
        return cross_entropy(logits, classes, reduction="sum", label_smoothing=_SMOOTHING)

    def _crop(self, example: LabelledImage, chance: random.Random) -> Tensor:
        window, scales = self.network.window, self._description.scales
        size = window * chance.uniform(scales[0], scales[len(scales) // 2])
        view = colour_jitter(resize_to_area(example.picture.load(round(2 * size)), size), chance)
        pixels = to_pixel_values([ImageOps.mirror(view) if chance.random() < 0.5 else view])
        left, top = (chance.randint(0, max(side - window, 0)) for side in view.size)
        crop = pixels[..., top : top + window, left : left + window]
        return torch.nn.functional.pad(crop, (0, window - crop.shape[3], 0, window - crop.shape[2]))

    def micro_batches(
        self, examples: Sequence[Draw[LabelledImage]]
    ) -> Iterable[Sequence[Draw[LabelledImage]]]:
        return batches(examples, 16)


class Matches(NamedTuple):
    """For each window, the thing that is nearest to being its own."""

    overlaps: Floats
    boxes: Boxes
    classes: Indices
    """-1 for a thing that is hard, and where there is none."""


def matches(windows: Boxes, boxes: Boxes, classes: Sequence[int]) -> Matches:
    """A window is square and a bottle is not, so a thing is matched as the square of the same area."""
    squares = boxes_from_centres(box_centres(boxes), np.sqrt(box_areas(boxes))[:, None])
    overlaps, nearest = best_iou(core(windows), squares)
    return Matches(overlaps, np.vstack([boxes, windows[:1]])[nearest], np.array([*classes, -1])[nearest])


class _WindowLesson(Objective[Draw[AnnotatedImage]]):
    """Learns from all the windows of a patch at once, as they will be run."""

    def __init__(self, config: Config, window: int) -> None:
        super().__init__()
        self._description, self._window = config, window

    def micro_batches(
        self, examples: Sequence[Draw[AnnotatedImage]]
    ) -> Iterable[Sequence[Draw[AnnotatedImage]]]:
        return [[each] for each in examples]

    def _patch(self, draw: Draw[AnnotatedImage], aimed_share: float) -> tuple[Tensor, Boxes, list[int]]:
        """Return pixels, with the boxes and classes of the picture's things."""
        boxed, chance, labels = draw.example, draw.chance(self.training), self._description.labels
        boxes = stack_boxes(boxed.objects)
        classes = [labels.index(each.label) if to_learn([each], labels) else -1 for each in boxed.objects]
        low, high = min(self._description.scales), max(self._description.scales)
        scale, middle = low * (high / low) ** chance.random(), None
        if (present := sorted({*classes} - {-1})) and chance.random() < aimed_share:
            wanted = chance.choice(present)
            aim = boxes[[chance.choice([at for at, each in enumerate(classes) if each == wanted])]]
            scale = min(max(FILL * mean_side(boxed.picture) / math.sqrt(box_areas(aim)[0]), low), high)
            middle = box_centres(aim)[0] / boxed.picture.size
        scale *= math.exp(chance.uniform(-_SCALE_JITTER, _SCALE_JITTER))
        view = load_scaled(boxed.picture, scale * self._window)
        patch, corner = _cropped(view, middle, max(_PATCH, 2 * self._window), chance)
        boxes = boxes * box_scale(boxed.picture, view) - corner * 2
        if chance.random() < 0.5:
            patch, boxes = ImageOps.mirror(patch), flip_boxes(boxes, patch.width)
        return to_pixel_values([colour_jitter(patch, chance)]), boxes, classes


def _cropped(
    view: Image.Image, middle: Floats | None, most: int, chance: random.Random
) -> tuple[Image.Image, tuple[int, int]]:
    """Return a part round `middle`, which is in shares of the view, and that part's corner."""
    corner = []
    for axis, side in enumerate(view.size):
        place = chance.random() if middle is None else middle[axis]
        start = place * side - most * chance.uniform(0.25, 0.75)
        # A little is always cut, so that things do not keep their place among the cells.
        corner.append(int(max(min(start, side - most), chance.uniform(0, 0.06 * min(side, most)))))
    left, top = corner
    return view.crop((left, top, min(left + most, view.width), min(top + most, view.height))), (left, top)


class ClassLesson(_WindowLesson):
    """For detection, the negatives are all windows far from a thing, and again the worst of them."""

    def __init__(self, network: Network, config: Config) -> None:
        super().__init__(config, network.window)
        self.network = network

    def forward(self, examples: Sequence[Draw[AnnotatedImage]]) -> Tensor:
        (draw,), network, detects = examples, self.network, self._description.job == "detect"
        pixels, boxes, classes = self._patch(draw, _AIMED_SHARE if detects else 1)
        outputs = network.classifier(network.maps(pixels, margin_of(network)))
        windows, logits = network.windows(outputs, margin_of(network)), by_window(outputs)
        matched = matches(windows, boxes, classes)
        positive = (matched.overlaps >= _POSITIVE) & (matched.classes >= 0)
        wanted = torch.tensor(matched.classes[positive], device=logits.device)
        loss = cross_entropy(
            logits[torch.from_numpy(positive)], wanted, reduction="sum", label_smoothing=_SMOOTHING
        )
        loss = loss / max(len(wanted), 1)
        crowds = boxes[[each.is_crowd for each in draw.example.objects]]
        in_crowd = (intersection_areas(core(windows), crowds) > box_areas(core(windows))[:, None] / 2).any(1)
        if detects and (negative := (matched.overlaps < _NEGATIVE) & ~in_crowd).any():
            losses = -logits[torch.from_numpy(negative)].log_softmax(1)[:, -1]
            worst = losses.topk(min(max(_HARD_A_POSITIVE * len(wanted), _FEWEST_HARD), len(losses)))
            loss = loss + losses.mean() + worst.values.mean()
        return loss


class BoxLesson(_WindowLesson):
    """The trunk is frozen by now. Only the regressor is a part of this module, so only that is trained."""

    def __init__(self, network: Network, config: Config) -> None:
        super().__init__(config, network.window)
        assert network.regressor
        self.regressor, self._margin = network.regressor, margin_of(network)
        self._maps, self._windows = torch.no_grad()(network.maps), network.windows

    def forward(self, examples: Sequence[Draw[AnnotatedImage]]) -> Tensor:
        pixels, boxes, classes = self._patch(examples[0], 1)
        outputs = self.regressor(self._maps(pixels, self._margin))
        windows = self._windows(outputs, self._margin)
        matched = matches(windows, boxes, classes)
        common = np.hstack(
            [np.maximum(windows, matched.boxes)[:, :2], np.minimum(windows, matched.boxes)[:, 2:]]
        )
        is_inside = box_areas(common) >= _INSIDE_TO_REGRESS * box_areas(matched.boxes)
        used = (matched.overlaps >= _NEGATIVE) & (matched.classes >= 0) & is_inside
        own = matched.classes[used] * self._description.per_class
        moves = torch.unflatten(by_window(outputs), 1, (-1, 4))[np.flatnonzero(used).tolist(), own.tolist()]
        wanted = moves.new_tensor((matched.boxes - core(windows))[used] / self._window)
        return (moves - wanted).square().sum() / max(len(wanted), 1)
