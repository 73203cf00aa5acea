"""Region proposals by selective search (Uijlings et al. 2013), and their warping to the CNN's input."""

import math
from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
from PIL import Image, ImageOps

from talewright.papers.rcnn.config import ProposalConfig
from talewright.research.datasets.boxes import AnnotatedImage
from talewright.runtime.memo import ArrayCache
from talewright.runtime.pixels import MEAN_COLOUR
from talewright.vision import boxes as box_ops
from talewright.vision.boxes import Boxes, Floats
from talewright.vision.pictures import Picture, box_scale, load_scaled, mean_side

# The fast mode of Uijlings et al. segments at k = 50 and 100. OpenCV's default, 150, misses small objects.
_BASE_K = _K_STEP = 50
_DUPLICATE_IOU = 0.8
_PRIOR_SHAPES = 96


def propose_regions(picture: Picture, config: ProposalConfig, cache: ArrayCache | None = None) -> Boxes:
    """Return proposals in the file's pixels: those nearest to the shape prior, or without one any."""
    search = partial(selective_search, picture, config.image_size)
    if cache is None:
        boxes = search()
    else:
        boxes = cache.get(f"search {picture.digest} {config.image_size} {cv2.__version__}", search)
    if not config.shape_prior:
        return boxes[np.random.default_rng(0).permutation(len(boxes))[: config.max_regions]]
    distances = np.abs(_log_shapes(boxes, picture)[:, None] - config.shape_prior).max(2).min(1)
    return boxes[box_ops.nms(boxes, -distances, _DUPLICATE_IOU, config.max_regions)]


def selective_search(picture: Picture, image_size: int) -> Boxes:
    image = load_scaled(picture, min(image_size, mean_side(picture)))
    search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
    search.setBaseImage(cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR))
    search.switchToSelectiveSearchFast(_BASE_K, _K_STEP)
    # OpenCV finds the same regions each time, but in a random order that cannot be seeded.
    xywh = np.unique(np.reshape(search.process(), (-1, 4)), axis=0)
    return np.asarray(np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]]) / box_scale(picture, image))


def _log_shapes(boxes: Boxes, picture: Picture) -> Floats:
    """Return (boxes, 2): the log of width and height, relative to the picture's size."""
    return np.log(box_ops.box_sizes(boxes) / mean_side(picture))


def fit_shape_prior(examples: Sequence[AnnotatedImage]) -> tuple[tuple[float, float], ...]:
    """Sample the training objects' shapes, equally from each class so that a rare one gets proposals too."""
    by_label: dict[str, list[tuple[float, float]]] = {}
    for example in examples:
        shapes = _log_shapes(box_ops.stack_boxes(example.objects), example.picture).round(3).tolist()
        for obj, (width, height) in zip(example.objects, shapes, strict=True):
            if not obj.is_difficult:
                by_label.setdefault(obj.label, []).append((width, height))
    per_class = math.ceil(_PRIOR_SHAPES / len(by_label))
    return tuple(
        shape for group in by_label.values() for shape in group[:: math.ceil(len(group) / per_class)]
    )


def warp_regions(image: Image.Image, boxes: Boxes, side: int, context: float) -> list[Image.Image]:
    """Resize each box, with its context, to a square. Context outside the image is the mean colour."""
    dilated = box_ops.boxes_from_centres(
        box_ops.box_centres(boxes), box_ops.box_sizes(boxes) / (1 - 2 * context)
    )
    margin = math.ceil(max(-dilated.min(initial=0), (dilated - image.size * 2).max(initial=0))) + 1
    padded = ImageOps.expand(image, margin, MEAN_COLOUR)
    corners = (dilated + margin).tolist()
    return [padded.resize((side, side), Image.Resampling.BILINEAR, tuple(box)) for box in corners]
