"""Finds the lines on a page that no child drew: ruling, squares, the margin, a crease and the sheet's edge.

The page is rotated so that the lines run roughly across, and is cut into vertical strips. A line is then a
peak of darkness in every strip, and a smooth curve through its peaks follows it despite perspective and a
page that bulges. Printed lines are told from drawn ones mainly by position, as their colour varies.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from talewright.vision.cutout.ops import Array, darkness, morph_open, rescale, square_kernel, threshold

_MAX_LINE_WIDTH = 9
_MIN_RULED_LINES = 5
"""This many long parallel lines mean that the paper is ruled."""
_STRENGTH_GAIN = 1.35
_BOLD_STRENGTH = 80
_SUBPIXEL_BITS = 4

_STRIP_WIDTH = 16
_SLOPES = np.arange(-0.22, 0.221, 0.005)
_MIN_PEAKS = 5
_FFT_SIZE = 320
_PROFILE_RADIUS = 5
"""How many pixels to each side of a line are measured."""


@dataclass(frozen=True, eq=False)
class _Line:
    points: Array
    """(n, 2) along its middle."""
    span: float
    """Its length, as a share of the sheet's width."""
    offset: float
    """How far it lies from the middle of the photo, as a share of the photo."""
    profile: Array
    """(6, 3): the red, green and blue that it takes from white at 0 to 5 pixels from its middle."""

    @property
    def strength(self) -> float:
        return float(self.profile[0].max())


def find_ruling(page: Array, sheet: Array) -> Array | None:
    """Return a white page with only the printed lines on it, slightly exaggerated, or None.

    Dividing the page by it removes them, and leaves pencil that crosses or follows them.
    """
    dark = cv2.min(darkness(page), sheet)
    broad = morph_open(dark, square_kernel(_MAX_LINE_WIDTH))
    paint = cv2.dilate(threshold(broad, 30), square_kernel(_MAX_LINE_WIDTH))
    thin = cv2.subtract(cv2.subtract(dark, broad), paint)
    angle = _main_direction(thin)
    directions = [_find_lines(page, thin, sheet, paint, angle + offset) for offset in (0, 90)]
    rulings = [_ruled_lines(lines) for lines in directions]
    layers = []
    for lines, ruling in zip(directions, rulings, strict=True):
        lone = [line for line in lines if line not in ruling and _is_printed_alone(line, ruled=any(rulings))]
        if ruling or lone:
            layers.append(~_draw_lines([*ruling, *lone], page.shape))
    if not layers:
        return None
    # Multiplied, as inks are. Added, two bold lines would cross in pure black, which cannot be divided by.
    return cv2.blur(cv2.multiply(layers[0], layers[1], scale=1 / 255) if layers[1:] else layers[0], (3, 3))


def _ruled_lines(lines: list[_Line]) -> list[_Line]:
    """Return the ruling: many long lines of like strength, and pieces of such lines that reach its edge."""
    long = [line for line in lines if line.span > 0.5]
    if len(long) < _MIN_RULED_LINES:
        return []
    median = np.median([line.profile for line in long], axis=0)
    ruled = cv2.convexHull(np.concatenate([line.points[[0, -1]] for line in long]).astype(np.float32))

    def reaches_edge(line: _Line) -> bool:
        return any(abs(cv2.pointPolygonTest(ruled, end.tolist(), True)) < 30 for end in line.points[[0, -1]])

    # A line that is too strong may be a rule with a pen stroke along it: only the rule's share is taken.
    return [
        line if line.strength < 1.6 * median.max() else replace(line, profile=median)
        for line in lines
        if line.span > 0.5 or reaches_edge(line)
    ]


def _is_printed_alone(line: _Line, ruled: bool) -> bool:
    red, green, blue = line.profile[0]
    is_margin = ruled and line.span > (0.4 if red < 0.6 * min(green, blue) else 0.85)
    is_crease = line.span > 0.85 and line.strength < 50
    is_sheet_edge = line.span > 0.55 and line.offset > 0.22 and line.strength < 70
    return bool(line.span > 0.96 or is_margin or is_crease or is_sheet_edge)


def _draw_lines(lines: list[_Line], size: tuple[int, ...]) -> Array:
    """Draw each line as nested strokes, widest and palest first. JPEG smears a line's colour sideways."""
    canvas = np.zeros(size, np.uint8)
    for distance, thickness in ((4, 10), (2, 6), (0, 2)):
        for line in lines:
            # Half a pixel's error beside a bold line would leave more than faint pencil does.
            nearest = max(distance - 1, 0) if line.strength > _BOLD_STRENGTH else distance
            colour = np.minimum(line.profile[nearest] * _STRENGTH_GAIN, 230)
            if colour.max() > 9:
                points = np.round(line.points * 2**_SUBPIXEL_BITS).astype(np.int32)
                cv2.polylines(canvas, [points], False, colour.tolist(), thickness, shift=_SUBPIXEL_BITS)
    return canvas


def _main_direction(thin: Array) -> float:
    """Return the angle, within 45 degrees of level, along or across which most thin marks run."""
    half = rescale(thin, 0.5).clip(0, 30)  # Clipped, so that a bold drawing cannot outweigh pale ruling.
    side = _FFT_SIZE
    top, left = (max(length - side, 0) // 2 for length in half.shape)
    middle = half[top : top + side, left : left + side].astype(np.float32)
    middle = np.pad(middle - middle.mean(), [(0, side - length) for length in middle.shape])
    spectrum = np.fft.fftshift(cv2.magnitude(*cv2.split(cv2.dft(middle, flags=cv2.DFT_COMPLEX_OUTPUT))))
    by_angle = cv2.warpPolar(spectrum, (side // 2, 360), (side / 2, side / 2), side / 3, cv2.INTER_NEAREST)
    votes = np.square(by_angle[:, 25:]).reshape(4, 90, -1).sum(axis=(0, 2))
    best = int(np.argmax(np.sum([np.roll(votes, shift) for shift in range(-3, 4)], axis=0)))
    return (best + 45) % 90 - 45


def _find_lines(page: Array, thin: Array, sheet: Array, paint: Array, angle: float) -> list[_Line]:
    """Find the lines that run within 12 degrees of an angle.

    Args:
        thin: the darkness of the page's thin marks.
        paint: a mask of its broad marks, under which a line may run unseen.
    """
    rotation, (width, height) = _rotation(thin.shape, angle)
    inverse = cv2.invertAffineTransform(rotation)
    level = cv2.warpAffine(thin, rotation, (width, height))
    strips = cv2.resize(level, (width // _STRIP_WIDTH, height), interpolation=cv2.INTER_AREA)
    middles = (np.arange(strips.shape[1]) + 0.5) * _STRIP_WIDTH - 0.5
    peaks = _find_peaks(strips)
    lines = []
    # Later rounds take the peaks left over, as where a drawing cuts a bent line in two.
    for _ in range(3):
        guesses = _hough_lines(peaks, strips.shape)
        if not len(guesses):
            break
        rows, found, taken = _refine_lines(peaks, guesses)
        points = np.dstack(np.broadcast_arrays(middles, rows)) @ inverse[:, :2].T + inverse[:, 2]
        on_sheet, in_view = _sample(sheet, points) > 127, _sample(paint, points) < 128
        found &= on_sheet & in_view
        free = np.ones(len(peaks), bool)
        for line in np.flatnonzero(found.sum(axis=1) >= _MIN_PEAKS):
            seen = _longest_run(found[line], in_view[line])
            if len(seen) >= _MIN_PEAKS:
                free[taken[line, seen]] = False
                # It runs on under any paint at its ends, and may show again for a stub beyond.
                open_strips = np.flatnonzero(in_view[line])
                first = open_strips[open_strips < seen[0]][-2:].min(initial=seen[0])
                last = open_strips[open_strips > seen[-1]][:2].max(initial=seen[-1])
                lines.append(
                    _Line(
                        _extend_line(points[line, first : last + 1]),
                        span=(seen[-1] - seen[0] + 1) / on_sheet[line].sum(),
                        offset=abs(rows[line, seen].mean() / height - 0.5),
                        profile=_colour_profile(page, points[line, seen], across=inverse[:, 1]),
                    )
                )
        peaks = peaks[free]
    return lines


def _rotation(size: tuple[int, ...], angle: float) -> tuple[Array, tuple[int, int]]:
    """Return the transform that levels lines at this angle, and the (width, height) that holds the result."""
    rotation = cv2.getRotationMatrix2D((0, 0), angle, 1)
    corners = rotation[:, :2] @ np.array([[0, size[1], 0, size[1]], [0, 0, size[0], size[0]]])
    rotation[:, 2] = -corners.min(axis=1).round()
    width, height = np.ptp(corners, axis=1).round().astype(int).tolist()
    return rotation, (max(width // _STRIP_WIDTH, 1) * _STRIP_WIDTH, height)


def _find_peaks(strips: Array) -> Array:
    """Return (strip, row) for each place where a line crosses a strip, sorted. Rows are fractional."""
    soft = cv2.GaussianBlur(strips.T.astype(np.float32), (7, 1), 1.2)
    floor = cv2.erode(soft, np.ones((1, 11), np.uint8))
    before, here, after = soft[:, :-2], soft[:, 1:-1], soft[:, 2:]
    is_peak = (here > before) & (here >= after) & (here > floor[:, 1:-1] + 4)
    strip, row = np.nonzero(is_peak)
    rise, fall = (here - before)[is_peak], (here - after)[is_peak]
    return np.column_stack([strip, row + 1 + (rise - fall) / (2 * (rise + fall))])


def _hough_lines(peaks: Array, size: tuple[int, ...]) -> Array:
    """A Hough transform of the peaks. Return each line's row in every strip, with the most votes first."""
    height, strips = size
    run = (np.arange(strips) - strips / 2) * _STRIP_WIDTH
    spare = 200  # A sloping line may pass the middle strip above or below the picture.
    bins = height // 2 + spare
    middle = (peaks[:, 1] + spare - _SLOPES[:, None] * run[peaks[:, 0].astype(int)]) / 2
    cells = middle.astype(np.int32) + bins * np.arange(len(_SLOPES))[:, None]
    votes = np.bincount(cells.ravel(), minlength=bins * len(_SLOPES)).reshape(-1, bins).astype(np.float32)
    votes = votes[:, :-1] + votes[:, 1:]
    # Neighbouring lines have nearly the same slope, which settles a line that the drawing half hides.
    agreement = cv2.blur(np.square(votes), (51, 1))
    votes *= np.square(agreement / np.maximum(agreement.max(axis=0), 1))
    slope, best = votes.argmax(axis=0), votes.max(axis=0)
    nearby = cv2.dilate(best[None], np.ones((1, 5), np.uint8))[0]
    winners = np.flatnonzero((best >= nearby) & (best >= _MIN_PEAKS))
    winners = winners[np.argsort(-best[winners], kind="stable")]
    return np.asarray((2 * winners + 2 - spare)[:, None] + _SLOPES[slope[winners], None] * run)


def _refine_lines(peaks: Array, rows: Array) -> tuple[Array, Array, Array]:
    """Bend lines to their peaks. Return, by line and strip: the row, whether a peak is there, and which."""
    strips = rows.shape[1]
    # One sorted list for all strips, spaced so that no line can reach a neighbouring strip's peaks.
    starts = np.arange(strips) * 10_000
    positions = starts[peaks[:, 0].astype(int)] + peaks[:, 1]
    halfway = (positions[1:] + positions[:-1]) / 2
    apart = np.subtract.outer(np.arange(strips), np.arange(strips))
    for tolerance, sigma in ((3, 8), (3, 6), (3, 5), (3, 4), (2.5, 3), (2, 3), (1.5, 2.5)):
        peak = np.searchsorted(halfway, rows + starts)
        residual = positions[peak] - starts - rows
        found = np.abs(residual) < tolerance
        weights = np.exp(-0.5 * (apart / sigma) ** 2)
        rows = rows + (residual * found) @ weights / (found @ weights + 0.2)
    # Several guesses may settle on the same peaks: the one with most votes keeps them.
    owner = np.full(len(positions), len(rows))
    np.minimum.at(owner, peak[found], np.nonzero(found)[0])
    owned = found & (owner[peak] == np.arange(len(rows))[:, None])
    return rows, found & (owned.sum(axis=1) > 0.6 * found.sum(axis=1))[:, None], peak


def _longest_run(found: Array, in_view: Array) -> Array:
    """Return the strips of a line's longest run in which it is seldom missing where no paint hides it."""
    seen = np.flatnonzero(found)
    missing = np.cumsum(in_view & ~found)[seen]
    run = max(np.split(seen, np.flatnonzero(np.diff(missing) > 7) + 1), key=len)
    return run if len(run) >= 0.7 * in_view[run[0] : run[-1] + 1].sum() else run[:0]


def _colour_profile(page: Array, points: Array, across: Array) -> Array:
    band = 255 - _sample(
        page, points[:, None] + np.arange(-_PROFILE_RADIUS - 1, _PROFILE_RADIUS + 2)[:, None] * across
    )
    # Below the median, because the drawing may run along the line for much of its length.
    typical = np.sort(band, axis=0)[len(band) * 2 // 5].astype(float)
    typical -= typical.min(axis=0)
    sides = np.maximum(typical[_PROFILE_RADIUS + 1 :], typical[_PROFILE_RADIUS + 1 :: -1])[:-1]
    # Filled inwards, so that a double margin, too close to tell apart, counts as one wide line.
    return np.maximum.accumulate(sides[::-1])[::-1]


def _sample(image: Array, points: Array) -> Array:
    x, y = (points[..., axis].astype(np.float32) for axis in (0, 1))
    return cv2.remap(image, x, y, cv2.INTER_LINEAR)


def _extend_line(points: Array) -> Array:
    """Subsample the points, and extend the line past the middles of its end strips."""
    return np.vstack([2 * points[0] - points[1], points[2:-2:3], 2 * points[-1] - points[-2]])
