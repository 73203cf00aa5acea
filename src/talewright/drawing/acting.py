"""How a character with no joints acts: it tilts for a pose, and a small mark shows its feeling."""

import math
from dataclasses import replace

from talewright.drawing.colours import mix
from talewright.drawing.features import TEAR
from talewright.drawing.geometry import Box, Sprite
from talewright.drawing.shapes import at, circle, line, path, star

_SPARKLES = star(-3, 4, 9, "#ffc93c", 4, 0.4) + star(11, -8, 6, "#ffc93c", 4, 0.4)
_MARKS = {
    "happy": _SPARKLES,
    "laughing": _SPARKLES + line("M-14-4l-5-6M-2-10v-8M12 6l8 1", "#ff9a3d", 2.4),
    "sad": at(0, 8, TEAR, turn=-20),
    "crying": at(-4, 8, TEAR, turn=-130, scale=0.8) + at(9, 14, TEAR, turn=-100, scale=0.8),
    "angry": line("M-10-3q7 0 7-7M3-10q0 7 7 7M10 3q-7 0-7 7M-3 10q0-7-7-7", "#e8403a", 3),
    "scared": line("M-12 0l3-6-4-3 3-6M0 4l5-5-3-4 5-5M8 13l6-3-1-5 6-3", "#6f7fd1", 2.2),
    "surprised": path("M-4-16h8L2 4h-4z", "#ff9a3d") + circle(0, 10, 3, "#ff9a3d"),
    "asleep": line("M-8 4h8l-8 9h8M4-14h12L4-1h12", "#8a97e6", 2.4),
}
# Degrees clockwise, for a figure that faces right.
TILTS = {"run": 6, "jump": -14, "fly": -10, "swim": -6, "dance": -10, "climb": -24, "fall": 28, "reach": -9}
FOLDED_WINGS = ("owl", "parrot", "crow")
"""The birds that are drawn perching."""
_WING = "M8 4Q10-34-30-52q-2 9 3 14-8-3-15-2 1 9 9 14-7 0-12 3 10 24 53 27z"


def with_spread_wings(sprite: Sprite, colour: str) -> Sprite:
    size, y = sprite.box.height / 90, sprite.box.top * 0.45
    far = at(0, y, path(_WING, mix(colour, "#000000", 0.2)), scale=size, turn=-50)
    near = at(-4 * size, y, path(_WING, mix(colour, "#ffffff", 0.2)), scale=size, turn=-8)
    return replace(sprite, svg=far + sprite.svg + near)


def mark_size(box: Box) -> float:
    """Return the scale of the mark of feeling over a figure this large."""
    return min(max(box.height / 100, 0.65), 1.2)


def act(sprite: Sprite, pose: str | None, expression: str | None) -> Sprite:
    """Return the sprite in a pose and with a feeling. Those that it cannot show leave it as it is."""
    face = sprite.face or sprite.box
    size = mark_size(sprite.box)
    svg = sprite.svg
    if expression in _MARKS:
        svg += at(face.right, sprite.box.top - 15 * size, _MARKS[expression], scale=size)
    tilt = TILTS.get(pose or "", 0)
    if not tilt:
        return replace(sprite, svg=svg)

    middle = sprite.box.top / 2
    cos, sin = math.cos(math.radians(tilt)), math.sin(math.radians(tilt))

    def turned(x: float, y: float) -> tuple[float, float]:
        return x * cos - (y - middle) * sin, middle + x * sin + (y - middle) * cos

    x, y = turned((face.left + face.right) / 2, (face.top + face.bottom) / 2)
    return Sprite(
        f'<g transform="rotate({tilt} 0 {middle:.1f})">{svg}</g>',
        sprite.box,
        sprite.face and Box(x - face.width / 2, y - face.height / 2, x + face.width / 2, y + face.height / 2),
        sprite.grip and turned(*sprite.grip),
    )
