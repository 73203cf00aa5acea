"""Long, nearly straight lines on a page.

The page is turned so that the lines run roughly across, and is cut into strips. A line is then a dark spot
in every strip, and a gentle curve through its spots follows it despite perspective and a page that bulges.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from talewright.vision.cutout.ops import Array, rescale

_STRIP = 16
_SLOPES = np.arange(-0.22, 0.221, 0.005)
_FEWEST_SPOTS = 5
_SPECTRUM = 320
_SIDE = 5
"""How many pixels to each side of a line are measured."""


@dataclass(frozen=True, eq=False)
class Line:
    points: Array
    """(n, 2) along its middle."""
    span: float
    """How much of the way across the sheet it runs."""
    offset: float
    """How far it lies from the middle of the photo, as a share of the photo."""
    profile: Array
    """(6, 3): the red, green and blue that it takes from white at 0 to 5 pixels from its middle."""

    @property
    def strength(self) -> float:
        return float(self.profile[0].max())


def main_direction(thin: Array) -> float:
    """Return the angle, within 45 degrees of level, along or across which most thin marks run."""
    half = rescale(thin, 0.5).clip(0, 30)  # Clipped, so that a bold drawing cannot outweigh pale ruling.
    side = _SPECTRUM
    top, left = (max(length - side, 0) // 2 for length in half.shape)
    middle = half[top : top + side, left : left + side].astype(np.float32)
    middle = np.pad(middle - middle.mean(), [(0, side - length) for length in middle.shape])
    spectrum = np.fft.fftshift(cv2.magnitude(*cv2.split(cv2.dft(middle, flags=cv2.DFT_COMPLEX_OUTPUT))))
    by_angle = cv2.warpPolar(spectrum, (side // 2, 360), (side / 2, side / 2), side / 3, cv2.INTER_NEAREST)
    votes = np.square(by_angle[:, 25:]).reshape(4, 90, -1).sum(axis=(0, 2))
    best = int(np.argmax(np.sum([np.roll(votes, shift) for shift in range(-3, 4)], axis=0)))
    return (best + 45) % 90 - 45


def find_lines(page: Array, thin: Array, sheet: Array, paint: Array, angle: float) -> list[Line]:
    """Find the lines that run within 12 degrees of an angle.

    Args:
        thin: the darkness of the page's thin marks.
        paint: a mask of its broad marks, under which a line may run unseen.
    """
    turn, (width, height) = _turning(thin.shape, angle)
    back = cv2.invertAffineTransform(turn)
    level = cv2.warpAffine(thin, turn, (width, height))
    strips = cv2.resize(level, (width // _STRIP, height), interpolation=cv2.INTER_AREA)
    middles = (np.arange(strips.shape[1]) + 0.5) * _STRIP - 0.5
    spots = _spots(strips)
    lines = []
    # Later rounds take the spots left over, as where a drawing cuts a bent line in two.
    for _ in range(3):
        guesses = _guess_lines(spots, strips.shape)
        if not len(guesses):
            break
        rows, found, taken = _follow(spots, guesses)
        points = np.dstack(np.broadcast_arrays(middles, rows)) @ back[:, :2].T + back[:, 2]
        on_sheet, in_view = _sample(sheet, points) > 127, _sample(paint, points) < 128
        found &= on_sheet & in_view
        free = np.ones(len(spots), bool)
        for line in np.flatnonzero(found.sum(axis=1) >= _FEWEST_SPOTS):
            seen = _longest_run(found[line], in_view[line])
            if len(seen) >= _FEWEST_SPOTS:
                free[taken[line, seen]] = False
                # It runs on under any paint at its ends, and may show again for a stub beyond.
                open_strips = np.flatnonzero(in_view[line])
                first = open_strips[open_strips < seen[0]][-2:].min(initial=seen[0])
                last = open_strips[open_strips > seen[-1]][:2].max(initial=seen[-1])
                lines.append(
                    Line(
                        _extended(points[line, first : last + 1]),
                        span=(seen[-1] - seen[0] + 1) / on_sheet[line].sum(),
                        offset=abs(rows[line, seen].mean() / height - 0.5),
                        profile=_profile(page, points[line, seen], across=back[:, 1]),
                    )
                )
        spots = spots[free]
    return lines


def _turning(size: tuple[int, ...], angle: float) -> tuple[Array, tuple[int, int]]:
    """Return the transform that levels lines at this angle, and the (width, height) that holds the result."""
    turn = cv2.getRotationMatrix2D((0, 0), angle, 1)
    corners = turn[:, :2] @ np.array([[0, size[1], 0, size[1]], [0, 0, size[0], size[0]]])
    turn[:, 2] = -corners.min(axis=1).round()
    width, height = np.ptp(corners, axis=1).round().astype(int).tolist()
    return turn, (max(width // _STRIP, 1) * _STRIP, height)


def _spots(strips: Array) -> Array:
    """Return (strip, row) for each place where a line crosses a strip, sorted. Rows are fractional."""
    soft = cv2.GaussianBlur(strips.T.astype(np.float32), (7, 1), 1.2)
    floor = cv2.erode(soft, np.ones((1, 11), np.uint8))
    before, here, after = soft[:, :-2], soft[:, 1:-1], soft[:, 2:]
    peaks = (here > before) & (here >= after) & (here > floor[:, 1:-1] + 4)
    strip, row = np.nonzero(peaks)
    rise, fall = (here - before)[peaks], (here - after)[peaks]
    return np.column_stack([strip, row + 1 + (rise - fall) / (2 * (rise + fall))])


def _guess_lines(spots: Array, size: tuple[int, ...]) -> Array:
    """Let the spots vote for straight lines. Returns each winner's row in every strip, surest first."""
    height, strips = size
    run = (np.arange(strips) - strips / 2) * _STRIP
    spare = 200  # A sloping line may pass the middle strip above or below the picture.
    bins = height // 2 + spare
    middle = (spots[:, 1] + spare - _SLOPES[:, None] * run[spots[:, 0].astype(int)]) / 2
    cells = middle.astype(np.int32) + bins * np.arange(len(_SLOPES))[:, None]
    votes = np.bincount(cells.ravel(), minlength=bins * len(_SLOPES)).reshape(-1, bins).astype(np.float32)
    votes = votes[:, :-1] + votes[:, 1:]
    # Neighbouring lines have nearly the same slope, which settles a line that the drawing half hides.
    agreement = cv2.blur(np.square(votes), (51, 1))
    votes *= np.square(agreement / np.maximum(agreement.max(axis=0), 1))
    slope, best = votes.argmax(axis=0), votes.max(axis=0)
    nearby = cv2.dilate(best[None], np.ones((1, 5), np.uint8))[0]
    winners = np.flatnonzero((best >= nearby) & (best >= _FEWEST_SPOTS))
    winners = winners[np.argsort(-best[winners], kind="stable")]
    return np.asarray((2 * winners + 2 - spare)[:, None] + _SLOPES[slope[winners], None] * run)


def _follow(spots: Array, rows: Array) -> tuple[Array, Array, Array]:
    """Bend lines to their spots. Returns, by line and strip: the row, whether a spot is there, and which."""
    strips = rows.shape[1]
    # One sorted list for all strips, spaced so that no line can reach a neighbouring strip's spots.
    starts = np.arange(strips) * 10_000
    places = starts[spots[:, 0].astype(int)] + spots[:, 1]
    halfway = (places[1:] + places[:-1]) / 2
    apart = np.subtract.outer(np.arange(strips), np.arange(strips))
    for reach, stiffness in ((3, 8), (3, 6), (3, 5), (3, 4), (2.5, 3), (2, 3), (1.5, 2.5)):
        spot = np.searchsorted(halfway, rows + starts)
        miss = places[spot] - starts - rows
        found = np.abs(miss) < reach
        pull = np.exp(-0.5 * (apart / stiffness) ** 2)
        rows = rows + (miss * found) @ pull / (found @ pull + 0.2)
    # Several guesses may settle on the same spots: the surest keeps them.
    owner = np.full(len(places), len(rows))
    np.minimum.at(owner, spot[found], np.nonzero(found)[0])
    owned = found & (owner[spot] == np.arange(len(rows))[:, None])
    return rows, found & (owned.sum(axis=1) > 0.6 * found.sum(axis=1))[:, None], spot


def _longest_run(found: Array, in_view: Array) -> Array:
    """Return the strips of a line's longest stretch in which it is seldom missing from plain view."""
    seen = np.flatnonzero(found)
    missing = np.cumsum(in_view & ~found)[seen]
    run = max(np.split(seen, np.flatnonzero(np.diff(missing) > 7) + 1), key=len)
    return run if len(run) >= 0.7 * in_view[run[0] : run[-1] + 1].sum() else run[:0]


def _profile(page: Array, points: Array, across: Array) -> Array:
    ribbon = 255 - _sample(page, points[:, None] + np.arange(-_SIDE - 1, _SIDE + 2)[:, None] * across)
    # Below the median, because the drawing may run along the line for much of its length.
    typical = np.sort(ribbon, axis=0)[len(ribbon) * 2 // 5].astype(float)
    typical -= typical.min(axis=0)
    sides = np.maximum(typical[_SIDE + 1 :], typical[_SIDE + 1 :: -1])[:-1]
    # Filled inwards, so that a double margin, too close to tell apart, counts as one wide line.
    return np.maximum.accumulate(sides[::-1])[::-1]


def _sample(picture: Array, points: Array) -> Array:
    x, y = (points[..., axis].astype(np.float32) for axis in (0, 1))
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR)


def _extended(points: Array) -> Array:
    """Thin the points out, and carry the line on past the middles of its end strips."""
    return np.vstack([2 * points[0] - points[1], points[2:-2:3], 2 * points[-1] - points[-2]])
