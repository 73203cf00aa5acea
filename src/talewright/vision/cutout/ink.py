"""Finds the marks on an evenly lit page, and chooses those that belong to the drawing."""

import cv2
import numpy as np

from talewright.vision.cutout import ops
from talewright.vision.cutout.ops import Array
from talewright.vision.cutout.paper import Paper

_MIN_DARKNESS = 9
"""Of 255. Nothing paler is ink, even on a clean scan."""
_STRONG_EXCESS = 11
"""As in hysteresis thresholding, a stroke counts only if somewhere it is this much above the threshold."""
_DOWNSCALE = 4
_MIN_FIGURE_SIDE = 10
"""In downscaled pixels: a twenty-fifth of the photo."""
_MAX_PART_DISTANCE = 0.1
"""A separate part is kept if it lies within this share of the figure's size from it."""
_MIN_PART_AREA = 0.05
"""It is also kept if it has this share of the figure's area."""


def find_ink(page: Array, paper: Paper) -> Array:
    """Return a mask of the marks that stand out from the grain of the paper."""
    dark = cv2.GaussianBlur(ops.darkness(page), (3, 3), 0.7)
    excess = cv2.subtract(dark, _ink_threshold(dark, paper))
    # A blurred edge ends where it has faded by half, and JPEG rings faintly for some way around a bold one.
    edge = cv2.convertScaleAbs(cv2.dilate(dark, ops.square_kernel(5)), alpha=0.4)
    ringing = cv2.convertScaleAbs(cv2.dilate(dark, ops.square_kernel(21)), alpha=0.11)
    marks = ops.threshold(excess, 0) & cv2.compare(dark, cv2.max(edge, ringing), cv2.CMP_GT) & paper.sheet
    count, labels = cv2.connectedComponents(marks)
    kept = np.zeros(count, np.uint8)
    kept[labels[ops.threshold(excess, _STRONG_EXCESS) & marks > 0]] = 255
    return np.asarray(kept.take(labels))


def _ink_threshold(dark: Array, paper: Paper) -> Array:
    """Return each pixel's threshold, above the paper's noise, which evening the light raises in shade."""
    light = ops.resize(paper.light, paper.bare.shape).min(axis=2).clip(20) / np.float32(255)
    samples = cv2.resize(dark, paper.bare.shape[::-1], interpolation=cv2.INTER_NEAREST) * light
    low, high = np.quantile(samples[paper.bare > 0], [0.4, 0.7])
    faintest = low / light + np.maximum(5 * min(high - low, 5) / light, _MIN_DARKNESS)
    return ops.resize(cv2.convertScaleAbs(faintest), dark.shape)


def choose_drawing(ink: Array, sheet: Array) -> Array | None:
    """Keep the main figure and its separate parts; drop specks and clutter. None if nothing is left."""
    blobs = cv2.dilate(ops.threshold(ops.rescale(ink, 1 / _DOWNSCALE), 20), ops.square_kernel(3))
    edge_distance = _distance_from(np.pad(~ops.resize(sheet, blobs.shape), 1, constant_values=255))[
        1:-1, 1:-1
    ]
    largest = sorted(ops.outer_contours(blobs), key=_effective_area, reverse=True)[:200]
    # A part along the sheet's edge is table, binding or fingers, unless it is a drawing that fills the sheet.
    parts = [
        part
        for part in largest
        if np.mean(_values_on(part, edge_distance) < 8) < 0.6 or _effective_area(part) > 0.3 * blobs.size
    ]
    main = next((part for part in parts if not _is_sliver(part)), None)
    if main is None or ops.extent(main) < _MIN_FIGURE_SIDE:
        return None
    others = [part for part in parts if part is not main and _values_on(part, edge_distance).min() >= 4]
    main_hull = ops.fill_contours([cv2.convexHull(main)], blobs.shape)
    large = _MIN_PART_AREA * _effective_area(main)
    belongs = [
        (_effective_area(part) > large and not _is_sliver(part)) or _values_on(part, main_hull).all()
        for part in others
    ]
    # The smaller a part, the closer it must lie. Blobs are a little larger than their ink.
    max_distances = [
        min(_MAX_PART_DISTANCE * ops.extent(main), 2.5 * (ops.extent(part) - 4)) for part in others
    ]
    while True:
        chosen = ops.fill_contours(
            [main, *(part for part, keep in zip(others, belongs, strict=True) if keep)], blobs.shape
        )
        distance = _distance_from(chosen)
        is_near = [
            keep or _values_on(part, distance).min() < max_distance
            for part, keep, max_distance in zip(others, belongs, max_distances, strict=True)
        ]
        if is_near == belongs:
            return np.asarray(ink & ops.threshold(ops.resize(chosen, ink.shape), 0))
        belongs = is_near


def _is_sliver(part: Array) -> bool:
    """Recognise one thin straight line, which is more likely a fold or a rule than a drawing."""
    return min(cv2.minAreaRect(part)[1]) < 4.5


def _distance_from(mask: Array) -> Array:
    return cv2.distanceTransform(~mask, cv2.DIST_L2, 3)


def _values_on(contour: Array, values: Array) -> Array:
    return np.asarray(values[contour[:, 0, 1], contour[:, 0, 0]])


def _effective_area(part: Array) -> float:
    """Return the geometric mean of the area and the hull's, which suits solid shapes and open outlines."""
    return float(np.sqrt(cv2.contourArea(part) * cv2.contourArea(cv2.convexHull(part))))
