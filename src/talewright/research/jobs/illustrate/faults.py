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


def has_same_content(one: Scene, other: Scene) -> bool:
    """Whether two scenes have the same place, figures, poses and faces, however they are framed."""
    settings = {(each.art, each.time, each.weather) for each in (one.background, other.background)}
    return len(settings) == 1 and sorted(map(_content, one.figures)) == sorted(map(_content, other.figures))


def is_same_picture(one: Scene, other: Scene) -> bool:
    """Whether, besides, no figure has turned, moved a twentieth of the page or grown by a tenth."""
    if not has_same_content(one, other):
        return False
    if not one.figures:
        shift = one.background.pan * (one.background.zoom - 1) - other.background.pan * (
            other.background.zoom - 1
        )
        return abs(one.background.zoom - other.background.zoom) < 0.1 and abs(shift) < 0.1
    before, after = (
        sorted(scene.figures, key=lambda each: (_content(each), each.x)) for scene in (one, other)
    )
    return all(
        a.flip == b.flip
        and abs(complex(a.x - b.x, a.y - b.y)) < SCENE_WIDTH / 20
        and 0.9 < a.scale / b.scale < 1.1
        for a, b in zip(before, after, strict=True)
    )


def _content(figure: Figure) -> list[str]:
    return [each or "" for each in (figure.cast, figure.art, figure.pose, figure.expression, figure.colour)]


def _with_overhang(box: Box) -> Box:
    return Box(box.left - _OVERHANG, box.top - _OVERHANG, box.right + _OVERHANG, box.bottom + _OVERHANG)
