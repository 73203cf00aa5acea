"""Lays out a picture: how close the shot is, and where each cluster of figures goes.

Each cluster gets a target position, and then the cheapest place near it, by distance, shrinking and
overlap. A place that would hide a face or put one off the page is never taken.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from statistics import median
from typing import NamedTuple

from talewright.drawing.backgrounds.backdrop import Backdrop
from talewright.drawing.geometry import Box, Sprite
from talewright.drawing.staging.clusters import Cluster, Piece, bounding_box, build_cluster, hides_a_face
from talewright.drawing.staging.specs import FigureSpec
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Background

_MARGIN = 6
_X_OFFSETS = sorted(range(-660, 661, 22), key=abs)
_SCALE_STEPS = (1, 0.85, 0.7, 0.55, 0.4)
SHOTS = {"wide": 1.28, "middle": 1.55, "close": 1.85}
"""The scale of a child in each shot."""
_MOVING = ("walk", "run", "ride", "swim")
_HEADROOM = 22
# The gap between anything that flies and the water under it.
_CLEARANCE = 35
# Things of this size or more stand back, as scenery does.
_BULKY = 125
# The camera comes closer to anyone smaller than this.
_SMALL = 135
# How far position hints may move the scale from the one at which everything fits the shot.
_SHRINK, _GROW = 0.72, 1.05


@dataclass(frozen=True)
class Framing:
    shot: str
    mirrored: bool = False
    """Whether the leading figure faces left."""


class _Target(NamedTuple):
    """A cluster's preferred position: the middle of its width, and its feet."""

    x: float
    y: float
    scale: float
    flip: bool
    zone: Box
    """Where its feet may be instead."""


class _Placed(NamedTuple):
    depth: float
    pieces: Cluster
    box: Box


@dataclass
class _Canvas:
    """The clusters placed so far."""

    placed: list[_Placed] = field(default_factory=list)

    def pieces(self) -> list[Piece]:
        """Return everything, from back to front."""
        return [piece for each in sorted(self.placed, key=lambda each: each.depth) for piece in each.pieces]

    def pin(self, clusters: Sequence[Cluster]) -> None:
        """Place the user's pinned figures, and then whatever is linked to them that hides no face."""
        linked: list[_Placed] = []
        for cluster in clusters:
            own, figure = next((index, p.spec.pinned) for index, p in enumerate(cluster) if p.spec.pinned)
            for index, piece in enumerate(cluster):
                pieces = [piece.transform(figure.x, figure.y, figure.scale, figure.flip)]
                (self.placed if index == own else linked).append(
                    _Placed(figure.y + (index - own) / 1000, pieces, bounding_box(pieces))
                )
        for each in linked:
            if self.fits(each.pieces, each.depth):
                self.placed.append(each)

    def fits(self, cluster: Cluster, depth: float) -> bool:
        faces = [piece.face for piece in cluster if piece.face]
        if any(not _is_on_page(face) for face in faces):
            return False
        return not any(
            hides_a_face(cluster, other.pieces)
            if depth >= other.depth
            else hides_a_face(other.pieces, cluster)
            for other in self.placed
        )

    def place(self, cluster: Cluster, target: _Target) -> None:
        """Place a cluster as near to its target as there is room, or leave it out if there is none."""
        left, top, right, bottom = bounding_box(piece.transform(0, 0, 1, target.flip) for piece in cluster)
        middle = (left + right) / 2
        best: tuple[float, _Placed] | None = None
        for cost, x, y, scale in sorted(_candidates(target)):
            if best and cost >= best[0]:
                break
            x -= middle * scale
            box = Box(x + left * scale, y + top * scale, x + right * scale, y + bottom * scale)
            cost += self._overlap_cost(box, y)
            if best is None or cost < best[0]:
                pieces = [piece.transform(x, y, scale, target.flip) for piece in cluster]
                if self.fits(pieces, y):
                    best = cost, _Placed(y, pieces, box)
        if best:
            self.placed.append(best[1])

    def _overlap_cost(self, box: Box, depth: float) -> float:
        area = box.width * box.height
        cut_off = 1 - box.overlap(Box(_MARGIN, _MARGIN, SCENE_WIDTH - _MARGIN, SCENE_HEIGHT - 2)) / area
        shared = sum(
            # Someone in front of a tree hides only a little of it; a tree in front of them hides all.
            box.overlap(piece.box)
            / (area if depth < other.depth else min(area, piece.box.width * piece.box.height))
            for other in self.placed
            if box.overlap(other.box)
            for piece in other.pieces
        )
        return 14 * cut_off + 3 * shared


def _candidates(target: _Target) -> Iterator[tuple[float, float, float, float]]:
    """Yield (cost, x, y, scale) for positions around the target."""
    zone = target.zone
    heights = {min(max(target.y, zone.top), zone.bottom), zone.top, (zone.top + zone.bottom) / 2, zone.bottom}
    across = [x for step in _X_OFFSETS if zone.left <= (x := target.x + step) <= zone.right]
    for x, y, shrink in product(across, heights, _SCALE_STEPS):
        cost = abs(x - target.x) / 260 + abs(y - target.y) / 160 + (1 - shrink) * 3
        yield cost, x, y, target.scale * shrink


def _is_on_page(box: Box) -> bool:
    return min(box.left, box.top, SCENE_WIDTH - box.right, SCENE_HEIGHT - box.bottom) >= _MARGIN


class _Group:
    """A cluster, with the facts about it that layout needs."""

    def __init__(self, root: FigureSpec, pieces: Cluster) -> None:
        self.root, self.pieces = root, pieces
        self.box = bounding_box(pieces)
        self.specs = [piece.spec for piece in pieces]
        self.lead = next((spec for spec in self.specs if spec.character), root)
        self.is_alive = bool(self.lead.character or root.is_creature)
        self.is_scenery = max(piece.box.height for piece in pieces) >= 200
        self.is_bulky = max(self.box.height, self.box.width) >= _BULKY

    @property
    def hinted_scale(self) -> float:
        assert self.root.hint
        return self.root.hint.scale / next(piece.scale for piece in self.pieces if piece.spec is self.root)


class Layout:
    """Positions the figures of one picture. `row` holds the main ones, side by side."""

    def __init__(
        self,
        specs: Sequence[FigureSpec],
        backdrop: Backdrop,
        framing: Framing,
        draw: Callable[[FigureSpec], Sprite],
        rng: random.Random,
    ) -> None:
        self.backdrop, self.framing, self.rng = backdrop, framing, rng
        groups = [_Group(spec, build_cluster(spec, specs, draw)) for spec in specs if spec.link is None]
        groups.sort(key=lambda group: min(map(specs.index, group.specs)))
        self.pinned = [group for group in groups if group.root.pinned]
        self.groups = [group for group in groups if not group.root.pinned]
        self._enlarge_small_hero()
        self.row = self._main_row()
        self.scale = self._fit_scale()
        if hinted := [group.hinted_scale for group in self.groups if group.root.hint and group.is_alive]:
            self.scale = min(max(median(hinted), self.scale * _SHRINK), self.scale * _GROW)

    def frame(self, background: Background) -> Background:
        """Crop the backdrop to suit the size of the figures."""
        zoom = min(max(1 + (self.scale - SHOTS["wide"]) * 0.65, 1), 1.6)
        pan = self.rng.uniform(0.3, 1) * self.rng.choice((-1, 1)) if zoom > 1.02 else 0
        return background.replace(zoom=round(zoom, 2), pan=round(pan, 2))

    def arrange(self, background: Background) -> list[Piece]:
        """Return the pieces that there is room for, from back to front."""
        zones = _Zones(self.backdrop, background, self.rng)
        canvas = _Canvas()
        canvas.pin([group.pieces for group in self.pinned])
        targets = dict(zip(self.row, self._row_targets(zones), strict=True))
        hinted = [group for group in self.groups if group.root.hint and (group.is_alive or group in self.row)]
        targets |= {group: self._hinted_target(group, zones, self.scale) for group in hinted}
        rest = [group for group in self.groups if group not in targets]
        for group in self.groups:
            if group in targets:
                canvas.place(group.pieces, targets[group])
        for group in sorted(rest, key=lambda group: -group.box.height):
            canvas.place(group.pieces, self._nearby_target(group, canvas.pieces(), zones))
        return canvas.pieces()

    def _enlarge_small_hero(self) -> None:
        """Keep a fish in view beside a whale."""
        if self.groups and (hero := self.groups[0]).root.character and hero.root.art:
            largest = max(group.box.height for group in self.groups if group.is_alive)
            growth = min(max(largest * 0.55 / max(hero.box.width, hero.box.height), 1), 1.7)
            self.groups[0] = _Group(hero.root, [piece.transform(0, 0, growth) for piece in hero.pieces])

    def _main_row(self) -> list[_Group]:
        """Return what the picture is about, in order from the leading figure to those whom it faces."""
        people = [group for group in self.groups if group.lead.character]
        things = [g for g in self.groups if g not in people and g.root.medium not in ("sky", "wall")]
        things = [group for group in things if sum(other.root.art is group.root.art for other in things) == 1]
        if not people:
            return [] if self.pinned else sorted(things, key=lambda group: not group.is_alive)[:2]
        if len(people) < 3:
            people += [group for group in things if group.is_alive][: 3 - len(people)]
        first, *others = people
        party = [group for group in others if group.lead.key == first.lead.key and len(people) > 2][:1]
        others = sorted((g for g in others if g not in party), key=lambda g: first.lead.facing not in g.specs)
        party += [others.pop() for _ in range(len(people) // 2 - 1 - len(party))]
        near = [g for g in things if g not in people and g.root.medium == "ground" and not g.is_scenery]
        used = [group for group in near if any(person.lead.facing in group.specs for person in people)]
        return [*party, first, *(used or [group for group in near if not group.is_bulky])[:1], *others]

    def _fit_scale(self) -> float:
        scale = SHOTS[self.framing.shot]
        subjects = self.row or self.groups
        if not subjects or self.pinned:
            return scale
        largest = max(max(group.box.height, group.box.width * 0.7) for group in subjects)
        scale *= min(max(_SMALL / largest, 1), 1.9)
        tallest = max(g.box.height if g.is_alive else g.pieces[0].box.height for g in subjects)
        clutter = sum(g.box.width for g in self.groups if g not in self.row and g.root.medium == "ground")
        width = sum(group.box.width for group in self.row) + clutter * (0.4 if self.row else 0.8)
        # A wide shot of someone tall must still look wider than a close one.
        room = (self.backdrop.ground[1] - _HEADROOM) * (SHOTS[self.framing.shot] / SHOTS["close"]) ** 0.5
        return max(min(scale, room / tallest, SCENE_WIDTH * 0.95 / max(width, 1)), 0.8)

    def _row_targets(self, zones: "_Zones") -> list[_Target]:
        if not self.row:
            return []
        widths = [group.box.width * self.scale for group in self.row]
        spare = SCENE_WIDTH - sum(widths)
        gap = min(spare / (len(widths) + 1.5), self.rng.uniform(35, 95))
        spare -= gap * (len(widths) - 1)
        # Off centre, with more room ahead of the leading figure than behind it.
        x = spare * self.rng.uniform(*((0.16, 0.44) if len(widths) == 1 else (0.25, 0.65)))
        first = next(group for group in self.groups if group in self.row)
        together = first.lead.chasing or all(g.lead.pose in _MOVING for g in self.row if g.is_alive)
        targets = []
        for index, (group, width) in enumerate(zip(self.row, widths, strict=True), -self.row.index(first)):
            # The lead stands in front, and the others a step back and a step forward by turns.
            depth = (0.5 if index % 2 else 0.15) * self.rng.uniform(0.5, 1.3) if index else 0.06
            depth = depth if group.is_alive or group.is_bulky else 0
            faces_back = index > 0 and group.is_alive and not together
            middle = SCENE_WIDTH - x - width / 2 if self.framing.mirrored else x + width / 2
            flip = faces_back != self.framing.mirrored and (group.is_alive or group.root.art_name != "clock")
            scale = self.scale * (1 - 0.12 * depth)
            targets.append(zones.target(group, middle, depth, scale, flip, is_main=True))
            x += width + gap
        return targets

    def _hinted_target(self, group: _Group, zones: "_Zones", scale: float) -> _Target:
        """Follow a hint's position and flip, but not its scale: one scale keeps sizes in proportion."""
        assert group.root.hint
        x, y, _, flip = group.root.hint
        depth = min(max((zones.front - y) / max(zones.front - zones.back, 1), 0), 1)
        flip = flip and group.root.art_name != "clock"
        return zones.target(group, x, depth, scale * (1 - 0.12 * depth), flip, is_main=group in self.row)

    def _nearby_target(self, group: _Group, placed: Sequence[Piece], zones: "_Zones") -> _Target:
        """Return a target beside the same art, or by whoever faces it, or else in the emptiest spot."""
        same_art = next((piece for piece in placed if piece.spec.art is group.root.art), None)
        viewer = next((piece for piece in placed if piece.spec.facing in group.specs), None)
        stands_back = group.is_bulky and bool(self.row or self.pinned)
        scale = min(self.scale, 1.6) * 0.85 if stands_back else min(self.scale, 2.2) * 0.92
        if group.root.hint:
            return self._hinted_target(group, zones, scale)
        if same_art and not stands_back:
            x = same_art.x + same_art.box.width * self.rng.choice((-1.1, 1.1))
        elif viewer:
            x = viewer.x + (viewer.box.width / 2 + group.box.width * scale * 0.7 + 20) * (
                -1 if viewer.flip else 1
            )
        else:
            spots = [self.rng.uniform(90, SCENE_WIDTH - 90) for _ in range(8)]
            x = max(spots, key=lambda spot: min((abs(spot - p.x) for p in placed), default=-abs(spot - 350)))
        centre = sum(piece.x for piece in placed) / len(placed) if placed else SCENE_WIDTH / 2
        depth = 1 if stands_back else self.rng.uniform(0, 0.8)
        flip = group.is_alive and x > centre
        return zones.target(group, x, depth, scale * (1 - 0.1 * depth), flip, is_main=False)


class _Zones:
    """The ground, the water and the air of a framed backdrop."""

    def __init__(self, backdrop: Backdrop, background: Background, rng: random.Random) -> None:
        self.back, self.front = backdrop.visible_ground(background)
        self.surface = backdrop.visible_water(background) if backdrop.medium == "air" else None
        self.rng = rng

    def target(
        self, group: _Group, x: float, depth: float, scale: float, flip: bool, *, is_main: bool
    ) -> _Target:
        """Return a target in the group's own medium. Depth runs from 0 at the front to 1 at the back."""
        medium, height = group.root.medium, group.box.height
        zone = Box(20, self.back, SCENE_WIDTH - 20, self.front)
        y = self.front - zone.height * depth
        if medium == "water" and (water := self.surface):
            # A swimmer's head and a boat's mast stand above the water, but a fish is wholly in it.
            is_submerged = group.root.art is not None and group.root.art.face is not None
            scale = min(scale * 0.9, water.height * (1.15 if is_submerged else 2.8) / height)
            half = min(group.box.width * scale, water.width - 50) / 2
            top = water.bottom - water.height * 0.3
            zone = Box(water.left + half, top, water.right - half, water.bottom - 4)
            y = zone.bottom
        elif medium != "ground":
            lowest: float = {"water": SCENE_HEIGHT - 60, "air": 280 if is_main else 215}.get(medium, 170)
            # Over water, anything as low as the horizon would seem to float on it.
            lowest = min(lowest, self.surface.top - _CLEARANCE) if self.surface else lowest
            scale = min(scale, 1.3 if medium in ("sky", "wall") else scale, (lowest - 26) / height)
            zone = Box(20, height * scale + 16, SCENE_WIDTH - 20, lowest)
            y = zone.top + zone.height * self.rng.uniform(*((0.4, 0.95) if is_main else (0.1, 0.8)))
        return _Target(min(max(x, zone.left), zone.right), y, min(scale, (y - 8) / height), flip, zone)
