"""Pictures at the size that a detector works at, and the way back to the file's own pixels."""

import math
import random

import numpy as np
from PIL import Image, ImageEnhance

from talewright.vision.boxes import Boxes, Detection, Floats, areas, clipped
from talewright.vision.pictures import Picture

MOST_FOUND = 100

_LONGEST = 4
"""Times a view's size. A strip of a picture would otherwise be scaled to any length."""


def size_of(picture: Picture) -> float:
    """Return the side of a square of the same area, so that a size costs the same whatever the shape."""
    return math.sqrt(math.prod(picture.size))


def view_of(picture: Picture, size: float) -> Image.Image:
    return resized(picture.opened(math.ceil(max(picture.size) * size / size_of(picture))), size)


def resized(image: Image.Image, size: float) -> Image.Image:
    factor = min(size / math.sqrt(image.width * image.height), _LONGEST * size / max(image.size))
    width, height = (max(round(side * factor), 1) for side in image.size)
    return image.resize((width, height), Image.Resampling.BILINEAR)


def stretch(picture: Picture, view: Image.Image) -> Floats:
    """Return what to multiply the file's boxes by, for those of the view."""
    return np.tile(np.divide(view.size, picture.size), 2)


def relit(image: Image.Image, chance: random.Random) -> Image.Image:
    for change in (ImageEnhance.Brightness, ImageEnhance.Contrast):
        image = change(image).enhance(chance.uniform(0.8, 1.2))
    return image


def detections(picture: Picture, label: str, boxes: Boxes, scores: Floats) -> list[Detection]:
    """Cut boxes in the file's pixels to the picture."""
    boxes = clipped(boxes, picture.size)
    kept = areas(boxes) > 0
    rows = zip(boxes[kept].tolist(), scores[kept].tolist(), strict=True)
    return [Detection(label, tuple(box), score) for box, score in rows]


def best_first(found: list[Detection]) -> list[Detection]:
    return sorted(found, key=lambda each: -each.score)[:MOST_FOUND]
