"""The sky at each time of day and in each weather, and the light that it casts."""

from talewright.drawing.backgrounds.backdrop import View
from talewright.drawing.colours import mix
from talewright.drawing.geometry import Point
from talewright.drawing.shapes import at, circle, ellipse, faint, halo, line, path, scatter, star, strew

_ZENITH_AND_HORIZON = {
    "morning": ("#8fcdf0", "#ffe6b8"),
    "day": ("#63bdf2", "#dcf4fb"),
    "evening": ("#7a70c2", "#ffc07a"),
    "night": ("#1a245e", "#5568b8"),
}
_CLOUD = {"morning": "#fff6ec", "day": "#ffffff", "evening": "#ffd3c2", "night": "#56629f"}
_DAYLIGHT = {"morning": "#fff7e8", "day": "#ffffff", "evening": "#f7cdb6", "night": "#8593d6"}
_LAMPLIGHT = {"morning": "#fffaf0", "day": "#ffffff", "evening": "#fce3c8", "night": "#b4b2e6"}
_GLOOM = {"cloudy": 0.35, "rain": 0.65, "storm": 0.9, "snow": 0.45, "fog": 0.7}
_CLOUDS = ((150, 78, 1.0), (395, 50, 0.7), (655, 128, 0.62), (285, 122, 0.55), (545, 66, 1.25), (20, 48, 1.1))


def light(view: View, *, indoor: bool) -> str:
    """Return the colour of the light that falls on a place."""
    colour = (_LAMPLIGHT if indoor else _DAYLIGHT)[view.time]
    if indoor or view.time == "night" or view.weather in ("snow", "fog"):
        return colour
    return mix(colour, "#98a3bd", _GLOOM.get(view.weather, 0) * 0.55)


def pool_of_light(colour: str) -> str:
    """Brighten the middle of a dim place, so that dark hair, skin and fur stand out from it."""
    return faint(0.035, *(ellipse(350, 310, 420 - step * 36, 210 - step * 20, colour) for step in range(7)))


def wash(top: str, bottom: str, depth: float = 260) -> str:
    """Shade from one colour to another in gently arched bands, which print alike everywhere."""
    steps = 20
    bands = [path("M-10-10H710V410H-10z", top)]
    for step in range(1, steps):
        colour = mix(top, bottom, step / (steps - 1))
        bands.append(path(f"M-10 {depth * step / steps:.0f}q360-26 720 0V410H-10z", colour))
    return faint(1, *bands)


def sky(view: View, *, sun_at: Point | None = None) -> str:
    gloom = _GLOOM.get(view.weather, 0)
    grey = "#252b4a" if view.time == "night" else "#d5dbe3" if view.weather in ("snow", "fog") else "#7c899f"
    zenith, horizon = _ZENITH_AND_HORIZON[view.time]
    parts = [wash(mix(zenith, grey, gloom), mix(horizon, grey, gloom * 0.65))]
    if gloom < 0.5:
        parts.append(_moon(view, sun_at or (520, 62)) if view.time == "night" else _sun(view, sun_at))
    if view.weather != "fog":
        colour = mix(_CLOUD[view.time], "#59637d", gloom * gloom * 0.9)
        count = len(_CLOUDS) if gloom else 1 if view.time == "night" else 3
        parts += [_cloud(x, y, size * (1 + gloom * 0.5), colour) for x, y, size in _CLOUDS[:count]]
    if view.weather == "storm":
        parts.append(view.unless("lightning", path("M520 66l-24 46h17l-20 52 52-66h-19l19-32z", "#ffe45c")))
    return "".join(parts)


def stars(bottom: float) -> str:
    twinkles = [star(x, y, 4 + x % 4, "#fff1b8") for x, y in scatter(9, 20, 14, 670, bottom - 30)]
    return faint(0.8, strew("h.1", "#ffffff", 2.2, scatter(46, 0, 4, 700, bottom))) + "".join(twinkles)


def _sun(view: View, place: Point | None) -> str:
    x, y = place or {"morning": (215, 150), "day": (505, 62), "evening": (480, 178)}[view.time]
    colour = {"morning": "#ffe27a", "day": "#ffdd55", "evening": "#ffe9a3"}[view.time]
    return view.unless("sun", halo(x, y, 70, "#fff6c9", 0.2) + circle(x, y, 27, colour))


def _moon(view: View, place: Point) -> str:
    crescent = at(*place, path("M6-25A26 26 0 1 0 24 11 21 21 0 0 1 6-25z", "#fff2bd"))
    return stars(210) + view.unless("moon", halo(*place, 62, "#dfe6ff", 0.07) + crescent)


def _cloud(x: float, y: float, scale: float, colour: str) -> str:
    body = path("M-52 14a15 15 0 0 1 2-30 21 21 0 0 1 30-12 26 26 0 0 1 48 8 18 18 0 0 1 24 34z", colour)
    underside = faint(0.5, line("M-46 10h92", mix(colour, "#8fa5cf", 0.35), 7))
    return at(x, y, body, underside, scale=scale, flip=x > 350)
