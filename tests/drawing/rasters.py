"""Pixels of a drawing, as resvg sees it."""

import io
from collections.abc import Iterator, Sequence

import numpy as np
import resvg_py
from PIL import Image

from talewright.drawing.geometry import Box, place_box
from talewright.drawing.render import sprite_of
from talewright.drawing.svg import at, svg_document
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Character, Figure, Scene

# A face is hidden if more than this share of its box is painted over. Less is a neighbour's soft edge.
_MAX_COVERED = 0.02
# A drawing may reach this far beyond its box when it is tilted or has an emotion symbol.
_OVERHANG = 45


def pixels(svg: str, width: int | None = None) -> np.ndarray:
    png = resvg_py.svg_to_bytes(svg_string=svg, width=width, skip_system_fonts=True)
    return np.asarray(Image.open(io.BytesIO(bytes(png))).convert("RGBA")).astype(int)


def sprite_pixels(svg: str, side: int = 360) -> np.ndarray:
    """Draw a sprite with its origin 10 pixels above the middle of the bottom edge."""
    return pixels(svg_document(at(side / 2, side - 10, svg), side, side))


def hidden_faces(scene: Scene, cast: Sequence[Character]) -> Iterator[Figure]:
    """Yield the figures whose face is off the page or painted over, going by pixels rather than by boxes."""
    drawn = [(figure, sprite_of(figure, cast)) for figure in scene.figures]
    for place, (figure, sprite) in enumerate(drawn, 1):
        if sprite.face is None:
            continue
        face = place_box(sprite.face, figure)
        if min(face.left, face.top, SCENE_WIDTH - face.right, SCENE_HEIGHT - face.bottom) < 0:
            yield figure
            continue
        in_front = [
            at(other.x - face.left, other.y - face.top, its.svg, scale=other.scale, flip=other.flip)
            for other, its in drawn[place:]
            if place_box(_with_overhang(its.box), other).overlap(face)
        ]
        svg = svg_document("".join(in_front), max(round(face.width), 1), max(round(face.height), 1))
        if in_front and pixels(svg)[..., 3].mean() / 255 > _MAX_COVERED:
            yield figure


def _with_overhang(box: Box) -> Box:
    return Box(box.left - _OVERHANG, box.top - _OVERHANG, box.right + _OVERHANG, box.bottom + _OVERHANG)
