"""Composing a picture: how close the camera is, who stands where, and what goes behind and before them."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from talewright.draw.backgrounds import Backdrop
from talewright.draw.geometry import Box, Sprite
from talewright.draw.staging.clusters import Cluster, Piece, assemble, bounds
from talewright.draw.staging.floor import Floor, Wish
from talewright.draw.staging.roles import Role
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Background

SHOTS = {"wide": 1.18, "middle": 1.45, "close": 1.75}
_MOVING = ("walk", "run", "ride", "swim")
_HEADROOM = 26
# Things of this size or more stand back, as scenery does.
_BULKY = 125


@dataclass(frozen=True)
class Framing:
    shot: str
    mirrored: bool
    """Whether the leading figure faces left."""


@dataclass
class _Unit:
    root: Role
    pieces: Cluster

    def __post_init__(self) -> None:
        self.box = bounds(self.pieces)
        self.roles = [piece.role for piece in self.pieces]
        self.lead = next((role for role in self.roles if role.character), self.root)


def compose(
    roles: Sequence[Role],
    background: Background,
    backdrop: Backdrop,
    framing: Framing,
    draw: Callable[[Role], Sprite],
    luck: random.Random,
) -> tuple[Background, list[Piece]]:
    """Return the framed background, and the roles that there is room for, from back to front."""
    return _Composition(roles, background, backdrop, framing, draw, luck).compose()


class _Composition:
    def __init__(
        self,
        roles: Sequence[Role],
        background: Background,
        backdrop: Backdrop,
        framing: Framing,
        draw: Callable[[Role], Sprite],
        luck: random.Random,
    ) -> None:
        self.background, self.backdrop, self.framing, self.luck = background, backdrop, framing, luck
        self.floor = Floor()
        units = [_Unit(role, assemble(role, roles, draw)) for role in roles if role.tie is None]
        units.sort(key=lambda unit: min(roles.index(role) for role in unit.roles))
        self.fixed = [unit for unit in units if unit.root.fixed]
        self.units = [unit for unit in units if not unit.root.fixed]
        self.row = self._row()
        self.scale = self._scale()

    def compose(self) -> tuple[Background, list[Piece]]:
        if not self.fixed and self.background.art.startswith("builtin:"):
            zoom = min(max(1 + (self.scale - SHOTS["wide"]) * 0.62, 1), 1.7)
            pan = self.luck.uniform(0.3, 1) * self.luck.choice((-1, 1)) if zoom > 1.02 else 0
            self.background = self.background.replace(zoom=round(zoom, 2), pan=round(pan, 2))
        self._fix_pinned()
        wishes = self._row_wishes()
        for unit in self.units:
            if unit in self.row:
                self.floor.place(unit.pieces, wishes[self.row.index(unit)])
        for unit in sorted(self.units, key=lambda unit: -unit.box.height * (not unit.lead.character)):
            if unit not in self.row:
                self.floor.place(unit.pieces, self._wish_around(unit))
        return self.background, self.floor.pieces()

    def _fix_pinned(self) -> None:
        placed = []
        for unit in self.fixed:
            figure = unit.root.fixed
            assert figure
            pieces = [piece.moved(figure.x, figure.y, figure.scale, figure.flip) for piece in unit.pieces]
            placed.append((figure.y, pieces))
            self.floor.fix([piece for piece in pieces if piece.role.fixed], figure.y)
        for depth, pieces in placed:
            own = next(index for index, piece in enumerate(pieces) if piece.role.fixed)
            for index, piece in enumerate(pieces):
                layer = depth + (index - own) * 0.001
                if index != own and self.floor.admits([piece], layer):
                    self.floor.fix([piece], layer)

    def _row(self) -> list[_Unit]:
        """Return what the picture is about, in order from the leading figure to those whom it faces."""
        people = [unit for unit in self.units if unit.lead.character]
        if not people:
            subjects = [unit for unit in self.units if unit.root.medium not in ("sky", "wall")]
            return [] if self.fixed else sorted(subjects, key=lambda unit: unit.root.pose is None)[:2]
        first, target = people[0], people[0].lead.towards
        with_first = [unit for unit in people[1:] if unit.lead.key == first.lead.key and len(people) > 2]
        others = [unit for unit in people[1:] if unit not in with_first]
        others.sort(key=lambda unit: target not in unit.roles)
        if len(others) > 2:
            behind = len(people) // 2 - 1 - len(with_first)
            with_first += [others.pop() for _ in range(behind)]
        focus = [
            unit
            for unit in self.units
            if unit not in people and unit.root.medium == "ground" and unit.box.height < 200
            if any(person.lead.towards is unit.root for person in people)
        ]
        return [*with_first, first, *focus[:1], *others]

    def _scale(self) -> float:
        scale = SHOTS[self.framing.shot]
        if not self.row:
            return scale
        largest = max(max(unit.box.height, unit.box.width * 0.7) for unit in self.row)
        scale *= min(max(118 / largest, 1), 2)
        standing = [unit for unit in self.row if unit.root.medium == "ground"] or self.row
        tallest = max(unit.box.height for unit in standing)
        clutter = sum(
            unit.box.width for unit in self.units if unit not in self.row and unit.root.medium == "ground"
        )
        width = sum(unit.box.width for unit in self.row) + clutter * 0.4
        return max(
            min(scale, (self.backdrop.ground[1] - _HEADROOM) / tallest, SCENE_WIDTH * 0.9 / width), 0.75
        )

    def _row_wishes(self) -> list[Wish]:
        if not self.row:
            return []
        back, front = self.backdrop.ground_in(self.background)
        widths = [unit.box.width * self.scale for unit in self.row]
        spare = SCENE_WIDTH - sum(widths)
        embrace = any(unit.lead.pose == "hug" for unit in self.row)
        gap = -10 if embrace else min(spare / (len(widths) + 1.5), self.luck.uniform(45, 110))
        spare -= gap * (len(widths) - 1)
        # Off centre, with more room ahead of the leading figure than behind it.
        x = spare * self.luck.uniform(*((0.22, 0.42) if len(widths) == 1 else (0.3, 0.6)))
        first = next((unit for unit in self.units if unit in self.row), self.row[0])
        together = first.lead.chasing or all(unit.lead.pose in _MOVING for unit in self.row if unit.lead.pose)
        wishes = []
        for index, (unit, width) in enumerate(zip(self.row, widths, strict=True)):
            distance = abs(index - self.row.index(first))
            depth = (
                0.12
                if distance == 0 or embrace
                else (0.6, 0.25)[distance % 2 == 0] * self.luck.uniform(0.6, 1.2)
            )
            depth = 0 if unit.root.pose is None and unit.box.height < _BULKY else depth
            faces_back = index > self.row.index(first) and not together and unit.lead.pose is not None
            faces_back |= index > self.row.index(first) and not together and unit.lead.character is not None
            middle = SCENE_WIDTH - x - width / 2 if self.framing.mirrored else x + width / 2
            y, scale = front - (front - back) * depth, self.scale * (1 - 0.14 * depth)
            wishes.append(self._in_its_element(unit, middle, y, scale, faces_back != self.framing.mirrored))
            x += width + gap
        return wishes

    def _wish_around(self, unit: _Unit) -> Wish:
        """Wish for a place near whoever attends to a thing, or else where the picture is emptiest."""
        back, front = self.backdrop.ground_in(self.background)
        pieces = self.floor.pieces()
        twin = next(
            (piece for piece in pieces if piece.role.art is unit.root.art and not piece.role.tie), None
        )
        user = next((piece for piece in pieces if piece.role.towards in unit.roles), None)
        is_bulky = max(unit.box.height, unit.box.width) >= _BULKY
        scale = min(self.scale, 1.5) * 0.8 if is_bulky else min(self.scale, 1.9)
        if twin and not is_bulky:
            x = twin.x + twin.box.width * self.luck.choice((-0.9, 0.9))
        elif user:
            x = user.x + (user.box.width / 2 + unit.box.width * scale * 0.7 + 20) * (-1 if user.flip else 1)
        else:
            spots = [self.luck.uniform(70, SCENE_WIDTH - 70) for _ in range(8)]
            x = max(spots, key=lambda spot: min((abs(spot - piece.x) for piece in pieces), default=0))
        y = back if is_bulky else self.luck.uniform(back + (front - back) * 0.4, front)
        scale = min(scale, (y - 8) / unit.box.height)
        centre = sum(piece.x for piece in pieces) / len(pieces) if pieces else SCENE_WIDTH / 2
        return self._in_its_element(
            unit, x, y, scale, x > centre and unit.root.art is not None and bool(unit.root.art.face)
        )

    def _in_its_element(self, unit: _Unit, x: float, y: float, scale: float, flip: bool) -> Wish:
        back, front = self.backdrop.ground_in(self.background)
        medium, water = unit.root.medium, self.backdrop.water_in(self.background)
        top, bottom = back, front
        left, right = 20.0, SCENE_WIDTH - 20.0
        if medium == "water" and water and self.backdrop.medium != "water":
            # A swimmer's head and a boat's mast stand above the water, but a fish is wholly in it.
            is_afloat = unit.root.is_doll or (
                unit.root.art is not None and unit.root.art.category == "vehicle"
            )
            scale = min(scale * 0.9, water.height * (3 if is_afloat else 1.1) / unit.box.height)
            top, bottom = water.bottom - water.height * 0.3, water.bottom - 4
            half = min(unit.box.width * scale, water.width - 50) / 2
            left, right, y = water.left + half, water.right - half, bottom
        elif medium != "ground":
            scale = min(scale, 1.2) if medium in ("sky", "wall") else scale
            scale = min(scale, (250 if medium == "water" else 200) / unit.box.height)
            height = unit.box.height * scale
            lowest = {"water": SCENE_HEIGHT - 60, "air": 270 if unit in self.row else 215}.get(medium, 170)
            top, bottom = height + 20, max(lowest, height + 30)
            y = top + (bottom - top) * self.luck.uniform(*((0.5, 0.95) if unit in self.row else (0.1, 0.7)))
        return Wish(min(max(x, left), right), y, scale, flip, Box(left, top, right, bottom))
