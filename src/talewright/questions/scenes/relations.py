"""Where one figure is beside another. Left and right are the reader's."""

import math
from collections.abc import Callable

from talewright.drawing.geometry import place_box
from talewright.questions.scenes.figures import Seen
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH

_BESIDE = 60
"""The widest gap, in scene units, between two things that are next to each other."""
_TOUCHING = 12


def distance(one: Seen, other: Seen) -> float:
    return math.dist(one.centre, other.centre)


def gap(one: Seen, other: Seen) -> float:
    a, b = one.box, other.box
    return math.hypot(max(a.left - b.right, b.left - a.right, 0), max(a.top - b.bottom, b.top - a.bottom, 0))


def _is_on(one: Seen, other: Seen) -> bool:
    """On or in. One that is merely far behind has its foot at the same height, but is drawn long before."""
    box, foot, art = other.box, one.figure, other.art
    if foot.held_by or not box.left < foot.x < box.right or one.depth < other.depth - 6:
        return False
    if art and art.opening:
        opening = place_box(art.opening, other.figure)
        if opening.top - _TOUCHING <= foot.y <= min(opening.bottom + _TOUCHING, box.bottom - 1):
            return True
    if art and art.surface:
        return one.depth > other.depth and abs(foot.y - place_box(art.surface, other.figure).top) <= _TOUCHING
    return one.depth > other.depth and box.top - _TOUCHING <= foot.y < other.centre[1]


def _is_under(one: Seen, other: Seen) -> bool:
    is_lower = one.centre[1] > other.centre[1] and not (_is_on(one, other) or _is_on(other, one))
    return other.box.left < one.figure.x < other.box.right and is_lower


def _wears(one: Seen, other: Seen) -> bool:
    is_up = other.figure.y < one.centre[1] and one.box.left < other.figure.x < one.box.right
    return (
        other.figure.held_by == one.figure.id
        and bool(other.art and other.art.category == "clothes")
        and is_up
    )


def _holds(one: Seen, other: Seen) -> bool:
    return other.figure.held_by == one.figure.id and not _wears(one, other)


RELATIONS: dict[str, Callable[[Seen, Seen], bool]] = {
    "left of": lambda one, other: one.figure.x < other.figure.x,
    "right of": lambda one, other: one.figure.x > other.figure.x,
    "above": lambda one, other: one.box.bottom <= other.centre[1],
    "below": lambda one, other: other.box.bottom <= one.centre[1],
    "under": _is_under,
    "on": _is_on,
    "behind": lambda one, other: one.depth < other.depth and not gap(one, other),
    "in front of": lambda one, other: one.depth > other.depth and not gap(one, other),
    "next to": lambda one, other: gap(one, other) <= _BESIDE,
    "holding": _holds,
    "held by": lambda one, other: _holds(other, one),
    "wearing": _wears,
    "taller than": lambda one, other: one.box.height > other.box.height,
    "shorter than": lambda one, other: one.box.height < other.box.height,
    "bigger than": lambda one, other: one.area > other.area,
    "smaller than": lambda one, other: one.area < other.area,
}
PARTS: dict[str, Callable[[Seen], bool]] = {
    "in the middle": lambda one: SCENE_WIDTH / 3 <= one.figure.x <= 2 * SCENE_WIDTH / 3,
    "on the left": lambda one: one.figure.x < SCENE_WIDTH / 2,
    "on the right": lambda one: one.figure.x > SCENE_WIDTH / 2,
    "in the sky": lambda one: one.figure.y < SCENE_HEIGHT / 2,
}
"""Of the picture."""
EXTREMES: dict[str, Callable[[Seen], float]] = {
    "leftmost": lambda one: -one.figure.x,
    "rightmost": lambda one: one.figure.x,
    "highest": lambda one: -one.centre[1],
    "lowest": lambda one: one.centre[1],
    "tallest": lambda one: one.box.height,
    "shortest": lambda one: -one.box.height,
    "biggest": lambda one: one.area,
    "smallest": lambda one: -one.area,
}
