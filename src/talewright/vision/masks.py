"""Masks from OpenCV contours (Suzuki and Abe 1985) and COCO polygons."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Number
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from talewright.errors import StoryError
from talewright.files import limits

Points = NDArray[np.float64]

_MAX_COORDINATE = 1_000_000
_REMEDY = (
    "Give a list of contours, each shaped (n, 1, 2) or (n, 2), or of COCO polygons [x1, y1, x2, y2, ...]."
)


def mask_from_contours(contours: Any, shape: Sequence[int], filled: bool = True) -> NDArray[np.uint8]:
    """Draw contours as a mask: a (height, width) uint8 array, 255 on the shape and 0 elsewhere.

    Whole-number points name pixels, as in OpenCV, so the output of `cv2.findContours` gives back exactly
    the mask that it came from. COCO polygons and fractional points are positions between pixels, as in
    COCO, where the first pixel spans 0 to 1.

    Args:
        contours: one contour or several, as lists or as arrays of any numeric or object dtype. A contour
            is (x, y) points shaped (n, 1, 2) or (n, 2), or a flat COCO polygon. A contour that lies wholly
            inside another is a hole in it; COCO polygons are parts of one object and never make holes.
        shape: (height, width), or an image's (height, width, channels).
        filled: False draws outlines, one pixel wide.
    """
    mask = np.zeros(_check_shape(shape), np.uint8)
    parts = [part for part in _split_contours(_to_lists(contours)) if part.size]
    flat = all(part.ndim == 1 for part in parts)
    if not flat and any(part.ndim == 1 for part in parts):
        raise StoryError(f"Flat polygons and lists of points are mixed in these contours. {_REMEDY}")
    between_pixels = flat or any((part % 1).any() for part in parts)
    outlines = list({part.tobytes(): _to_points(part) for part in parts}.values())

    # How many contours surround each pixel. Larger ones go first, so that a hole finds its parent there.
    depth = np.zeros(mask.shape, np.int32)
    for points in sorted(outlines, key=_area, reverse=True):
        left, top = np.clip(np.floor(points.min(axis=0)), 0, mask.shape[::-1]).astype(int)
        right, bottom = np.clip(np.ceil(points.max(axis=0)) + 1, 0, mask.shape[::-1]).astype(int)
        window = np.s_[top:bottom, left:right]
        if not mask[window].size:
            continue
        draw = _draw_between_pixels if between_pixels else _draw_on_pixels
        region, edge = draw(points - (left, top), mask[window].shape)
        if not filled:
            mask[window][edge] = 255
        elif region.any():
            level = 1 if flat else depth[window][region].min() + 1
            if level % 2 == 0 and not between_pixels:
                region &= ~edge  # OpenCV traces a hole along the shape's own pixels.
            depth[window][region & (depth[window] < level)] = level
    mask[depth & 1 == 1] = 255
    return mask


def _draw_on_pixels(points: Points, size: tuple[int, ...]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    contour = [points.astype(np.int32)]
    region = cv2.drawContours(np.zeros(size, np.uint8), contour, 0, 1, cv2.FILLED)
    edge = cv2.drawContours(np.zeros(size, np.uint8), contour, 0, 1, 1)
    return region > 0, edge > 0


def _draw_between_pixels(
    points: Points, size: tuple[int, ...]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Take the pixels whose centres are inside. OpenCV's fill would add every pixel that an edge touches."""
    height, width = size
    start, end = points, np.roll(points, -1, axis=0)
    first_row, last_row = np.sort(np.ceil([start[:, 1] - 0.5, end[:, 1] - 0.5]).clip(0, height), axis=0)
    counts = (last_row - first_row).astype(int)
    side = np.repeat(np.arange(len(points)), counts)
    rows = (first_row - counts.cumsum() + counts).astype(int)[side] + np.arange(len(side))
    (x, y), (run, rise) = start[side].T, (end - start)[side].T
    columns = np.floor(x + (rows + 0.5 - y) * run / rise + 0.5).clip(0, width).astype(int)
    crossings = np.zeros((height, width + 1), np.uint8)
    np.bitwise_xor.at(crossings, (rows, columns), 1)
    region = np.bitwise_xor.accumulate(crossings, axis=1)[:, :width]
    inner = cv2.erode(region, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), borderValue=0)
    return region > 0, region > inner


def _area(points: Points) -> float:
    return cv2.contourArea(points.astype(np.float32))


def _check_shape(shape: Any) -> tuple[int, int]:
    sides = _to_lists(shape)
    if not (
        isinstance(sides, list)
        and len(sides) in (2, 3)
        and all(isinstance(side, Integral) and int(side) > 0 for side in sides)
    ):
        raise StoryError(
            "A mask's shape must be positive whole numbers. Give (height, width), or image.shape."
        )
    if sides[0] * sides[1] > limits.PHOTO_PIXELS:
        raise StoryError(
            f"A mask of {sides[1]} x {sides[0]} is over the limit of {limits.PHOTO_PIXELS // 1_000_000} "
            "megapixels. Scale the contours down."
        )
    return sides[0], sides[1]


def _to_lists(value: Any) -> Any:
    """Turn arrays and tuples into lists. Object arrays, which OpenCV refuses, may hold further arrays."""
    if hasattr(value, "tolist"):
        nested = getattr(value, "dtype", None) == np.object_
        value = value.tolist()
        if not nested:
            return value
    if isinstance(value, Mapping):
        raise StoryError(f"A dictionary, such as a COCO run-length mask, has no contours. {_REMEDY}")
    if hasattr(value, "__iter__") and not isinstance(value, str | bytes):
        return [_to_lists(item) for item in value]
    return value


def _split_contours(contours: Any) -> list[Points]:
    """Return a list of contours, given one contour or several."""
    if not isinstance(contours, list):
        raise StoryError(f"A value of type {type(contours).__name__} is not a contour. {_REMEDY}")
    if all(isinstance(item, Number) for item in contours) or all(map(_is_point, contours)):
        return [_to_array(contours)]
    return [_to_array(contour) for contour in contours]


def _is_point(item: Any) -> bool:
    if isinstance(item, list) and len(item) == 1:
        item = item[0]
    return isinstance(item, list) and len(item) == 2 and isinstance(item[0], Number)


def _to_array(contour: Any) -> Points:
    try:
        given = np.array(contour)
        if given.dtype.kind not in "iufO" or given.ndim == 0:
            raise TypeError
        numbers = given.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise StoryError(f"A contour holds something other than (x, y) numbers. {_REMEDY}") from error
    if not (np.abs(numbers) <= _MAX_COORDINATE).all():
        raise StoryError(
            f"A contour has a coordinate that is missing, infinite or beyond {_MAX_COORDINATE:,}. "
            "Remove that point, and give positions in pixels."
        )
    return numbers


def _to_points(part: Points) -> Points:
    if part.shape[1:] not in ((), (2,), (1, 2)) or part.size % 2:
        raise StoryError(f"A contour shaped {part.shape} does not divide into (x, y) points. {_REMEDY}")
    return part.reshape(-1, 2)
