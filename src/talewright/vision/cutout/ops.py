"""OpenCV helpers for images and masks. A mask is uint8: 255 on, 0 off."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

WORKING_SIZE = 1000
"""A photo is processed at this many pixels along its longer side, so a pixel is about 0.3 mm of A4."""
_MIN_WORKING_SIZE = 600


def resize(image: Array, size: Sequence[int]) -> Array:
    """Resize to (height, width), averaging rather than skipping when it shrinks."""
    height, width = size[:2]
    # Exact halving is several times faster than OpenCV's general averaging.
    while image.shape[0] >= 2 * height and image.shape[1] >= 2 * width:
        half = image.shape[1] // 2, image.shape[0] // 2
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    return image if image.shape[:2] == (height, width) else cv2.resize(image, (width, height))


def rescale(image: Array, factor: float) -> Array:
    return resize(image, [max(round(side * factor), 1) for side in image.shape[:2]])


def to_working_size(photo: Array) -> Array:
    """Resize a photo to about the working size, without the moiré that would make ruling uneven."""
    while max(photo.shape) >= 1.7 * WORKING_SIZE:
        photo = rescale(photo[: photo.shape[0] // 2 * 2, : photo.shape[1] // 2 * 2], 0.5)
    size = max(photo.shape)
    if _MIN_WORKING_SIZE <= size <= 1.2 * WORKING_SIZE:
        return photo
    factor, method = (
        (WORKING_SIZE / size, cv2.INTER_AREA)
        if size > WORKING_SIZE
        else (_MIN_WORKING_SIZE / size, cv2.INTER_LINEAR)
    )
    return cv2.resize(photo, None, fx=factor, fy=factor, interpolation=method)


def threshold(values: Array, level: float) -> Array:
    return cv2.threshold(values, level, 255, cv2.THRESH_BINARY)[1]


def disc_kernel(radius: float) -> Array:
    y, x = np.ogrid[-int(radius) : int(radius) + 1, -int(radius) : int(radius) + 1]
    return (np.hypot(x, y) <= radius + 0.3).astype(np.uint8)


def square_kernel(side: int) -> Array:
    return np.ones((side, side), np.uint8)


def morph_close(image: Array, kernel: Array) -> Array:
    return cv2.morphologyEx(image, cv2.MORPH_CLOSE, kernel)


def morph_open(image: Array, kernel: Array) -> Array:
    return cv2.morphologyEx(image, cv2.MORPH_OPEN, kernel)


def outer_contours(mask: Array) -> Sequence[Array]:
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def contours_with_holes(mask: Array) -> list[tuple[Array, list[Array]]]:
    """Return each region's outline with the outlines of its holes."""
    contours, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    parents = hierarchy[0, :, 3].tolist() if contours else []
    holes: dict[int, list[Array]] = {index: [] for index, parent in enumerate(parents) if parent < 0}
    for contour, parent in zip(contours, parents, strict=True):
        if parent >= 0:
            holes[parent].append(contour)
    return [(contours[index], inner) for index, inner in holes.items()]


def extent(shape: Array) -> int:
    """Return the longer side of the box around a contour or a mask."""
    return max(cv2.boundingRect(shape)[2:])


def fill_contours(contours: Sequence[Array], size: Sequence[int]) -> Array:
    return cv2.drawContours(np.zeros(size[:2], np.uint8), contours, -1, 255, cv2.FILLED)


def convex_hull(mask: Array) -> Array:
    """Return the convex polygon around a mask that is not empty."""
    return cv2.convexHull(np.concatenate(outer_contours(mask)))


def coverage(mask: Array, within: Array) -> float:
    """Return how much of `within` the mask covers."""
    return cv2.countNonZero(cv2.bitwise_and(mask, within)) / max(cv2.countNonZero(within), 1)


def darkness(image: Array) -> Array:
    """Return how far each pixel is from white in its darkest channel, so that yellow counts as ink."""
    red, green, blue = cv2.split(image)
    return cv2.bitwise_not(cv2.min(cv2.min(red, green), blue))


def max_channel(image: Array) -> Array:
    red, green, blue = cv2.split(image)
    return cv2.max(cv2.max(red, green), blue)


def multiply(image: Array, weight: Array) -> Array:
    """Scale all three channels by a weight from 0 to 255."""
    return cv2.multiply(image, cv2.merge([weight] * 3), scale=1 / 255)


def divide(image: Array, light: Array) -> Array:
    return cv2.divide(image, light, scale=255)
