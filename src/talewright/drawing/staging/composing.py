"""Composing a picture: how close the camera is, who stands where, and what goes behind and before them."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

from talewright.drawing.backgrounds import Backdrop
from talewright.drawing.geometry import Box, Sprite
from talewright.drawing.staging.clusters import assemble
from talewright.drawing.staging.floor import Floor, Wish
from talewright.drawing.staging.pieces import Cluster, Piece, outline
from talewright.drawing.staging.props import is_alive
from talewright.drawing.staging.roles import Role
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Background

SHOTS = {"wide": 1.28, "middle": 1.55, "close": 1.85}
"""The scale of a child in each."""

_MOVING = ("walk", "run", "ride", "swim")
_HEADROOM = 22
_CLEARANCE = 35
# Things of this size or more stand back, as scenery does.
_BULKY = 125
# The camera comes closer to anyone smaller than this.
_SMALL = 135
# How far marks may take the scale from the one at which everything fits the shot.
_SHRINK, _GROW = 0.72, 1.05


@dataclass(frozen=True)
class Framing:
    shot: str
    mirrored: bool = False
    """Whether the leading figure faces left."""


class _Unit:
    """A role with all that is tied to it."""

    def __init__(self, root: Role, pieces: Cluster) -> None:
        self.root, self.pieces = root, pieces
        self.box = outline(pieces)
        self.roles = [piece.role for piece in pieces]
        self.lead = next((role for role in self.roles if role.character), root)
        self.is_alive = bool(self.lead.character or (root.art and is_alive(root.art)))
        self.is_scenery = max(piece.box.height for piece in pieces) >= 200
        self.is_bulky = max(self.box.height, self.box.width) >= _BULKY

    @property
    def marked_scale(self) -> float:
        assert self.root.mark
        return self.root.mark.scale / next(piece.scale for piece in self.pieces if piece.role is self.root)


class Composition:
    def __init__(
        self,
        roles: Sequence[Role],
        backdrop: Backdrop,
        framing: Framing,
        draw: Callable[[Role], Sprite],
        luck: random.Random,
    ) -> None:
        self.backdrop, self.framing, self.luck = backdrop, framing, luck
        units = [_Unit(role, assemble(role, roles, draw)) for role in roles if role.tie is None]
        units.sort(key=lambda unit: min(map(roles.index, unit.roles)))
        self.fixed = [unit for unit in units if unit.root.fixed]
        self.units = [unit for unit in units if not unit.root.fixed]
        self._enlarge_a_small_hero()
        self.row = self._row()
        self.scale = self._scale()
        if marked := [unit.marked_scale for unit in self.units if unit.root.mark and unit.is_alive]:
            self.scale = min(max(median(marked), self.scale * _SHRINK), self.scale * _GROW)

    def frame(self, background: Background) -> Background:
        """Crop the backdrop to suit the size of the figures."""
        zoom = min(max(1 + (self.scale - SHOTS["wide"]) * 0.65, 1), 1.6)
        pan = self.luck.uniform(0.3, 1) * self.luck.choice((-1, 1)) if zoom > 1.02 else 0
        return background.replace(zoom=round(zoom, 2), pan=round(pan, 2))

    def arrange(self, background: Background) -> list[Piece]:
        """Return the roles that there is room for, from back to front."""
        stage = _Stage(self.backdrop, background, self.luck)
        floor = Floor()
        floor.pin([unit.pieces for unit in self.fixed])
        wishes = dict(zip(self.row, self._row_wishes(stage), strict=True))
        marked = [unit for unit in self.units if unit.root.mark and (unit.is_alive or unit in self.row)]
        wishes |= {unit: self._wish_at_mark(unit, stage, self.scale) for unit in marked}
        rest = [unit for unit in self.units if unit not in wishes]
        for unit in self.units:
            if unit in wishes:
                floor.place(unit.pieces, wishes[unit])
        for unit in sorted(rest, key=lambda unit: -unit.box.height):
            floor.place(unit.pieces, self._wish_around(unit, floor.pieces(), stage))
        return floor.pieces()

    def _enlarge_a_small_hero(self) -> None:
        """Keep a fish in view beside a whale."""
        if self.units and (hero := self.units[0]).root.character and hero.root.art:
            largest = max(unit.box.height for unit in self.units if unit.is_alive)
            growth = min(max(largest * 0.55 / max(hero.box.width, hero.box.height), 1), 1.7)
            self.units[0] = _Unit(hero.root, [piece.moved(0, 0, growth) for piece in hero.pieces])

    def _row(self) -> list[_Unit]:
        """Return what the picture is about, in order from the leading figure to those whom it faces."""
        people = [unit for unit in self.units if unit.lead.character]
        things = [
            unit for unit in self.units if unit not in people and unit.root.medium not in ("sky", "wall")
        ]
        things = [unit for unit in things if sum(other.root.art is unit.root.art for other in things) == 1]
        if not people:
            return [] if self.fixed else sorted(things, key=lambda unit: not unit.is_alive)[:2]
        if len(people) < 3:
            people += [unit for unit in things if unit.is_alive][: 3 - len(people)]
        first, *others = people
        party = [unit for unit in others if unit.lead.key == first.lead.key and len(people) > 2][:1]
        others = sorted(
            (u for u in others if u not in party), key=lambda u: first.lead.towards not in u.roles
        )
        party += [others.pop() for _ in range(len(people) // 2 - 1 - len(party))]
        near = [u for u in things if u not in people and u.root.medium == "ground" and not u.is_scenery]
        used = [unit for unit in near if any(person.lead.towards in unit.roles for person in people)]
        return [*party, first, *(used or [unit for unit in near if not unit.is_bulky])[:1], *others]

    def _scale(self) -> float:
        scale = SHOTS[self.framing.shot]
        subjects = self.row or self.units
        if not subjects or self.fixed:
            return scale
        largest = max(max(unit.box.height, unit.box.width * 0.7) for unit in subjects)
        scale *= min(max(_SMALL / largest, 1), 1.9)
        tallest = max(unit.box.height if unit.is_alive else unit.pieces[0].box.height for unit in subjects)
        clutter = sum(
            unit.box.width for unit in self.units if unit not in self.row and unit.root.medium == "ground"
        )
        width = sum(unit.box.width for unit in self.row) + clutter * (0.4 if self.row else 0.8)
        # A wide shot of someone tall must still look wider than a close one.
        room = (self.backdrop.ground[1] - _HEADROOM) * (SHOTS[self.framing.shot] / SHOTS["close"]) ** 0.5
        return max(min(scale, room / tallest, SCENE_WIDTH * 0.95 / max(width, 1)), 0.8)

    def _row_wishes(self, stage: "_Stage") -> list[Wish]:
        if not self.row:
            return []
        widths = [unit.box.width * self.scale for unit in self.row]
        spare = SCENE_WIDTH - sum(widths)
        gap = min(spare / (len(widths) + 1.5), self.luck.uniform(35, 95))
        spare -= gap * (len(widths) - 1)
        # Off centre, with more room ahead of the leading figure than behind it.
        x = spare * self.luck.uniform(*((0.16, 0.44) if len(widths) == 1 else (0.25, 0.65)))
        first = next(unit for unit in self.units if unit in self.row)
        together = first.lead.chasing or all(unit.lead.pose in _MOVING for unit in self.row if unit.is_alive)
        wishes = []
        for place, (unit, width) in enumerate(zip(self.row, widths, strict=True), -self.row.index(first)):
            # The lead stands in front, and the others a step back and a step forward by turns.
            depth = (0.5 if place % 2 else 0.15) * self.luck.uniform(0.5, 1.3) if place else 0.06
            depth = depth if unit.is_alive or unit.is_bulky else 0
            faces_back = place > 0 and unit.is_alive and not together
            middle = SCENE_WIDTH - x - width / 2 if self.framing.mirrored else x + width / 2
            flip = faces_back != self.framing.mirrored and (unit.is_alive or unit.root.art_name != "clock")
            wishes.append(
                stage.wish(unit, middle, depth, self.scale * (1 - 0.12 * depth), flip, is_main=True)
            )
            x += width + gap
        return wishes

    def _wish_at_mark(self, unit: _Unit, stage: "_Stage", scale: float) -> Wish:
        """Sizes come from the one scale of the picture, so that they stay true to each other."""
        assert unit.root.mark
        x, y, _, flip = unit.root.mark
        depth = min(max((stage.front - y) / max(stage.front - stage.back, 1), 0), 1)
        flip = flip and unit.root.art_name != "clock"
        return stage.wish(unit, x, depth, scale * (1 - 0.12 * depth), flip, is_main=unit in self.row)

    def _wish_around(self, unit: _Unit, placed: Sequence[Piece], stage: "_Stage") -> Wish:
        """Wish for a place by its like or by whoever attends to it, or else where the picture is emptiest."""
        twin = next((piece for piece in placed if piece.role.art is unit.root.art), None)
        user = next((piece for piece in placed if piece.role.towards in unit.roles), None)
        stands_back = unit.is_bulky and bool(self.row or self.fixed)
        scale = min(self.scale, 1.6) * 0.85 if stands_back else min(self.scale, 2.2) * 0.92
        if unit.root.mark:
            return self._wish_at_mark(unit, stage, scale)
        if twin and not stands_back:
            x = twin.x + twin.box.width * self.luck.choice((-1.1, 1.1))
        elif user:
            x = user.x + (user.box.width / 2 + unit.box.width * scale * 0.7 + 20) * (-1 if user.flip else 1)
        else:
            spots = [self.luck.uniform(90, SCENE_WIDTH - 90) for _ in range(8)]
            x = max(
                spots,
                key=lambda spot: min((abs(spot - piece.x) for piece in placed), default=-abs(spot - 350)),
            )
        centre = sum(piece.x for piece in placed) / len(placed) if placed else SCENE_WIDTH / 2
        depth = 1 if stands_back else self.luck.uniform(0, 0.8)
        return stage.wish(
            unit, x, depth, scale * (1 - 0.1 * depth), unit.is_alive and x > centre, is_main=False
        )


class _Stage:
    """The ground, the water and the air of a framed backdrop."""

    def __init__(self, backdrop: Backdrop, background: Background, luck: random.Random) -> None:
        self.back, self.front = backdrop.ground_in(background)
        self.surface = backdrop.water_in(background) if backdrop.medium == "air" else None
        self.luck = luck

    def wish(self, unit: _Unit, x: float, depth: float, scale: float, flip: bool, *, is_main: bool) -> Wish:
        """Return a wish in the unit's own element. Depth runs from 0 at the front to 1 at the back."""
        medium, height = unit.root.medium, unit.box.height
        zone = Box(20, self.back, SCENE_WIDTH - 20, self.front)
        y = self.front - zone.height * depth
        if medium == "water" and (water := self.surface):
            # A swimmer's head and a boat's mast stand above the water, but a fish is wholly in it.
            is_submerged = unit.root.art is not None and unit.root.art.face is not None
            scale = min(scale * 0.9, water.height * (1.15 if is_submerged else 2.8) / height)
            half = min(unit.box.width * scale, water.width - 50) / 2
            zone = Box(
                water.left + half, water.bottom - water.height * 0.3, water.right - half, water.bottom - 4
            )
            y = zone.bottom
        elif medium != "ground":
            lowest: float = {"water": SCENE_HEIGHT - 60, "air": 280 if is_main else 215}.get(medium, 170)
            # Over water, anything as low as the horizon would seem to float on it.
            lowest = min(lowest, self.surface.top - _CLEARANCE) if self.surface else lowest
            scale = min(scale, 1.3 if medium in ("sky", "wall") else scale, (lowest - 26) / height)
            zone = Box(20, height * scale + 16, SCENE_WIDTH - 20, lowest)
            y = zone.top + zone.height * self.luck.uniform(*((0.4, 0.95) if is_main else (0.1, 0.8)))
        return Wish(min(max(x, zone.left), zone.right), y, min(scale, (y - 8) / height), flip, zone)
