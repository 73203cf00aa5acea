"""Weather that passes in front of a scene, and snow that settles on it."""

from collections.abc import Iterator, Sequence

from talewright.drawing.colours import channels, map_colours, mix
from talewright.drawing.geometry import Box, Point
from talewright.drawing.shapes import at, band, circle, faint, line, path, puff, scatter, strew


def falling(weather: str, faces: Sequence[Box] = ()) -> str:
    """Draw rain, snow or wind over the whole scene, but not across faces."""

    def drops(count: int, top: float = -8) -> Iterator[Point]:
        for x, y in scatter(count, 0, top, 715, 395):
            if not any(face.overlap(Box(x - 10, y - 3, x + 3, y + 19)) for face in faces):
                yield x, y

    if weather == "rain":
        return faint(0.7, strew("l-4 13", "#e4f2ff", 1.9, drops(100)))
    if weather == "storm":
        return faint(0.6, strew("l-10 19", "#e4f2ff", 1.9, drops(130)))
    if weather == "snow":
        return faint(0.9, strew("h.1", "#ffffff", 6, drops(36, 5)), strew("h.1", "#ffffff", 3.4, drops(60)))
    return faint(0.75, _gusts()) + _blown_leaves() if weather == "wind" else ""


def settled(land: str, weather: str, ground: tuple[float, float]) -> str:
    """Lay snow, puddles or mist on the land."""
    spots = list(scatter(6, 30, ground[0] + 6, 670, ground[1] + 6))
    if weather == "snow":
        return map_colours(land, _frost) + faint(0.85, *(_patch(x, y, 1.9, "#f7faff") for x, y in spots))
    if weather in ("rain", "storm"):
        return land + faint(0.55, *(_patch(x, y, 1, "#bfe0f5") for x, y in spots))
    if weather == "fog":
        banks = [puff(x, y, 170, 16, "#f4f6fa", 18) for x, y in scatter(6, 0, 170, 700, 310)]
        return land + faint(0.36, band(-10, "#eef1f5")) + faint(0.22, *banks)
    return land


def falling_in_outline(weather: str) -> str:
    """Draw the weather for a colouring page: a few shapes large enough to colour, clear of faces."""
    if weather in ("rain", "storm"):
        drops = scatter(16, 15, 15, 680, 200)
        return "".join(path(f"M{x} {y}q9 15 0 16q-9-1 0-16z", "#ffffff") for x, y in drops)
    if weather == "snow":
        return "".join(circle(x, y, 5, "#ffffff") for x, y in scatter(22, 15, 15, 680, 240))
    return _gusts() + _blown_leaves() if weather == "wind" else ""


def _patch(x: float, y: float, scale: float, colour: str) -> str:
    outline = "M-38 0q0-5 18-5 14-3 30 0 30 0 30 5t-24 4q-16 3-30 0-24 1-24-4z"
    return at(x, y, path(outline, colour), scale=scale, flip=x % 2 == 0)


def _frost(code: str) -> str:
    red, green, blue = channels(code)
    if green > red and green > blue + 0.05:
        return mix(code, "#f4f8ff", min(0.92, green * 1.25))
    is_sand_or_path = red > green > 0.72 and 0.5 < blue < green
    return mix(code, "#e4ebf8", 0.75) if is_sand_or_path else code


def _gusts() -> str:
    curl = "q40-14 80-2t56-6c12-12-6-26-15-12m-104 32q36-10 72 0"
    return line("".join(f"M{x} {y}{curl}" for x, y in ((40, 130), (270, 70), (500, 150))), "#ffffff", 2.5)


def _blown_leaves() -> str:
    colours = ("#f2a03d", "#7dbd4c", "#e0703a")
    return "".join(
        at(x, y, path("M-9 0q9-10 18 0q-9 9-18 0z", colours[step % 3]), turn=x * 3)
        for step, (x, y) in enumerate(scatter(7, 20, 30, 680, 170))
    )
