"""Which marks on an evenly lit page belong to the drawing."""

import cv2
import numpy as np

from talewright.see.cutout.pixels import Pixels, above, disc, filled, hull, outlines, resized, scaled, square

_FAINTEST = 9
_SURE = 20
"""A faint stroke counts only if it is this dark somewhere."""
_SMALLEST_FIGURE = 35
_NEAR = 0.1
"""A part belongs if it lies within this share of the figure's size from it ..."""
_LARGE = 0.05
"""... or has this share of its area."""


def find_ink(dark: Pixels, sheet: Pixels) -> Pixels:
    """Return a mask of all marks that stand out from the grain of the paper."""
    dark = cv2.GaussianBlur(dark, (3, 3), 0.7)
    # The palest tenths are surely paper, however much is drawn.
    low, high = np.quantile(dark[::7, ::7][sheet[::7, ::7] > 0], [0.03, 0.25])
    grain = min(high - low, 8)
    faintest = low + max(_FAINTEST, 5 * grain)
    # A blurred edge ends where it has faded to a third, not where it fades out.
    fade = cv2.convertScaleAbs(cv2.dilate(dark, square(5)), alpha=0.35)
    marks = above(dark, faintest) & cv2.compare(dark, fade, cv2.CMP_GT) & sheet
    sure = above(dark, faintest + _SURE - _FAINTEST) & marks
    return filled_where(marks, sure)


def filled_where(marks: Pixels, sure: Pixels) -> Pixels:
    count, labels = cv2.connectedComponents(marks)
    keep = np.zeros(count, np.uint8)
    keep[labels[sure > 0]] = 255
    return keep.take(labels)


def choose_drawing(ink: Pixels, sheet: Pixels) -> Pixels | None:
    """Keep the main figure and its separate parts; drop specks and clutter. None if nothing is left."""
    blobs = cv2.dilate(above(scaled(ink, 1 / 4), 20), square(3))
    inland = cv2.distanceTransform(np.pad(resized(sheet, blobs.shape), 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    rim = np.where(inland < 4, np.uint8(255), np.uint8(0))
    parts = [part for part in outlines(blobs) if len(part) > 1]
    parts.sort(key=lambda part: cv2.contourArea(cv2.convexHull(part)), reverse=True)
    parts = [
        part
        for part in parts[:200]
        if np.mean(inland[part[:, 0, 1], part[:, 0, 0]] < 8) < 0.6 or cv2.contourArea(part) > 0.3 * blobs.size
    ]
    if not parts:
        return None
    main = max(parts[:5], key=_bulk)
    size = max(cv2.boundingRect(main)[2:])
    if size * 4 < _SMALLEST_FIGURE + 8:
        return None
    others = [part for part in parts if part is not main and not rim[part[:, 0, 1], part[:, 0, 0]].any()]
    chosen = [main, *(part for part in others if _bulk(part) > _LARGE * _bulk(main))]
    others = [part for part in others if _bulk(part) <= _LARGE * _bulk(main)]
    within = filled([cv2.convexHull(main)], blobs.shape)
    while True:
        distance = cv2.distanceTransform(~filled(chosen, blobs.shape), cv2.DIST_L2, 3)
        joins = [
            distance[part[:, 0, 1], part[:, 0, 0]].min()
            < min(_NEAR * size, 2.5 * (max(cv2.boundingRect(part)[2:]) - 4))
            or within[part[:, 0, 1], part[:, 0, 0]].all()
            for part in others
        ]
        if not any(joins):
            return np.asarray(ink & above(resized(filled(chosen, blobs.shape), ink.shape), 0))
        chosen += [part for part, near in zip(others, joins, strict=True) if near]
        others = [part for part, near in zip(others, joins, strict=True) if not near]


def _bulk(part: Pixels) -> float:
    """A size that is fair both to a solid shape and to an open outline."""
    return float(np.sqrt(cv2.contourArea(part) * cv2.contourArea(cv2.convexHull(part))))
