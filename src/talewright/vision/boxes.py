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
Numbers = NDArray[np.intp]


class Thing(NamedTuple):
    """What someone has marked in a picture."""

    label: str
    box: Box
    is_hard: bool = False
    """VOC's "difficult", or a crowd. To find it is neither right nor wrong."""
    is_crowd: bool = False
    is_truncated: bool = False


class Detection(NamedTuple):
    label: str
    box: Box
    score: float


def boxes_of(things: Iterable[Thing | Detection]) -> Boxes:
    return np.array([each.box for each in things], float).reshape(-1, 4)


def sides(boxes: Boxes) -> Floats:
    return boxes[:, 2:] - boxes[:, :2]


def centres(boxes: Boxes) -> Floats:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def areas(boxes: Boxes) -> Floats:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def around(middles: Floats, lengths: Floats | float) -> Boxes:
    """The inverse of `centres` and `sides`."""
    return np.hstack([middles - lengths / 2, middles + lengths / 2])


def clipped(boxes: Boxes, size: tuple[int, int]) -> Boxes:
    return boxes.clip(0, size * 2)


def mirrored(boxes: Boxes, width: float) -> Boxes:
    return np.asarray(boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0))


def shared_areas(these: Boxes, those: Boxes) -> Floats:
    """Return (these, those)."""
    width, height = (
        np.minimum(these[:, None, at + 2], those[:, at + 2]) - np.maximum(these[:, None, at], those[:, at])
        for at in (0, 1)
    )
    return np.asarray(np.maximum(width, 0) * np.maximum(height, 0))


def overlaps(these: Boxes, those: Boxes) -> Floats:
    """Return intersection over union, (these, those)."""
    shared = shared_areas(these, those)
    return np.asarray(shared / np.maximum(areas(these)[:, None] + areas(those) - shared, 1e-12))


def best_overlaps(these: Boxes, those: Boxes) -> tuple[Floats, Numbers]:
    """Return each of these boxes' greatest overlap, and which of those has it: 0 and 0 if there are none."""
    table = overlaps(these, those) if len(those) else np.zeros((len(these), 1))
    return table.max(1), table.argmax(1)


def suppressed(boxes: Boxes, scores: Floats, most_overlap: float, most: int) -> Numbers:
    """Non-maximum suppression: return the best boxes first, without any that overlaps a better one."""
    left, kept = np.argsort(-scores, kind="stable"), list[int]()
    while len(left) and len(kept) < most:
        kept.append(left[0])
        left = left[1:][overlaps(boxes[left[:1]], boxes[left[1:]])[0] <= most_overlap]
    return np.array(kept, np.intp)
