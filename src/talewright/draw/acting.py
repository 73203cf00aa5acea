"""How a character with no joints acts: it tilts for a pose, and a small mark shows its feeling."""

import math
from dataclasses import replace

from talewright.draw.geometry import Box, Sprite
from talewright.draw.shapes import at, circle, line, path, star

_DROP = "M0-8q9 13 0 14-9-1 0-14z"
_HEART = "M0 8C-17-3-6-14 0-5 6-14 17-3 0 8z"
_SNORE = line("M-8 4h8l-8 9h8M4-14h12L4-1h12", "#6f7fd1", 2.4)
_SPARKLES = star(-3, 4, 9, "#ffc93c", 4, 0.4) + star(11, -8, 6, "#ffc93c", 4, 0.4)
_MARKS = {
    "happy": _SPARKLES,
    "excited": _SPARKLES + line("M-14-4l-5-6M-2-10v-8M12 6l8 1", "#ff9a3d", 2.4),
    "laughing": _SPARKLES + line("M-14-4l-5-6M-2-10v-8M12 6l8 1", "#ff9a3d", 2.4),
    "love": at(-4, 4, path(_HEART, "#ff5d86")) + at(11, -8, path(_HEART, "#ff8fb0"), scale=0.7),
    "shy": at(0, 4, path(_HEART, "#ff9fb9"), scale=0.8),
    "angry": line("M-10-3q7 0 7-7M3-10q0 7 7 7M10 3q-7 0-7 7M-3 10q0-7-7-7", "#e8403a", 3),
    "surprised": path("M-4-16h8L2 4h-4z", "#ff9a3d") + circle(0, 10, 3, "#ff9a3d"),
    "scared": at(-4, 5, path(_DROP, "#6cc6f5"), turn=25) + at(9, -3, path(_DROP, "#6cc6f5"), turn=50),
    "worried": at(0, 5, path(_DROP, "#6cc6f5"), turn=20),
    "confused": line("M-6-8q1-7 7-7 9 2 4 10-5 4-5 8", "#8a63dd", 3.2) + circle(0, 10, 2.4, "#8a63dd"),
    "sleepy": _SNORE,
    "asleep": _SNORE,
}
_TEARFUL = ("sad", "crying")
# Degrees clockwise, for a figure that faces right.
_TILTS = {"run": 6, "jump": -14, "fly": -10, "swim": -6, "dance": -10, "climb": -24, "fall": 28, "reach": -9}


def act(sprite: Sprite, pose: str | None, expression: str | None) -> Sprite:
    """Return the sprite in a pose and with a feeling. Those that it cannot show leave it as it is."""
    face = sprite.face or sprite.box
    size = min(max(sprite.box.height / 90, 0.8), 1.3)
    feeling = "asleep" if pose == "sleep" else expression
    svg = sprite.svg
    if feeling in _TEARFUL:
        tear = path(_DROP, "#6cc6f5")
        cheek = face.left + face.width * 0.35, face.top + face.height * 0.85
        svg += at(*cheek, tear, at(-5, 13, tear, scale=0.7), scale=size * 0.75)
    elif feeling in _MARKS:
        svg += at(face.right + 2 * size, min(face.top, sprite.box.top + 14) - 12 * size, _MARKS[feeling], scale=size)
    tilt = _TILTS.get(pose or "", 0)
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
