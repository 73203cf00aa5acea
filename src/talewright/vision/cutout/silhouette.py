"""Joins the marks of a drawing into one mask, and decides which bare paper inside it is a hole."""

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
    morph_close,
    morph_open,
    outer_contours,
    rescale,
    resize,
    square_kernel,
    subtract,
    threshold,
)

# All as shares of the figure's longer side.
_CRAYON_GAP = 0.012
"""Gaps between crayon strokes."""
_OUTLINE_GAP = 0.035
"""Breaks in any outline."""
_WIDE_OUTLINE_GAP = 0.12
"""Breaks in an outline with something drawn inside it."""
_MIN_PART_SIZE = 0.015
MARGIN = _WIDE_OUTLINE_GAP / 2 + 0.02
"""The blank border that the marks need around them."""
_ENCLOSURE_SIZE = 160

_MIN_HOLE_AREA = 0.006
"""Of the figure's area. Smaller patches are teeth, highlights and gaps in the colouring."""
_MIN_COLOURING_WIDTH = 0.024
"""Of the figure's size. Anything thinner is a line, not colouring. A black line may be twice as thick."""
_MIN_DETAIL = 0.012
"""Of the figure's size. Anything smaller does not count as drawn in a patch."""
_BLACK_LEVEL = 110
_HOLE_SEARCH_SIZE = 250


def find_silhouette(ink: Array, page: Array, size: int) -> Array:
    """Return the figure's mask: its marks and what they enclose, less its holes."""
    kernel = disc_kernel(max(_CRAYON_GAP * size / 2, 1))
    marks = morph_close(ink, kernel)
    scale = min(_ENCLOSURE_SIZE / size, 1)
    small = threshold(rescale(marks, scale), 10)
    enclosed = _enclosed_paper(small, size * scale)
    if cv2.countNonZero(subtract(enclosed, small)):
        shape = morph_close(marks | threshold(resize(enclosed, ink.shape), 127), kernel)
    else:
        shape = marks
    parts = [part for part in outer_contours(shape) if extent(part) > _MIN_PART_SIZE * size]
    shape = fill_contours(parts, ink.shape)
    return shape & ~_find_holes(shape, marks, page, size, _OUTLINE_GAP * size) if parts else shape


def _enclosed_paper(marks: Array, size: float) -> Array:
    """Return the paper that the outline would enclose if its breaks were closed."""
    unreachable, cavities = _unreachable(marks, _OUTLINE_GAP * size / 2)
    enclosed = unreachable & cv2.dilate(cavities, disc_kernel(_OUTLINE_GAP * size / 2 + 2))
    body = fill_contours(outer_contours(marks | enclosed), marks.shape)
    loose = _unreachable(marks, _WIDE_OUTLINE_GAP * size / 2)[0] & ~body
    for contour, islands in contours_with_holes(loose):
        if len(islands) >= 2:
            cavity = fill_contours([contour], marks.shape)
            around = cv2.dilate(cavity, square_kernel(3)) & ~cavity
            if coverage(body, around) > 0.8:
                enclosed |= cv2.min(cv2.dilate(cavity, square_kernel(3)), cv2.max(body, cavity))
    return np.asarray(cv2.erode(enclosed | body, square_kernel(3)) & enclosed)


def _unreachable(marks: Array, radius: float) -> tuple[Array, Array]:
    """Return the region that a disc cannot reach from outside, and where inside it such a disc fits."""
    dilated = cv2.dilate(marks, disc_kernel(radius))
    solid = fill_contours(outer_contours(dilated), marks.shape)
    return cv2.erode(solid, disc_kernel(radius)), subtract(solid, dilated)


def _find_holes(shape: Array, marks: Array, page: Array, size: int, gap: float) -> Array:
    """Return a mask of the bare paper inside a figure that should be transparent.

    A patch with something drawn in it, such as a face, is never a hole. An empty patch is one if colouring
    surrounds it, or if it is the middle of a round drawing. Otherwise it is an uncoloured hand or shirt.
    Outlines may have breaks of up to `gap` pixels.
    """
    bare = shape & ~marks
    min_detail = _MIN_DETAIL * size + 4
    smallest = _MIN_HOLE_AREA * cv2.countNonZero(shape)
    empty = [
        patch
        for patch, islands in contours_with_holes(bare)
        if cv2.contourArea(patch) > smallest and all(extent(island) <= min_detail for island in islands)
    ]
    holes = fill_contours(_holes_in_colouring(empty, marks, page, size), shape.shape)
    middle = _ring_hole(shape, bare, gap, min_detail)
    return holes if middle is None else holes | middle


def _holes_in_colouring(patches: list[Array], marks: Array, page: Array, size: int) -> list[Array]:
    if not patches:
        return []
    scale = min(_HOLE_SEARCH_SIZE / size, 1)
    solid = threshold(rescale(marks, scale), 200)
    black = solid & ~threshold(max_channel(rescale(page, scale)), _BLACK_LEVEL)
    radius = max(_MIN_COLOURING_WIDTH * size, 6) * scale / 2
    colouring = cv2.max(
        morph_open(subtract(solid, black), disc_kernel(radius - 0.5)),
        morph_open(solid, disc_kernel(2 * radius)),
    )
    beside_colouring = cv2.dilate(colouring, disc_kernel(2 * radius))

    def is_hole(patch: Array) -> bool:
        border = cv2.drawContours(np.zeros_like(solid), [patch], 0, 255, 1)
        return (
            coverage(beside_colouring, border) > 0.55
            and not _has_winding_edge(patch)
            and not _is_eye(patch, black)
        )

    return [patch for patch in patches if is_hole((patch * scale).astype(np.int32))]


def _has_winding_edge(patch: Array) -> bool:
    """Recognise a face whose features touch its edge, as in a mane: they make that edge long and winding."""
    edge = cv2.approxPolyDP(patch, 1.2, True)
    return cv2.arcLength(edge, True) > 1.3 * cv2.arcLength(cv2.convexHull(edge), True)


def _is_eye(patch: Array, black: Array) -> bool:
    """Recognise a white whose pupil touches its edge: a round patch with a smaller black dot against it."""
    hull = cv2.convexHull(patch)
    area = cv2.contourArea(hull)
    if area < 0.45 * extent(hull) ** 2:
        return False
    white = cv2.dilate(fill_contours([hull], black.shape), square_kernel(3))
    dots = outer_contours(morph_open(black, disc_kernel(min(max(0.1 * extent(hull), 1), 8))))
    return any(
        0.45 * (extent(dot) - 1) ** 2 < cv2.contourArea(dot) < area
        and coverage(white, fill_contours([dot], black.shape)) > 0.3
        for dot in dots
    )


def _ring_hole(shape: Array, bare: Array, gap: float, min_detail: float) -> Array | None:
    """Find the hole of a ring or doughnut that is drawn in outline only."""
    body = max(outer_contours(shape), key=cv2.contourArea)
    area = cv2.contourArea(body)
    if area <= 0.93 * cv2.contourArea(cv2.convexHull(body)):
        return None
    # Specks are removed, and the patches are shrunk until they no longer leak into one another.
    despeckled = bare | fill_contours(
        [speck for _, specks in contours_with_holes(bare) for speck in specks if extent(speck) <= min_detail],
        bare.shape,
    )
    scale = min(12 / gap, 1)
    for core, islands in contours_with_holes(
        cv2.erode(threshold(rescale(despeckled, scale), 230), disc_kernel(gap * scale / 2))
    ):
        hull_area = cv2.contourArea(cv2.convexHull(core))
        if islands or cv2.contourArea(core) <= 0.9 * hull_area:
            continue
        patch = cv2.dilate(
            fill_contours([core], rescale(bare, scale).shape), disc_kernel(gap * scale / 2 + 1)
        )
        patch = morph_open(threshold(resize(patch, bare.shape), 127) & despeckled, square_kernel(5))
        if (
            cv2.countNonZero(patch) > 0.06 * area
            and np.linalg.norm(_centre(patch) - _centre(body)) < 0.1 * area**0.5
        ):
            return patch
    return None


def _centre(shape: Array) -> Array:
    moments = cv2.moments(shape)
    return np.array([moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]])
