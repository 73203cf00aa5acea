"""Pictures at the size that a detector works at, and the way back to the file's own pixels."""

import random

from PIL import Image, ImageEnhance

from talewright.vision.boxes import Boxes, Detection, Floats, box_areas, clip_boxes
from talewright.vision.pictures import Picture

MAX_DETECTIONS = 100


def colour_jitter(image: Image.Image, chance: random.Random) -> Image.Image:
    for change in (ImageEnhance.Brightness, ImageEnhance.Contrast):
        image = change(image).enhance(chance.uniform(0.8, 1.2))
    return image


def to_detections(picture: Picture, label: str, boxes: Boxes, scores: Floats) -> list[Detection]:
    """Cut boxes in the file's pixels to the picture."""
    boxes = clip_boxes(boxes, picture.size)
    kept = box_areas(boxes) > 0
    rows = zip(boxes[kept].tolist(), scores[kept].tolist(), strict=True)
    return [Detection(label, tuple(box), score) for box, score in rows]


def top_detections(found: list[Detection]) -> list[Detection]:
    return sorted(found, key=lambda each: -each.score)[:MAX_DETECTIONS]
