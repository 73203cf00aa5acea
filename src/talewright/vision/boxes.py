"""Boxes round things, and how they overlap."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""
Floats = NDArray[np.float64]
Boxes = Floats
"""(boxes, 4), each as a `Box`."""
Indices = NDArray[np.intp]


class Annotation(NamedTuple):
    """What someone has marked in a picture."""

    label: str
    box: Box
    is_difficult: bool = False
    """VOC's "difficult", or a crowd. To find it is neither right nor wrong."""
    is_crowd: bool = False
    is_truncated: bool = False


class Detection(NamedTuple):
    label: str
    box: Box
    score: float


def stack_boxes(things: Iterable[Annotation | Detection]) -> Boxes:
    return np.array([each.box for each in things], float).reshape(-1, 4)


def box_sizes(boxes: Boxes) -> Floats:
    return boxes[:, 2:] - boxes[:, :2]


def box_centres(boxes: Boxes) -> Floats:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def box_areas(boxes: Boxes) -> Floats:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def boxes_from_centres(middles: Floats, lengths: Floats | float) -> Boxes:
    """The inverse of `box_centres` and `box_sizes`."""
    return np.hstack([middles - lengths / 2, middles + lengths / 2])


def clip_boxes(boxes: Boxes, size: tuple[int, int]) -> Boxes:
    return boxes.clip(0, size * 2)


def flip_boxes(boxes: Boxes, width: float) -> Boxes:
    return np.asarray(boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0))


def intersection_areas(these: Boxes, those: Boxes) -> Floats:
    """Return (these, those)."""
    width, height = (
        np.minimum(these[:, None, at + 2], those[:, at + 2]) - np.maximum(these[:, None, at], those[:, at])
        for at in (0, 1)
    )
    return np.asarray(np.maximum(width, 0) * np.maximum(height, 0))


def box_iou(these: Boxes, those: Boxes) -> Floats:
    """Return intersection over union, (these, those)."""
    shared = intersection_areas(these, those)
    return np.asarray(shared / np.maximum(box_areas(these)[:, None] + box_areas(those) - shared, 1e-12))


def best_iou(these: Boxes, those: Boxes) -> tuple[Floats, Indices]:
    """Return each of these boxes' greatest overlap, and which of those has it: 0 and 0 if there are none."""
    table = box_iou(these, those) if len(those) else np.zeros((len(these), 1))
    return table.max(1), table.argmax(1)


def nms(boxes: Boxes, scores: Floats, most_overlap: float, most: int) -> Indices:
    """Non-maximum suppression: return the best boxes first, without any that overlaps a better one."""
    left, kept = np.argsort(-scores, kind="stable"), list[int]()
    while len(left) and len(kept) < most:
        kept.append(left[0])
        left = left[1:][box_iou(boxes[left[:1]], boxes[left[1:]])[0] <= most_overlap]
    return np.array(kept, np.intp)
