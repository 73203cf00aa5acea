"""A role with a position, and the room that it takes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from talewright.drawing.acting import TILTS, mark_size
from talewright.drawing.geometry import Box, Sprite, place_box
from talewright.drawing.staging.roles import Role

_CROWN_AND_TRUNK = (Box(0, 0, 1, 0.58), Box(0.37, 0.58, 0.63, 1))
# The parts that are solid, as shares of the whole, for art that someone may be seen through.
_SOLID_PARTS = {
    "tree": _CROWN_AND_TRUNK,
    "apple-tree": _CROWN_AND_TRUNK,
    "fruit-tree": _CROWN_AND_TRUNK,
    "tree-branch": (Box(0, 0, 0.6, 0.36), Box(0.1, 0.36, 0.3, 1)),
    "bathtub": (Box(0, 0.3, 1, 1), Box(0.5, 0, 1, 0.3)),
}


@dataclass(frozen=True)
class Piece:
    role: Role
    sprite: Sprite
    x: float = 0
    y: float = 0
    scale: float = 1
    flip: bool = False

    def moved(self, x: float, y: float, scale: float = 1, flip: bool = False) -> Piece:
        """Scale and flip it about the origin, then shift it."""
        across = self.x * scale * (-1 if flip else 1)
        return Piece(
            self.role, self.sprite, x + across, y + self.y * scale, self.scale * scale, self.flip != flip
        )

    @cached_property
    def box(self) -> Box:
        return place_box(self.sprite.box, self)

    @cached_property
    def face(self) -> Box | None:
        return self.sprite.face and place_box(self.sprite.face, self)

    @property
    def is_a_tree(self) -> bool:
        return _SOLID_PARTS.get(self.role.art_name) is _CROWN_AND_TRUNK

    @cached_property
    def solid_parts(self) -> list[Box]:
        box = self.sprite.box
        left, top, width, height = box.left, box.top, box.width, box.height
        return [
            place_box(Box(left + a * width, top + b * height, left + c * width, top + d * height), self)
            for a, b, c, d in _SOLID_PARTS.get(self.role.art_name, ())
        ] or [self.box]

    @cached_property
    def painted(self) -> list[Box]:
        """Return all that it may paint over. One with no joints tilts, and wears its feeling overhead."""
        role, box = self.role, self.sprite.box
        if role.is_doll or not (role.pose or role.expression):
            return self.solid_parts
        lean = max(box.width, box.height) * (0.22 if role.pose in TILTS else 0)
        boxes = [Box(box.left - lean, box.top - lean, box.right + lean, box.bottom + lean)]
        if role.expression not in (None, "neutral") or role.pose == "sleep":
            x, reach = (self.sprite.face or box).right, 22 * mark_size(box) + lean
            boxes.append(Box(x - reach, box.top - reach * 1.6, x + reach, box.top))
        return [place_box(each, self) for each in boxes]


Cluster = list[Piece]
"""Pieces that move as one, from back to front."""


def outline(pieces: Iterable[Piece]) -> Box:
    """Return what must be on the page of them. The top of a tree need not be."""
    boxes = (
        piece.box._replace(top=piece.box.bottom - piece.box.height * 0.6) if piece.is_a_tree else piece.box
        for piece in pieces
    )
    left, top, right, bottom = zip(*boxes, strict=True)
    return Box(min(left), min(top), max(right), max(bottom))


def hides_a_face(front: Iterable[Piece], back: Sequence[Piece]) -> bool:
    faces = [piece.face for piece in back if piece.face]
    return any(part.overlap(face) for piece in front for face in faces for part in piece.painted)
