"""The picture as it fills up. Nothing is let in that would cover a face or put one off the page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from talewright.drawing.geometry import Box
from talewright.drawing.staging.pieces import Cluster, Piece, hides_a_face, outline
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH

_MARGIN = 6
_STEPS_ACROSS = sorted(range(-660, 661, 22), key=abs)
_SHRINKS = (1, 0.85, 0.7, 0.55, 0.4)


class Wish(NamedTuple):
    """Where a cluster would best go: the middle of its width, and its feet."""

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
class Floor:
    placed: list[_Placed] = field(default_factory=list)

    def pieces(self) -> list[Piece]:
        """Return everything, from back to front."""
        return [piece for each in sorted(self.placed, key=lambda each: each.depth) for piece in each.pieces]

    def pin(self, clusters: Sequence[Cluster]) -> None:
        """Set down the user's figures, and then whatever is tied to them that hides no face."""
        tied: list[_Placed] = []
        for cluster in clusters:
            own, figure = next((place, p.role.fixed) for place, p in enumerate(cluster) if p.role.fixed)
            for place, piece in enumerate(cluster):
                moved = [piece.moved(figure.x, figure.y, figure.scale, figure.flip)]
                (self.placed if place == own else tied).append(
                    _Placed(figure.y + (place - own) / 1000, moved, outline(moved))
                )
        for each in tied:
            if self.admits(each.pieces, each.depth):
                self.placed.append(each)

    def admits(self, cluster: Cluster, depth: float) -> bool:
        faces = [piece.face for piece in cluster if piece.face]
        if any(not _is_on_page(face) for face in faces):
            return False
        return not any(
            hides_a_face(cluster, other.pieces)
            if depth >= other.depth
            else hides_a_face(other.pieces, cluster)
            for other in self.placed
        )

    def place(self, cluster: Cluster, wish: Wish) -> bool:
        """Put a cluster as near to its wish as there is room. Return whether there was any."""
        size = outline(piece.moved(0, 0, 1, wish.flip) for piece in cluster)
        middle = (size.left + size.right) / 2
        best: tuple[float, _Placed] | None = None
        for cost, x, y, scale in sorted(_choices(wish)):
            if best and cost >= best[0]:
                break
            x -= middle * scale
            box = Box(
                x + size.left * scale,
                y + size.top * scale,
                x + size.right * scale,
                y + size.bottom * scale,
            )
            cost += self._crowding(box, y)
            if best is None or cost < best[0]:
                moved = [piece.moved(x, y, scale, wish.flip) for piece in cluster]
                if self.admits(moved, y):
                    best = cost, _Placed(y, moved, box)
        if best:
            self.placed.append(best[1])
        return best is not None

    def _crowding(self, box: Box, depth: float) -> float:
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


def _choices(wish: Wish) -> Iterator[tuple[float, float, float, float]]:
    zone = wish.zone
    heights = {min(max(wish.y, zone.top), zone.bottom), zone.top, (zone.top + zone.bottom) / 2, zone.bottom}
    across = [x for step in _STEPS_ACROSS if zone.left <= (x := wish.x + step) <= zone.right]
    for x, y, shrink in product(across, heights, _SHRINKS):
        yield abs(x - wish.x) / 260 + abs(y - wish.y) / 160 + (1 - shrink) * 3, x, y, wish.scale * shrink


def _is_on_page(box: Box) -> bool:
    return min(box.left, box.top, SCENE_WIDTH - box.right, SCENE_HEIGHT - box.bottom) >= _MARGIN
