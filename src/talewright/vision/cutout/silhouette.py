"""From the marks of a drawing to the shape that scissors would cut."""

import cv2
import numpy as np

from talewright.vision.cutout.holes import find_holes
from talewright.vision.cutout.ops import (
    Array,
    contours_with_holes,
    coverage,
    disc_kernel,
    extent,
    fill_contours,
    morph_close,
    outer_contours,
    rescale,
    resize,
    square_kernel,
    subtract,
    threshold,
)

# All as shares of the figure's longer side.
_GRAIN = 0.012
"""Gaps between crayon strokes."""
_GAP = 0.035
"""Breaks in any outline."""
_WIDE_GAP = 0.12
"""Breaks in an outline with something drawn inside it."""
_SPECK = 0.015
MARGIN = _WIDE_GAP / 2 + 0.02
"""The blank border that the marks need around them."""
_ROUGH_SIZE = 160


def find_silhouette(ink: Array, page: Array, size: int) -> Array:
    """Return the figure's mask: its marks and what they enclose, less its holes."""
    grain = disc_kernel(max(_GRAIN * size / 2, 1))
    marks = morph_close(ink, grain)
    shrink = min(_ROUGH_SIZE / size, 1)
    rough = threshold(rescale(marks, shrink), 10)
    enclosed = _enclosed(rough, size * shrink)
    if cv2.countNonZero(subtract(enclosed, rough)):
        shape = morph_close(marks | threshold(resize(enclosed, ink.shape), 127), grain)
    else:
        shape = marks
    parts = [part for part in outer_contours(shape) if extent(part) > _SPECK * size]
    shape = fill_contours(parts, ink.shape)
    return shape & ~find_holes(shape, marks, page, size, _GAP * size) if parts else shape


def _enclosed(marks: Array, size: float) -> Array:
    """Return the paper that would be fenced in if the outline's breaks were mended."""
    fenced, rooms = _fenced(marks, _GAP * size / 2)
    enclosed = fenced & cv2.dilate(rooms, disc_kernel(_GAP * size / 2 + 2))
    body = fill_contours(outer_contours(marks | enclosed), marks.shape)
    loose = _fenced(marks, _WIDE_GAP * size / 2)[0] & ~body
    for contour, islands in contours_with_holes(loose):
        if len(islands) >= 2:
            room = fill_contours([contour], marks.shape)
            around = cv2.dilate(room, square_kernel(3)) & ~room
            if coverage(body, around) > 0.8:
                enclosed |= cv2.min(cv2.dilate(room, square_kernel(3)), cv2.max(body, room))
    return np.asarray(cv2.erode(enclosed | body, square_kernel(3)) & enclosed)


def _fenced(marks: Array, radius: float) -> tuple[Array, Array]:
    """Return all that a disc cannot reach from outside, and where inside it such a disc has room."""
    swollen = cv2.dilate(marks, disc_kernel(radius))
    solid = fill_contours(outer_contours(swollen), marks.shape)
    return cv2.erode(solid, disc_kernel(radius)), subtract(solid, swollen)
