"""Which marks on an evenly lit page belong to the drawing."""

import cv2
import numpy as np

from talewright.vision.cutout.ops import (
    Array,
    darkness,
    extent,
    fill_contours,
    outer_contours,
    rescale,
    resize,
    square_kernel,
    threshold,
)
from talewright.vision.cutout.paper import Paper

_FAINTEST = 9
"""Of 255. Nothing paler is ink, even on a clean scan."""
_SURE = 11
"""A faint stroke counts only if it is this much darker than that somewhere."""
_SHRINK = 4
_SMALLEST_FIGURE = 10
"""In shrunk pixels: a twenty-fifth of the photo."""
_NEAR = 0.1
"""A separate part belongs if it lies within this share of the figure's size from it ..."""
_LARGE = 0.05
"""... or has this share of its area."""


def find_ink(page: Array, paper: Paper) -> Array:
    """Return a mask of the marks that stand out from the grain of the paper."""
    dark = cv2.GaussianBlur(darkness(page), (3, 3), 0.7)
    excess = cv2.subtract(dark, _faintest_ink(dark, paper))
    # A blurred edge ends where it has faded by half, and JPEG rings faintly for some way around a bold one.
    edge = cv2.convertScaleAbs(cv2.dilate(dark, square_kernel(5)), alpha=0.4)
    ringing = cv2.convertScaleAbs(cv2.dilate(dark, square_kernel(21)), alpha=0.11)
    marks = threshold(excess, 0) & cv2.compare(dark, cv2.max(edge, ringing), cv2.CMP_GT) & paper.sheet
    count, labels = cv2.connectedComponents(marks)
    kept = np.zeros(count, np.uint8)
    kept[labels[threshold(excess, _SURE) & marks > 0]] = 255
    return np.asarray(kept.take(labels))


def _faintest_ink(dark: Array, paper: Paper) -> Array:
    """Return the darkness that grain cannot reach. Evening out the light raises the grain in the shade."""
    light = resize(paper.light, paper.bare.shape).min(axis=2).clip(20) / np.float32(255)
    samples = cv2.resize(dark, paper.bare.shape[::-1], interpolation=cv2.INTER_NEAREST) * light
    low, high = np.quantile(samples[paper.bare > 0], [0.4, 0.7])
    faintest = low / light + np.maximum(5 * min(high - low, 5) / light, _FAINTEST)
    return resize(cv2.convertScaleAbs(faintest), dark.shape)


def choose_drawing(ink: Array, sheet: Array) -> Array | None:
    """Keep the main figure and its separate parts; drop specks and clutter. None if nothing is left."""
    blobs = cv2.dilate(threshold(rescale(ink, 1 / _SHRINK), 20), square_kernel(3))
    inland = _distance_from(np.pad(~resize(sheet, blobs.shape), 1, constant_values=255))[1:-1, 1:-1]
    largest = sorted(outer_contours(blobs), key=_bulk, reverse=True)[:200]
    # What hugs the sheet's edge is table, binding or fingers, unless it is a drawing that fills the sheet.
    parts = [
        part for part in largest if np.mean(_along(part, inland) < 8) < 0.6 or _bulk(part) > 0.3 * blobs.size
    ]
    main = next((part for part in parts if not _is_sliver(part)), None)
    if main is None or extent(main) < _SMALLEST_FIGURE:
        return None
    others = [part for part in parts if part is not main and _along(part, inland).min() >= 4]
    around_main = fill_contours([cv2.convexHull(main)], blobs.shape)
    large = _LARGE * _bulk(main)
    belongs = [
        (_bulk(part) > large and not _is_sliver(part)) or _along(part, around_main).all() for part in others
    ]
    # The smaller a part, the closer it must lie. Blobs are a little larger than their ink.
    reaches = [min(_NEAR * extent(main), 2.5 * (extent(part) - 4)) for part in others]
    while True:
        chosen = fill_contours(
            [main, *(part for part, keep in zip(others, belongs, strict=True) if keep)], blobs.shape
        )
        distance = _distance_from(chosen)
        within_reach = [
            keep or _along(part, distance).min() < reach
            for part, keep, reach in zip(others, belongs, reaches, strict=True)
        ]
        if within_reach == belongs:
            return np.asarray(ink & threshold(resize(chosen, ink.shape), 0))
        belongs = within_reach


def _is_sliver(part: Array) -> bool:
    """Recognise one thin straight line, which is more likely a fold or a rule than a drawing."""
    return min(cv2.minAreaRect(part)[1]) < 4.5


def _distance_from(mask: Array) -> Array:
    return cv2.distanceTransform(~mask, cv2.DIST_L2, 3)


def _along(contour: Array, values: Array) -> Array:
    return np.asarray(values[contour[:, 0, 1], contour[:, 0, 0]])


def _bulk(part: Array) -> float:
    """Return an area that is fair both to a solid shape and to an open outline."""
    return float(np.sqrt(cv2.contourArea(part) * cv2.contourArea(cv2.convexHull(part))))
