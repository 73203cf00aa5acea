"""Which marks on an evenly lit page belong to the drawing."""

import cv2
import numpy as np

from talewright.vision.cutout.paper import Paper
from talewright.vision.cutout.pixels import (
    Pixels,
    above,
    darkness,
    filled,
    length,
    outlines,
    resized,
    scaled,
    square,
)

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


def find_ink(page: Pixels, paper: Paper) -> Pixels:
    """Return a mask of the marks that stand out from the grain of the paper."""
    dark = cv2.GaussianBlur(darkness(page), (3, 3), 0.7)
    excess = cv2.subtract(dark, _faintest_ink(dark, paper))
    # A blurred edge ends where it has faded by half, and JPEG rings faintly for some way around a bold one.
    edge = cv2.convertScaleAbs(cv2.dilate(dark, square(5)), alpha=0.4)
    ringing = cv2.convertScaleAbs(cv2.dilate(dark, square(21)), alpha=0.11)
    marks = above(excess, 0) & cv2.compare(dark, cv2.max(edge, ringing), cv2.CMP_GT) & paper.sheet
    count, labels = cv2.connectedComponents(marks)
    kept = np.zeros(count, np.uint8)
    kept[labels[above(excess, _SURE) & marks > 0]] = 255
    return np.asarray(kept.take(labels))


def _faintest_ink(dark: Pixels, paper: Paper) -> Pixels:
    """Return the darkness that grain cannot reach. Evening out the light raises the grain in the shade."""
    light = resized(paper.light, paper.bare.shape).min(axis=2).clip(20) / np.float32(255)
    samples = cv2.resize(dark, paper.bare.shape[::-1], interpolation=cv2.INTER_NEAREST) * light
    low, high = np.quantile(samples[paper.bare > 0], [0.4, 0.7])
    faintest = low / light + np.maximum(5 * min(high - low, 5) / light, _FAINTEST)
    return resized(cv2.convertScaleAbs(faintest), dark.shape)


def choose_drawing(ink: Pixels, sheet: Pixels) -> Pixels | None:
    """Keep the main figure and its separate parts; drop specks and clutter. None if nothing is left."""
    blobs = cv2.dilate(above(scaled(ink, 1 / _SHRINK), 20), square(3))
    inland = _distance_from(np.pad(~resized(sheet, blobs.shape), 1, constant_values=255))[1:-1, 1:-1]
    largest = sorted(outlines(blobs), key=_bulk, reverse=True)[:200]
    # What hugs the sheet's edge is table, binding or fingers, unless it is a drawing that fills the sheet.
    parts = [
        part for part in largest if np.mean(_along(part, inland) < 8) < 0.6 or _bulk(part) > 0.3 * blobs.size
    ]
    main = next((part for part in parts if not _is_sliver(part)), None)
    if main is None or length(main) < _SMALLEST_FIGURE:
        return None
    others = [part for part in parts if part is not main and _along(part, inland).min() >= 4]
    around_main = filled([cv2.convexHull(main)], blobs.shape)
    large = _LARGE * _bulk(main)
    belongs = [
        (_bulk(part) > large and not _is_sliver(part)) or _along(part, around_main).all() for part in others
    ]
    # The smaller a part, the closer it must lie. Blobs are a little larger than their ink.
    reaches = [min(_NEAR * length(main), 2.5 * (length(part) - 4)) for part in others]
    while True:
        chosen = filled(
            [main, *(part for part, keep in zip(others, belongs, strict=True) if keep)], blobs.shape
        )
        distance = _distance_from(chosen)
        within_reach = [
            keep or _along(part, distance).min() < reach
            for part, keep, reach in zip(others, belongs, reaches, strict=True)
        ]
        if within_reach == belongs:
            return np.asarray(ink & above(resized(chosen, ink.shape), 0))
        belongs = within_reach


def _is_sliver(part: Pixels) -> bool:
    """Recognise one thin straight line, which is more likely a fold or a rule than a drawing."""
    return min(cv2.minAreaRect(part)[1]) < 4.5


def _distance_from(mask: Pixels) -> Pixels:
    return cv2.distanceTransform(~mask, cv2.DIST_L2, 3)


def _along(contour: Pixels, values: Pixels) -> Pixels:
    return np.asarray(values[contour[:, 0, 1], contour[:, 0, 0]])


def _bulk(part: Pixels) -> float:
    """Return an area that is fair both to a solid shape and to an open outline."""
    return float(np.sqrt(cv2.contourArea(part) * cv2.contourArea(cv2.convexHull(part))))
