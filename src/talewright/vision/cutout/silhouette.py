"""From the marks of a drawing to the shape that scissors would cut."""

import cv2
import numpy as np

from talewright.vision.cutout.holes import find_holes
from talewright.vision.cutout.pixels import (
    Pixels,
    above,
    closed,
    disc,
    filled,
    length,
    outlines,
    regions,
    resized,
    scaled,
    share,
    square,
    without,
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


def find_silhouette(ink: Pixels, page: Pixels, size: int) -> Pixels:
    """Return the figure's mask: its marks and what they enclose, less its holes."""
    grain = disc(max(_GRAIN * size / 2, 1))
    marks = closed(ink, grain)
    shrink = min(_ROUGH_SIZE / size, 1)
    rough = above(scaled(marks, shrink), 10)
    enclosed = _enclosed(rough, size * shrink)
    if cv2.countNonZero(without(enclosed, rough)):
        shape = closed(marks | above(resized(enclosed, ink.shape), 127), grain)
    else:
        shape = marks
    parts = [part for part in outlines(shape) if length(part) > _SPECK * size]
    shape = filled(parts, ink.shape)
    return shape & ~find_holes(shape, marks, page, size, _GAP * size) if parts else shape


def _enclosed(marks: Pixels, size: float) -> Pixels:
    """Return the paper that would be fenced in if the outline's breaks were mended."""
    fenced, rooms = _fenced(marks, _GAP * size / 2)
    enclosed = fenced & cv2.dilate(rooms, disc(_GAP * size / 2 + 2))
    body = filled(outlines(marks | enclosed), marks.shape)
    loose = _fenced(marks, _WIDE_GAP * size / 2)[0] & ~body
    for contour, islands in regions(loose):
        if len(islands) >= 2:
            room = filled([contour], marks.shape)
            around = cv2.dilate(room, square(3)) & ~room
            if share(body, around) > 0.8:
                enclosed |= cv2.min(cv2.dilate(room, square(3)), cv2.max(body, room))
    return np.asarray(cv2.erode(enclosed | body, square(3)) & enclosed)


def _fenced(marks: Pixels, radius: float) -> tuple[Pixels, Pixels]:
    """Return all that a disc cannot reach from outside, and where inside it such a disc has room."""
    swollen = cv2.dilate(marks, disc(radius))
    solid = filled(outlines(swollen), marks.shape)
    return cv2.erode(solid, disc(radius)), without(solid, swollen)
