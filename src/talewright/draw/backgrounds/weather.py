"""Weather that passes in front of a scene, and snow that settles on it."""

from talewright.draw.colours import channels, map_colours, mix
from talewright.draw.shapes import at, circle, faint, line, path, rect, scatter, strew


def falling(weather: str) -> str:
    """Draw rain, snow, wind or fog over the whole scene."""
    if weather == "rain":
        return faint(0.6, strew("l-4 13", "#e4f2ff", 1.8, scatter(90, 0, -8, 710, 392)))
    if weather == "storm":
        return faint(0.55, strew("l-10 19", "#e4f2ff", 1.8, scatter(120, 0, -8, 720, 392)))
    if weather == "snow":
        large, small = scatter(36, 0, 5, 700, 395), scatter(60, 0, 0, 700, 390)
        return faint(0.9, strew("h.1", "#ffffff", 6, large), strew("h.1", "#ffffff", 3.4, small))
    if weather == "wind":
        return faint(0.75, _gusts()) + _blown_leaves()
    if weather == "fog":
        wisps = [rect(x - 170, y, 340, 24, "#f2f5f8", 12) for x, y in scatter(9, 0, 170, 700, 380)]
        return faint(0.2, *wisps)
    return ""


def falling_in_outline(weather: str) -> str:
    """Draw the weather for a colouring page: a few shapes large enough to colour, clear of faces."""
    if weather in ("rain", "storm"):
        drops = scatter(16, 15, 15, 680, 200)
        return "".join(path(f"M{x} {y}q9 15 0 16q-9-1 0-16z", "#ffffff") for x, y in drops)
    if weather == "snow":
        return "".join(circle(x, y, 5, "#ffffff") for x, y in scatter(22, 15, 15, 680, 240))
    return _gusts() + _blown_leaves() if weather == "wind" else ""


def frosted(land: str) -> str:
    """Lay snow on everything green."""

    def frost(code: str) -> str:
        red, green, blue = channels(code)
        is_green = green > red and green > blue + 0.05
        return mix(code, "#f4f8ff", min(0.92, green * 1.15)) if is_green else code

    return map_colours(land, frost)


def _gusts() -> str:
    curl = "q40-14 80-2t56-6c12-12-6-26-15-12m-104 32q36-10 72 0"
    return line("".join(f"M{x} {y}{curl}" for x, y in ((40, 130), (270, 70), (500, 150))), "#ffffff", 2.5)


def _blown_leaves() -> str:
    colours = ("#f2a03d", "#7dbd4c", "#e0703a")
    return "".join(
        at(x, y, path("M-9 0q9-10 18 0q-9 9-18 0z", colours[step % 3]), turn=x * 3)
        for step, (x, y) in enumerate(scatter(7, 20, 30, 680, 170))
    )
