"""The lines on a page that no child drew: ruling, squares, the margin, a crease and the sheet's own edge.

They are told from the drawing mainly by where they run, as their colour varies from maker to maker.
"""

from dataclasses import replace

import cv2
import numpy as np

from talewright.vision.cutout.lines import Line, find_lines, main_direction
from talewright.vision.cutout.ops import Array, darkness, morph_open, square_kernel, subtract, threshold

_WIDEST_LINE = 9
_FAMILY = 5
"""So many long parallel lines mean that the paper is ruled."""
_OVERSTATED = 1.35
_BOLD = 80
_SUBPIXEL_BITS = 4


def find_ruling(page: Array, sheet: Array) -> Array | None:
    """Return a white page with only those lines on it, a little too strong. None if there are none.

    Dividing the page by it removes them, and leaves pencil that crosses or follows them.
    """
    dark = cv2.min(darkness(page), sheet)
    broad = morph_open(dark, square_kernel(_WIDEST_LINE))
    paint = cv2.dilate(threshold(broad, 30), square_kernel(_WIDEST_LINE))
    thin = subtract(cv2.subtract(dark, broad), paint)
    angle = main_direction(thin)
    directions = [find_lines(page, thin, sheet, paint, angle + turn) for turn in (0, 90)]
    families = [_family(lines) for lines in directions]
    layers = []
    for lines, family in zip(directions, families, strict=True):
        lone = [line for line in lines if line not in family and _is_printed_alone(line, ruled=any(families))]
        if family or lone:
            layers.append(~_drawn([*family, *lone], page.shape))
    if not layers:
        return None
    # Multiplied, as inks are. Added, two bold lines would cross in pure black, which cannot be divided by.
    return cv2.blur(cv2.multiply(layers[0], layers[1], scale=1 / 255) if layers[1:] else layers[0], (3, 3))


def _family(lines: list[Line]) -> list[Line]:
    """Choose the rules: many long lines of like strength, and pieces of such lines that run to their ends."""
    long = [line for line in lines if line.span > 0.5]
    if len(long) < _FAMILY:
        return []
    usual = np.median([line.profile for line in long], axis=0)
    ruled = cv2.convexHull(np.concatenate([line.points[[0, -1]] for line in long]).astype(np.float32))

    def runs_out(line: Line) -> bool:
        return any(abs(cv2.pointPolygonTest(ruled, end.tolist(), True)) < 30 for end in line.points[[0, -1]])

    # A line that is too strong may be a rule with a pen stroke along it: only the rule's share is taken.
    return [
        line if line.strength < 1.6 * usual.max() else replace(line, profile=usual)
        for line in lines
        if line.span > 0.5 or runs_out(line)
    ]


def _is_printed_alone(line: Line, ruled: bool) -> bool:
    red, green, blue = line.profile[0]
    is_margin = ruled and line.span > (0.4 if red < 0.6 * min(green, blue) else 0.85)
    is_crease = line.span > 0.85 and line.strength < 50
    is_sheet_edge = line.span > 0.55 and line.offset > 0.22 and line.strength < 70
    return bool(line.span > 0.96 or is_margin or is_crease or is_sheet_edge)


def _drawn(lines: list[Line], size: tuple[int, ...]) -> Array:
    """Draw each line as nested strokes, widest and palest first. JPEG smears a line's colour sideways."""
    canvas = np.zeros(size, np.uint8)
    for distance, thickness in ((4, 10), (2, 6), (0, 2)):
        for line in lines:
            # Half a pixel's error beside a bold line would leave more than faint pencil does.
            nearest = max(distance - 1, 0) if line.strength > _BOLD else distance
            colour = np.minimum(line.profile[nearest] * _OVERSTATED, 230)
            if colour.max() > 9:
                points = np.round(line.points * 2**_SUBPIXEL_BITS).astype(np.int32)
                cv2.polylines(canvas, [points], False, colour.tolist(), thickness, shift=_SUBPIXEL_BITS)
    return canvas
