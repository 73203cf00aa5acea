"""Regions that may hold a thing: proposed by selective search, and warped for the network."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageOps
from pydantic import BaseModel, PositiveInt

from talewright.research.datasets.boxes import AnnotatedImage
from talewright.runtime.memo import ArrayCache
from talewright.runtime.pixels import MEAN_COLOUR
from talewright.vision.boxes import (
    Boxes,
    Floats,
    box_centres,
    box_sizes,
    boxes_from_centres,
    nms,
    stack_boxes,
)
from talewright.vision.pictures import Picture, box_scale, load_scaled, mean_side

# The fast mode of Uijlings et al. segments at 50 and 100. OpenCV's own default, 150, misses small things.
_FIRST_THRESHOLD = _THRESHOLD_STEP = 50
_NEAR_COPY = 0.8
_SHAPES = 96


class Search(BaseModel, frozen=True, extra="forbid"):
    regions: PositiveInt
    size: PositiveInt
    shapes: tuple[tuple[float, float], ...] = ()
    """Those of typical things, as from `_shapes`."""

    def propose(self, picture: Picture, cache: ArrayCache | None = None) -> Boxes:
        """Return regions in the file's pixels, the likeliest first."""

        def search() -> Boxes:
            return selective_search(picture, self.size)

        boxes = (
            cache.get(f"search {picture.name} {self.size} {cv2.__version__}", search) if cache else search()
        )
        if not self.shapes:
            return boxes[np.random.default_rng(0).permutation(len(boxes))[: self.regions]]
        oddness = np.abs(_shapes(boxes, picture)[:, None] - self.shapes).max(2).min(1)
        return boxes[nms(boxes, -oddness, _NEAR_COPY, self.regions)]


def selective_search(picture: Picture, size: int) -> Boxes:
    view = load_scaled(picture, min(size, mean_side(picture)))
    search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
    search.setBaseImage(cv2.cvtColor(np.asarray(view), cv2.COLOR_RGB2BGR))
    search.switchToSelectiveSearchFast(_FIRST_THRESHOLD, _THRESHOLD_STEP)
    # OpenCV finds the same regions each time, but orders them by a chance that cannot be seeded.
    found = np.unique(np.reshape(search.process(), (-1, 4)), axis=0)
    return np.asarray(np.hstack([found[:, :2], found[:, :2] + found[:, 2:]]) / box_scale(picture, view))


def _shapes(boxes: Boxes, picture: Picture) -> Floats:
    """Return the logarithms of width and height, as shares of the picture's size."""
    return np.log(box_sizes(boxes) / mean_side(picture))


def typical_shapes(examples: Sequence[AnnotatedImage]) -> tuple[tuple[float, float], ...]:
    """Take as many from each class, so that a rare one gets its regions too."""
    by_label: dict[str, list[tuple[float, float]]] = {}
    for each in examples:
        shapes = _shapes(stack_boxes(each.objects), each.picture).round(3).tolist()
        for thing, (width, height) in zip(each.objects, shapes, strict=True):
            if not thing.is_difficult:
                by_label.setdefault(thing.label, []).append((width, height))
    share = math.ceil(_SHAPES / len(by_label))
    return tuple(shape for own in by_label.values() for shape in own[:: math.ceil(len(own) / share)])


def warped(view: Image.Image, boxes: Boxes, side: int, context: float) -> list[Image.Image]:
    """Stretch each box of the view to a square, with its context. Past the edge, that is the mean colour."""
    wider = boxes_from_centres(box_centres(boxes), box_sizes(boxes) / (1 - 2 * context))
    margin = math.ceil(max(-wider.min(initial=0), (wider - view.size * 2).max(initial=0))) + 1
    framed = ImageOps.expand(view, margin, MEAN_COLOUR)
    return [
        framed.resize((side, side), Image.Resampling.BILINEAR, tuple(box))
        for box in (wider + margin).tolist()
    ]
