"""Figures that touch, put together so that they can be placed as one: a girl, her bicycle and her balloon."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from talewright.draw.geometry import Box, Point, Sprite
from talewright.draw.staging.roles import Role
from talewright.draw.staging.words import listed

# A character is never drawn smaller than this beside a child of 170, however small the real animal is.
_SMALLEST_CHARACTER = 72
_NUDGE = 4


@dataclass(frozen=True)
class Piece:
    """A role with a position."""

    role: Role
    sprite: Sprite
    x: float = 0
    y: float = 0
    scale: float = 1
    flip: bool = False

    def moved(self, x: float, y: float, scale: float = 1, flip: bool = False) -> Piece:
        """Scale and flip it about the origin, then shift it."""
        side = -1 if flip else 1
        return Piece(
            self.role,
            self.sprite,
            x + self.x * scale * side,
            y + self.y * scale,
            self.scale * scale,
            self.flip != flip,
        )

    def point(self, point: Point) -> Point:
        return self.x + point[0] * self.scale * (-1 if self.flip else 1), self.y + point[1] * self.scale

    def carried(self, box: Box) -> Box:
        (one, top), (other, bottom) = self.point((box.left, box.top)), self.point((box.right, box.bottom))
        return Box(min(one, other), top, max(one, other), bottom)

    @cached_property
    def box(self) -> Box:
        return self.carried(self.sprite.box)

    @cached_property
    def face(self) -> Box | None:
        return self.sprite.face and self.carried(self.sprite.face)


Cluster = list[Piece]
"""From back to front."""


def bounds(pieces: Iterable[Piece]) -> Box:
    left, top, right, bottom = zip(*(piece.box for piece in pieces), strict=True)
    return Box(min(left), min(top), max(right), max(bottom))


def hides_a_face(front: Iterable[Piece], back: Sequence[Piece]) -> bool:
    return any(behind.face and piece.box.overlap(behind.face) for piece in front for behind in back)


def assemble(root: Role, roles: Sequence[Role], draw: Callable[[Role], Sprite]) -> Cluster:
    """Return a role and all that is tied to it, facing right, with the role's feet at the origin."""
    sprite = draw(root)
    host = Piece(root, sprite, scale=1 if root.fixed else _size(root, sprite))
    guests = [role for role in roles if role.tie and role.tie.host is root]
    cluster = [host]
    for guest in guests:
        assert guest.tie
        alike = [other for other in guests if other.tie == guest.tie]
        # From -0.5 to 0.5: where this one goes among several on the same host.
        spread = (alike.index(guest) + 0.5) / len(alike) - 0.5
        pieces = assemble(guest, roles, draw)
        own = next(piece for piece in pieces if piece.role is guest)
        spot = _SPOTS[guest.tie.relation](host, own, spread, len(alike))
        cluster = _join(
            cluster, [piece.moved(spot.x, spot.y, spot.scale, spot.flip) for piece in pieces], spot
        )
    return cluster


@dataclass(frozen=True)
class _Spot:
    x: float
    y: float
    scale: float = 1
    flip: bool = False
    behind: bool = False
    escape: Point = (1, 0)
    """The way to slide if a face is in the way."""


def _join(cluster: Cluster, guest: Cluster, spot: _Spot) -> Cluster:
    while hides_a_face(cluster, guest) if spot.behind else hides_a_face(guest, cluster):
        guest = [piece.moved(spot.escape[0] * _NUDGE, spot.escape[1] * _NUDGE) for piece in guest]
    return guest + cluster if spot.behind else cluster + guest


def _size(role: Role, sprite: Sprite) -> float:
    if role.character and role.art:
        return max(_SMALLEST_CHARACTER / max(sprite.box.width, sprite.box.height), 1)
    return role.size


def _fit(guest: Piece, width: float, height: float) -> float:
    return min(1, width / guest.box.width, height / guest.box.height)


def _held(host: Piece, guest: Piece, spread: float, count: int) -> _Spot:
    x, y = host.point(host.sprite.grip or (host.sprite.box.right, host.sprite.box.top / 2))
    width, height = guest.box.width, guest.box.height
    match guest.role.art_name:
        case "balloon":  # Its string ends at the bottom left.
            return _Spot(
                x + width * (0.42 + spread * 0.3 * count),
                y + 4 - (0.5 - abs(spread)) * 14,
                flip=spread < -0.2,
                behind=True,
            )
        case "kite":  # Its tail ends at the right.
            return _Spot(x + width * 0.3, y + 6, flip=True, behind=True)
        case "umbrella":
            return _Spot(x, y + 14, 1.25, behind=True)
    most = max(host.box.height * 0.5, 45)
    scale = _fit(guest, most, most * 1.2)
    return _Spot(x + width * scale * 0.22, min(y + height * scale * 0.42, 0), scale, escape=(0.7, 0.45))


def _worn(host: Piece, guest: Piece, spread: float, count: int) -> _Spot:
    face = host.face or host.box
    scale = face.width * 1.25 / guest.box.width
    return _Spot((face.left + face.right) / 2 - face.width * 0.1, face.top, scale, escape=(0, -1))


def _riding(host: Piece, guest: Piece, spread: float, count: int) -> _Spot:
    art = host.role.art
    if art and art.surface:
        seat = host.carried(art.surface)
    else:
        back = host.box.top * 0.62
        seat = Box(host.box.left * 0.45, back, host.box.right * 0.1, back)
    # A doll sits with its hips on the seat and its legs below; but one stands on a scooter.
    legs = min(guest.box.height * 0.26, -seat.top * 0.6) if guest.role.is_doll and seat.top < -40 else 0
    x = (seat.left + seat.right) / 2 + guest.box.width * (0.1 - spread * 1.3)
    return _Spot(x, seat.top + legs, escape=(-1, 0))


def _on(host: Piece, guest: Piece, spread: float, count: int) -> _Spot:
    art = host.role.art
    top = host.box.top * 0.94
    surface = (
        host.carried(art.surface)
        if art and art.surface
        else Box(host.box.left * 0.7, top, host.box.right * 0.7, top)
    )
    if guest.role.pose == "climb":
        return _Spot(host.box.left * 0.3 + spread * host.box.width, host.box.top * 0.15, escape=(-1, 0))
    scale = _fit(guest, surface.width * 1.05, 999) if guest.role.pose == "sleep" else 1
    room = max(surface.width, guest.box.width * count * 0.8)
    return _Spot(
        (surface.left + surface.right) / 2 + spread * room,
        surface.top + 2,
        scale,
        escape=(0, -1) if count == 1 else (1, 0),
    )


def _in(host: Piece, guest: Piece, spread: float, count: int) -> _Spot:
    art = host.role.art
    if art is None or art.opening is None or art.name == "bed":
        is_seat = art is not None and (art.surface is not None or art.height < 120)
        return (_on if is_seat else _before)(host, guest, spread, count)
    opening = host.carried(art.opening)
    x = (opening.left + opening.right) / 2 + spread * opening.width
    if art.name in listed("things", "see_into"):
        return _Spot(x, opening.bottom, _fit(guest, opening.width / count * 1.2, opening.height * 1.2))
    scale = max(_fit(guest, opening.width * 1.2, 999), 0.6)
    y = min(opening.bottom, opening.top + guest.box.height * scale * 0.5)
    return _Spot(x, y, scale, behind=True, escape=(0, -1))


def _under(host: Piece, guest: Piece, spread: float, count: int) -> _Spot:
    if host.role.art_name == "umbrella":
        return _before(host, guest, spread, count)
    is_tall = host.box.height > 200
    scale = _fit(guest, 999, host.box.height * (0.6 if is_tall else 0.68))
    return _Spot(host.box.width * (0.22 * is_tall + spread * 0.9), 4, scale)


def _behind(host: Piece, guest: Piece, spread: float, count: int) -> _Spot:
    peeps_over = guest.face is not None and guest.face.bottom * 0.9 - 30 < host.box.top
    x = host.box.width * (spread * 0.9 + (0.15 if peeps_over else 0.3))
    if guest.face is None:
        x = host.box.right
    return _Spot(x, -10, 0.9, behind=True, escape=(0, -1) if peeps_over else (1, 0))


def _before(host: Piece, guest: Piece, spread: float, count: int) -> _Spot:
    return _Spot(host.box.width * 0.15 + spread * guest.box.width * count, 14)


def _above(host: Piece, guest: Piece, spread: float, count: int) -> _Spot:
    return _Spot(spread * guest.box.width * count * 1.1, host.box.top - 14)


def _beside(host: Piece, guest: Piece, spread: float, count: int) -> _Spot:
    x = host.box.right + guest.box.width * (0.05 + (spread + 0.5) * count)
    return _Spot(x, 5, flip=guest.face is not None)


_SPOTS: dict[str, Callable[[Piece, Piece, float, int], _Spot]] = {
    "held": _held,
    "worn": _worn,
    "riding": _riding,
    "on": _on,
    "in": _in,
    "under": _under,
    "behind": _behind,
    "before": _before,
    "above": _above,
    "beside": _beside,
}
