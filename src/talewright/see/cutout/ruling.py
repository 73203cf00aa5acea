"""The printed lines of an exercise book: ruled, squared, and the margin.

Lines are told from the drawing by geometry, as their colour varies from maker to maker. The photo is turned
so that they run roughly across and is cut into strips. Each line is a dark spot in every strip, and a
gentle curve through those spots follows it despite perspective and a page that does not lie flat.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from talewright.see.cutout.pixels import Pixels, above, darkness, opened, scaled, square

_STRIP = 16
_WIDEST_LINE = 9
_SLOPES = np.arange(-0.22, 0.221, 0.005)
_FAMILY = 5
"""So many long parallel lines mean that the paper is ruled."""
_SPECTRUM = 320
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class _Line:
    points: Pixels
    """(n, 2) along its middle."""
    span: float
    """How much of the way across the sheet it runs."""
    offset: float
    """How far it lies from the middle of the photo, as a share of the photo."""
    colour: Pixels
    """How much red, green and blue it takes from white."""
    width: float


def find_ruling(page: Pixels, sheet: Pixels) -> Pixels | None:
    """Return a white page with only the printed lines on it, drawn a little too strong. None if it has none."""
    dark = darkness(page) & sheet
    broad = opened(dark, square(_WIDEST_LINE))
    paint = cv2.dilate(above(broad, 30), square(9))
    thin = cv2.subtract(dark, broad) & ~paint
    angle = _main_direction(thin)
    layers = thin, sheet, paint
    directions = [_straight_lines(page, *layers, angle + turn) for turn in (0, 90)]
    ruled = any(sum(line.span > 0.5 for line in lines) >= _FAMILY for lines in directions)
    ruling = None
    for lines in directions:
        if printed := _printed(lines, ruled):
            drawn = _drawn(printed, page.shape)
            ruling = drawn if ruling is None else cv2.add(ruling, drawn)
    return None if ruling is None else cv2.bitwise_not(cv2.blur(ruling, (3, 3)))


def _main_direction(thin: Pixels) -> float:
    """Return the angle, within 45 degrees of level, along or across which most thin lines run."""
    half = scaled(thin, 0.5).clip(0, 30)  # Clipped, so that a bold drawing cannot outweigh pale ruling.
    side = _SPECTRUM
    top, left = (max(length - side, 0) // 2 for length in half.shape)
    middle = half[top : top + side, left : left + side].astype(np.float32)
    middle = np.pad(middle - middle.mean(), [(0, side - length) for length in middle.shape])
    spectrum = cv2.magnitude(*cv2.split(cv2.dft(middle, flags=cv2.DFT_COMPLEX_OUTPUT)))
    by_angle = cv2.warpPolar(np.fft.fftshift(spectrum), (side // 2, 360), (side / 2, side / 2), side / 3, 0)
    votes = np.square(by_angle[:, 25:]).reshape(4, 90, -1).sum(axis=(0, 2))
    best = int(np.argmax(np.sum([np.roll(votes, shift) for shift in range(-3, 4)], axis=0)))
    return (best + 45) % 90 - 45


def _straight_lines(page: Pixels, thin: Pixels, sheet: Pixels, paint: Pixels, angle: float) -> list[_Line]:
    turn, (width, height) = _turning(thin.shape, angle)
    strips = cv2.warpAffine(thin, turn, (width, height))
    strips = cv2.resize(strips, (width // _STRIP, height), interpolation=cv2.INTER_AREA)
    middles = (np.arange(strips.shape[1]) + 0.5) * _STRIP - 0.5
    spots = _spots(strips)
    guesses = _guess_lines(spots, strips.shape)
    if not len(guesses):
        return []
    rows, found = _follow(spots, guesses, strips.shape)
    if not len(rows):
        return []

    back = cv2.invertAffineTransform(turn)
    points = cv2.transform(np.dstack(np.broadcast_arrays(middles, rows)).astype(np.float32), back)
    on_sheet = _sample(sheet, points) > 127
    hidden = _sample(paint, points) > 127
    clear = found & on_sheet & ~hidden
    offsets = np.arange(-5, 6)[:, None] * back[:, 1]
    lines = []
    for line in np.flatnonzero(clear.sum(axis=1) >= np.maximum(0.18 * on_sheet.sum(axis=1), 5)):
        first, last = np.flatnonzero(clear[line])[[0, -1]]
        if clear[line].sum() < 0.7 * (~hidden[line, first : last + 1]).sum():
            continue
        ribbon = 255 - _sample(page, points[line, clear[line], None] + offsets)
        profile = np.sort(ribbon, axis=0)[len(ribbon) // 2].astype(float)
        profile -= profile.min(axis=0)
        across = profile.sum(axis=1)
        lines.append(
            _Line(
                _extended(points[line, max(first - 2, 0) : last + 3]),
                span=(last - first + 1) / on_sheet[line].sum(),
                offset=abs(rows[line].mean() / height - 0.5),
                colour=profile[4:7].max(axis=0),
                width=across.sum() / max(across.max(), 1),
            )
        )
    return lines


def _turning(size: tuple[int, ...], angle: float) -> tuple[Pixels, tuple[int, int]]:
    """Return the transform that levels lines at this angle, and the (width, height) that then holds it all."""
    turn = cv2.getRotationMatrix2D((0, 0), angle, 1)
    corners = turn[:, :2] @ [[0, size[1], 0, size[1]], [0, 0, size[0], size[0]]]
    turn[:, 2] = -corners.min(axis=1).round()
    width, height = np.ptp(corners, axis=1).round().astype(int).tolist()
    return turn, (max(width // _STRIP, 1) * _STRIP, height)


def _spots(strips: Pixels) -> Pixels:
    """Return (strip, row) for each place where a line crosses a strip, sorted. Rows are fractional."""
    soft = cv2.GaussianBlur(strips.T.astype(np.float32), (7, 1), 1.2)
    floor = cv2.erode(soft, np.ones((1, 11), np.uint8))
    before, here, after = soft[:, :-2], soft[:, 1:-1], soft[:, 2:]
    peaks = (here > before) & (here >= after) & (here > floor[:, 1:-1] + 4)
    strip, row = np.nonzero(peaks)
    before, here, after = before[peaks], here[peaks], after[peaks]
    return np.column_stack([strip, row + 1 + (after - before) / (2 * (2 * here - before - after))])


def _guess_lines(spots: Pixels, size: tuple[int, ...]) -> Pixels:
    """Let the spots vote for straight lines. Returns each winner's row in every strip."""
    height, strips = size
    run = (np.arange(strips) - strips / 2) * _STRIP
    bins = height // 2 + 200
    middle = ((spots[:, 1] + 200 - _SLOPES[:, None] * run[spots[:, 0].astype(int)]) / 2).astype(np.int32)
    cells = (middle + bins * np.arange(len(_SLOPES))[:, None]).ravel()
    votes = np.bincount(cells, minlength=bins * len(_SLOPES)).reshape(-1, bins).astype(np.float32)
    votes = votes[:, :-1] + votes[:, 1:]
    # Neighbouring lines have nearly the same slope, which settles a line that the drawing half hides.
    agreement = cv2.blur(np.square(votes), (51, 1))
    votes *= 0.5 + 0.5 * agreement / np.maximum(agreement.max(axis=0), 1)
    slope, best = votes.argmax(axis=0), votes.max(axis=0)
    winners = np.flatnonzero((best >= cv2.dilate(best[None], np.ones((1, 5), np.uint8))[0]) & (best >= 8))
    return np.asarray((2 * winners - 198)[:, None] + _SLOPES[slope[winners], None] * run)


def _follow(spots: Pixels, rows: Pixels, size: tuple[int, ...]) -> tuple[Pixels, Pixels]:
    """Bend each line to its spots. Returns its row in every strip, and whether a spot is there."""
    height, strips = size
    # One sorted list for all strips, spaced so that no line can reach a neighbouring strip's spots.
    starts = np.arange(strips) * 10 * height
    places = starts[spots[:, 0].astype(int)] + spots[:, 1]
    halfway = (places[1:] + places[:-1]) / 2
    apart = np.subtract.outer(np.arange(strips), np.arange(strips))
    for reach, stiffness in ((3, 8), (3, 6), (3, 5), (3, 4), (2.5, 3), (2, 3), (1.5, 2.5)):
        spot = np.searchsorted(halfway, rows + starts)
        miss = places[spot] - starts - rows
        found = np.abs(miss) < reach
        pull = np.exp(-0.5 * (apart / stiffness) ** 2)
        rows = rows + (miss * found) @ pull / (found @ pull + 0.2)
    # Several guesses may settle on the same spots: the one with the most keeps them.
    order = np.argsort(-found.sum(axis=1), kind="stable")
    rows, found, spot = rows[order], found[order], spot[order]
    owner = np.full(len(places), len(rows))
    np.minimum.at(owner, spot[found], np.nonzero(found)[0])
    own = (found & (owner[spot] == np.arange(len(rows))[:, None])).sum(axis=1) > 0.6 * found.sum(axis=1)
    return rows[own], found[own]


def _sample(picture: Pixels, points: Pixels) -> Pixels:
    return cv2.remap(
        picture, points[..., 0].astype(np.float32), points[..., 1].astype(np.float32), cv2.INTER_LINEAR
    )


def _extended(points: Pixels) -> Pixels:
    """Thin the points out, and carry the line on past the middles of its end strips."""
    return np.vstack([2 * points[0] - points[1], points[2:-2:3], 2 * points[-1] - points[-2]])


def _printed(lines: list[_Line], ruled: bool) -> list[_Line]:
    """Choose the lines that no child drew."""
    long = [line.colour.max() for line in lines if line.span > 0.5]
    strongest = 1.6 * np.median(long) if len(long) >= _FAMILY else 0

    def is_printed(line: _Line) -> bool:
        red, green, blue = line.colour
        is_margin = ruled and line.span > (0.55 if red < 0.6 * min(green, blue) else 0.85)
        is_crease = line.span > 0.85 and line.colour.max() < 50
        is_sheet_edge = line.span > 0.55 and line.offset > 0.22 and line.colour.max() < 70
        is_rule = line.span > 0.5 and line.colour.max() < strongest
        return bool(line.span > 0.96 or is_rule or is_margin or is_crease or is_sheet_edge)

    return [line for line in lines if is_printed(line)]


def _drawn(lines: list[_Line], size: tuple[int, ...]) -> Pixels:
    canvas = np.zeros(size, np.uint8)
    for line in lines:
        points = np.round(line.points * 2**_SUBPIXEL_BITS).astype(np.int32)
        colour = np.minimum(line.colour * 1.3, 230).tolist()
        cv2.polylines(canvas, [points], False, colour, max(round(line.width), 2), cv2.LINE_8, _SUBPIXEL_BITS)
    return canvas
