"""Which patches of bare paper inside a figure are holes, and which are parts left uncoloured.

A patch with something drawn in it, such as a face, is never a hole. An empty patch is one if colouring
surrounds it, or if it is the middle of a round drawing. Otherwise it is an uncoloured hand or shirt.
"""

import cv2
import numpy as np

from talewright.vision.cutout.ops import (
    Array,
    contours_with_holes,
    coverage,
    disc_kernel,
    extent,
    fill_contours,
    max_channel,
    morph_open,
    outer_contours,
    rescale,
    resize,
    square_kernel,
    subtract,
    threshold,
)

_SMALLEST = 0.006
"""Of the figure's area. Smaller patches are teeth, highlights and gaps in the colouring."""
_BAND = 0.024
"""Of the figure's size. Anything thinner is a line, not colouring. A black line may be twice as thick."""
_DUST = 0.012
"""Of the figure's size. Anything smaller does not count as drawn in a patch."""
_BLACK = 110
_ROUGH_SIZE = 250


def find_holes(shape: Array, marks: Array, page: Array, size: int, gap: float) -> Array:
    """Return a mask of what should be see-through. Outlines may have breaks of up to `gap` pixels."""
    bare = shape & ~marks
    dust = _DUST * size + 4
    smallest = _SMALLEST * cv2.countNonZero(shape)
    empty = [
        patch
        for patch, islands in contours_with_holes(bare)
        if cv2.contourArea(patch) > smallest and all(extent(island) <= dust for island in islands)
    ]
    holes = fill_contours(_amid_colouring(empty, marks, page, size), shape.shape)
    middle = _middle_of_ring(shape, bare, gap, dust)
    return holes if middle is None else holes | middle


def _amid_colouring(patches: list[Array], marks: Array, page: Array, size: int) -> list[Array]:
    if not patches:
        return []
    shrink = min(_ROUGH_SIZE / size, 1)
    solid = threshold(rescale(marks, shrink), 200)
    black = solid & ~threshold(max_channel(rescale(page, shrink)), _BLACK)
    radius = max(_BAND * size, 6) * shrink / 2
    colouring = cv2.max(
        morph_open(subtract(solid, black), disc_kernel(radius - 0.5)),
        morph_open(solid, disc_kernel(2 * radius)),
    )
    beside_colouring = cv2.dilate(colouring, disc_kernel(2 * radius))

    def is_hole(patch: Array) -> bool:
        border = cv2.drawContours(np.zeros_like(solid), [patch], 0, 255, 1)
        return (
            coverage(beside_colouring, border) > 0.55
            and not _is_drawn_into(patch)
            and not _is_eye(patch, black)
        )

    return [patch for patch in patches if is_hole((patch * shrink).astype(np.int32))]


def _is_drawn_into(patch: Array) -> bool:
    """Recognise a face whose features touch its edge, as in a mane: they make that edge wind."""
    edge = cv2.approxPolyDP(patch, 1.2, True)
    return cv2.arcLength(edge, True) > 1.3 * cv2.arcLength(cv2.convexHull(edge), True)


def _is_eye(patch: Array, black: Array) -> bool:
    """Recognise a white whose pupil touches its edge: a round patch with a smaller black dot against it."""
    whole = cv2.convexHull(patch)
    area = cv2.contourArea(whole)
    if area < 0.45 * extent(whole) ** 2:
        return False
    white = cv2.dilate(fill_contours([whole], black.shape), square_kernel(3))
    dots = outer_contours(morph_open(black, disc_kernel(min(max(0.1 * extent(whole), 1), 8))))
    return any(
        0.45 * (extent(dot) - 1) ** 2 < cv2.contourArea(dot) < area
        and coverage(white, fill_contours([dot], black.shape)) > 0.3
        for dot in dots
    )


def _middle_of_ring(shape: Array, bare: Array, gap: float, dust: float) -> Array | None:
    """Find the hole of a ring or doughnut that is drawn in outline only."""
    body = max(outer_contours(shape), key=cv2.contourArea)
    area = cv2.contourArea(body)
    if area <= 0.93 * cv2.contourArea(cv2.convexHull(body)):
        return None
    # Dust is wiped away, and the patches are shrunk until they no longer leak into one another.
    swept = bare | fill_contours(
        [speck for _, specks in contours_with_holes(bare) for speck in specks if extent(speck) <= dust],
        bare.shape,
    )
    shrink = min(12 / gap, 1)
    for core, islands in contours_with_holes(
        cv2.erode(threshold(rescale(swept, shrink), 230), disc_kernel(gap * shrink / 2))
    ):
        whole = cv2.contourArea(cv2.convexHull(core))
        if islands or cv2.contourArea(core) <= 0.9 * whole:
            continue
        patch = cv2.dilate(
            fill_contours([core], rescale(bare, shrink).shape), disc_kernel(gap * shrink / 2 + 1)
        )
        patch = morph_open(threshold(resize(patch, bare.shape), 127) & swept, square_kernel(5))
        if (
            cv2.countNonZero(patch) > 0.06 * area
            and np.linalg.norm(_centre(patch) - _centre(body)) < 0.1 * area**0.5
        ):
            return patch
    return None


def _centre(shape: Array) -> Array:
    moments = cv2.moments(shape)
    return np.array([moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]])
