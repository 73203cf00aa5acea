"""Which patches of bare paper inside a figure are holes, and which are parts left uncoloured.

A patch with something drawn in it, such as a face, is never a hole. An empty patch is one if colouring
surrounds it, or if it is the middle of a round drawing. Otherwise it is an uncoloured hand or shirt.
"""

import cv2
import numpy as np

from talewright.see.cutout.pixels import (
    Pixels,
    above,
    darkness,
    disc,
    filled,
    length,
    opened,
    outlines,
    regions,
    resized,
    scaled,
    share,
    square,
)

_SMALLEST = 0.006
"""Of the figure's area. Smaller patches are teeth, highlights and gaps in the colouring."""
_BAND = 0.024
"""Of the figure's size. Anything thinner is a line, not colouring. A black line may be twice as thick."""
_DUST = 0.012
"""Of the figure's size. Anything smaller does not count as drawn in a patch."""
_BLACK = 110
_ROUGH_SIZE = 250


def find_holes(shape: Pixels, marks: Pixels, page: Pixels, size: int, gap: float) -> Pixels:
    """Return a mask of what should be see-through. Outlines may have breaks of up to `gap` pixels."""
    bare = shape & ~marks
    dust = _DUST * size + 4
    smallest = _SMALLEST * cv2.countNonZero(shape)
    empty = [
        patch
        for patch, islands in regions(bare)
        if cv2.contourArea(patch) > smallest and all(length(island) <= dust for island in islands)
    ]
    holes = filled(_amid_colouring(empty, marks, page, size), shape.shape)
    middle = _middle_of_ring(shape, bare, gap, dust)
    return holes if middle is None else holes | middle


def _amid_colouring(patches: list[Pixels], marks: Pixels, page: Pixels, size: int) -> list[Pixels]:
    if not patches:
        return []
    shrink = min(_ROUGH_SIZE / size, 1)
    solid = above(scaled(marks, shrink), 200)
    black = solid & ~above(darkness(~scaled(page, shrink)), _BLACK)
    radius = max(_BAND * size, 6) * shrink / 2
    colouring = opened(solid & ~black, disc(radius - 0.5)) | opened(solid, disc(2 * radius))
    beside_colouring = cv2.dilate(colouring, disc(2 * radius))

    def is_hole(patch: Pixels) -> bool:
        border = cv2.drawContours(np.zeros_like(solid), [patch], 0, 255, 1)
        return share(beside_colouring, border) > 0.55 and not _is_eye(patch, black)

    return [patch for patch in patches if is_hole((patch * shrink).astype(np.int32))]


def _is_eye(patch: Pixels, black: Pixels) -> bool:
    """Recognise a white with a pupil at its edge: a black bite out of a round patch."""
    whole = cv2.convexHull(patch)
    area = cv2.contourArea(whole)
    bite = cv2.erode(filled([whole], black.shape), square(3)) & ~filled([patch], black.shape)
    roundness = 4 * np.pi * area / max(cv2.arcLength(whole, True), 1) ** 2
    return roundness > 0.8 and cv2.countNonZero(bite) > 0.05 * area and share(black, bite) > 0.5


def _middle_of_ring(shape: Pixels, bare: Pixels, gap: float, dust: float) -> Pixels | None:
    """Find the hole of a ring or doughnut that is drawn in outline only."""
    body = max(outlines(shape), key=cv2.contourArea)
    area = cv2.contourArea(body)
    if area <= 0.93 * cv2.contourArea(cv2.convexHull(body)):
        return None
    # Dust is wiped away, and the patches are shrunk until they no longer leak into one another.
    swept = bare | filled(
        [speck for _, specks in regions(bare) for speck in specks if length(speck) <= dust], bare.shape
    )
    shrink = min(12 / gap, 1)
    for core, islands in regions(cv2.erode(above(scaled(swept, shrink), 230), disc(gap * shrink / 2))):
        whole = cv2.contourArea(cv2.convexHull(core))
        if islands or cv2.contourArea(core) <= 0.9 * whole:
            continue
        patch = cv2.dilate(filled([core], scaled(bare, shrink).shape), disc(gap * shrink / 2 + 1))
        patch = opened(above(resized(patch, bare.shape), 127) & swept, square(5))
        if (
            cv2.countNonZero(patch) > 0.06 * area
            and np.linalg.norm(_centre(patch) - _centre(body)) < 0.1 * area**0.5
        ):
            return patch
    return None


def _centre(shape: Pixels) -> Pixels:
    moments = cv2.moments(shape)
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]
