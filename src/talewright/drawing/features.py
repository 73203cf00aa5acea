"""Brows, lids, tears and mouths, laid over a bundled creature's face to give it an expression."""

from collections.abc import Sequence
from typing import NamedTuple

from talewright.drawing.shapes import at, circle, ellipse, line, path, seamless

_INK = "#2b2230"
TEAR = path("M0-8q9 13 0 14-9-1 0-14z", "#6cc6f5")

# For an eye of radius 10, with the nose to its right.
_SHUT = {"asleep": "M-12 0q12 13 24 0", "laughing": "M-12 5q12-17 24 0", "crying": "M-12 0q12 9 24 0"}
_SLOPING, _ARCHED = "M-14-16q14-1 24-11", "M-12-24q12-11 24 0"
_BROWS = {
    "sad": _SLOPING,
    "crying": _SLOPING,
    "scared": _SLOPING,
    "surprised": _ARCHED,
    "angry": "M-13-24l27 12",
}

# For a mouth 20 wide.
_SMILE = line("M-9-1q9 8 18 0", _INK, 2.4)
_GRIN = path("M-10-3h20q-1 13-10 13t-10-13z", "#6e2434") + ellipse(0, 6.5, 5, 3, "#ff8f9c")
_FROWN = line("M-8 4q8-8 16 0", _INK, 2.4)
_MOUTHS = {
    "happy": _GRIN,
    "laughing": _GRIN,
    "sad": _FROWN,
    "angry": _FROWN,
    "crying": path("M-9 7q1-11 9-11t9 11z", "#6e2434"),
    "scared": line("M-10 3q3-6 7 0t6 0 7 0", _INK, 2.4),
    "surprised": ellipse(0, 2, 5, 6.5, "#6e2434"),
    "asleep": ellipse(0, 2, 3, 2.5, "#6e2434"),
}


class Eye(NamedTuple):
    x: float
    y: float
    radius: float
    lid: str
    """The colour around it."""


class Mouth(NamedTuple):
    x: float
    y: float
    width: float


def draw_features(eyes: Sequence[Eye], mouth: Mouth | None, expression: str | None) -> str:
    feeling = expression or "neutral"
    parts = [at(mouth.x, mouth.y, _MOUTHS.get(feeling, _SMILE), scale=mouth.width / 20)] if mouth else []
    for side, eye in enumerate(eyes):
        strokes = _SHUT.get(feeling, "") + _BROWS.get(feeling, "")
        if feeling in _SHUT:
            parts.append(seamless(circle(eye.x, eye.y, eye.radius + 0.7, eye.lid)))
        if strokes:
            size, pen = min(max(eye.radius, 2.4), eye.radius / 2 + 2.4) / 10, min(1 + eye.radius / 6, 2.6)
            parts.append(
                at(eye.x, eye.y, line(strokes, _INK, round(pen / size, 1)), scale=size, flip=side == 1)
            )
        if feeling == "crying" or (feeling == "sad" and side == 0):
            size = min(max(eye.radius / 5, 0.55), 0.9)
            parts.append(
                at(eye.x + eye.radius * (side - 0.5), eye.y + eye.radius + 9 * size, TEAR, scale=size)
            )
    return "".join(parts)
