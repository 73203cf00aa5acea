"""Faults that need no labels: a face that is hidden, and a picture that repeats the one before."""

import io
from collections.abc import Callable, Iterator, Sequence

from talewright.drawing.geometry import Box, place_box
from talewright.drawing.render import sprite_of
from talewright.drawing.svg import at, svg_document
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Character, Figure, Scene

# More than this share of a face's box, painted over, hides it. Less is the soft edge of a neighbour.
_MAX_COVERED = 0.02
# A drawing may reach this far beyond its box: a tilt, or the sparkles of a feeling.
_OVERHANG = 45


def hidden_faces(scene: Scene, cast: Sequence[Character], to_png: Callable[[str], bytes]) -> Iterator[Figure]:
    """Yield the figures whose face is off the page or painted over, going by pixels rather than by boxes."""
    from PIL import Image, ImageStat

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
        if in_front:
            png = to_png(
                svg_document("".join(in_front), max(round(face.width), 1), max(round(face.height), 1))
            )
            alpha = Image.open(io.BytesIO(png)).convert("RGBA").getchannel("A")
            if ImageStat.Stat(alpha).mean[0] / 255 > _MAX_COVERED:
                yield figure


def _with_overhang(box: Box) -> Box:
    return Box(box.left - _OVERHANG, box.top - _OVERHANG, box.right + _OVERHANG, box.bottom + _OVERHANG)
