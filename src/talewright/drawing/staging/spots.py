"""Where a guest goes on its host, for each way of being tied: held, riding, on, in, under, behind.

The host's feet are at the origin. Where several guests are tied alike, `spread` runs from -0.5 to 0.5.
"""

from collections.abc import Callable
from dataclasses import dataclass

from talewright.drawing.geometry import Box, Point, place_box, place_point
from talewright.drawing.staging.pieces import Piece
from talewright.drawing.staging.roles import Relation
from talewright.drawing.staging.words import listed

_UP, _FORWARD, _BACK = (0, -1), (1, 0), (-1, 0)
# How much of a seated doll's height hangs below the saddle.
_LEGS = 0.27
_BUNCH = ((0.42, 0), (-0.36, 0.1), (1.15, -0.14), (0.12, 0.52), (0.95, 0.46))


@dataclass(frozen=True)
class Spot:
    x: float
    y: float
    scale: float = 1
    flip: bool = False
    behind: bool = False
    escape: Point = _FORWARD
    """The way to slide while a face is hidden."""


def spot_for(relation: Relation, host: Piece, guest: Piece, spread: float, count: int) -> Spot:
    return _SPOTS[relation](host, guest, spread, count)


def room_needed(relation: Relation, host: Piece, guest: Piece, count: int) -> float:
    """Return how many times larger the host must be to take the guest."""
    art, size = host.role.art, guest.box
    if art is None:
        return 1
    if relation == "in" and art.opening and art.category == "vehicle":
        return (
            max(1.25, size.width * count * 0.95 / place_box(art.opening, host).width)
            if art.habitat == "water"
            else 1.25
        )
    if relation == "in" and art.opening and art.height < 200:
        return size.width * (0.9 if guest.face else 0.6) / place_box(art.opening, host).width
    if relation == "on" and guest.face and host.box.height < 150:
        return size.width * (0.95 if guest.role.pose == "sleep" else 0.6) / _surface(host).width
    if relation == "on" and art.surface and host.box.height < 150:
        return min(size.width * count / _surface(host).width, 1.3)
    if relation == "under" and art.name in listed("things", "sheltering"):
        return min(size.height * 1.1 / _headroom(host), 1.6)
    if relation == "behind" and guest.face:
        return size.height * (2.35 if host.is_a_tree else 0.5) / host.box.height
    return 1


def _fit(guest: Piece, width: float, height: float) -> float:
    return min(1, width / guest.box.width, height / guest.box.height)


def _middle(box: Box) -> float:
    return (box.left + box.right) / 2


def _surface(host: Piece) -> Box:
    if host.role.art and host.role.art.surface:
        return place_box(host.role.art.surface, host)
    top = host.box.top * (0.6 if host.role.art_name in listed("things", "mounts") else 0.94)
    return Box(host.box.left * 0.7, top, host.box.right * (0.1 if host.face else 0.7), top)


def _headroom(host: Piece) -> float:
    """Return how much height there is under a table, a bench or a tree."""
    art = host.role.art
    return -_surface(host).top if art and art.surface and art.name != "swing" else host.box.height * 0.7


def _held(host: Piece, guest: Piece, spread: float, count: int) -> Spot:
    x, y = place_point(host.sprite.grip or (host.sprite.box.right, host.sprite.box.top / 2), host)
    width, height = guest.box.width, guest.box.height
    if guest.role.art_name in ("balloon", "kite"):
        # The string ends at the bottom left. Several balloons fan out from the hand.
        across, up = _BUNCH[int((spread + 0.5) * count) % len(_BUNCH)]
        return Spot(x + width * across, y + 4 - height * up, flip=across < 0, behind=True)
    if guest.role.art_name == "umbrella":
        return Spot(x - 4, y + 12, 1.3, behind=True)
    most = max(host.box.height * 0.5, 45)
    scale = _fit(guest, most, most * 1.2)
    return Spot(x + width * scale * 0.22, min(y + height * scale * 0.42, 0), scale, escape=(0.7, 0.45))


def _worn(host: Piece, guest: Piece, spread: float, count: int) -> Spot:
    face = host.face or host.box
    return Spot(_middle(face) - face.width * 0.1, face.top, face.width * 1.5 / guest.box.width, escape=_UP)


def _hugging(host: Piece, guest: Piece, spread: float, count: int) -> Spot:
    return Spot(host.box.right * 0.5 + guest.box.width * 0.25, 4, flip=True)


def _riding(host: Piece, guest: Piece, spread: float, count: int) -> Spot:
    if host.role.art is None:
        # Where a drawing has its head is not known, so the rider sits just behind it and hides nothing.
        return Spot(
            host.box.width * (-0.14 - spread * 0.4), host.box.top * 0.45, 0.85, behind=True, escape=_UP
        )
    seat = _surface(host)
    # One stands on a scooter or a skateboard, but sits astride anything higher.
    legs = (
        min(guest.box.height * _LEGS, -seat.top * 0.6) if guest.role.pose == "ride" and seat.top < -40 else 0
    )
    return Spot(_middle(seat) + guest.box.width * (0.12 - spread * 1.3), seat.top + legs, escape=_BACK)


def _on(host: Piece, guest: Piece, spread: float, count: int) -> Spot:
    if guest.role.pose == "climb":
        return Spot(
            -guest.box.width * (0.45 - spread * 2),
            min(host.box.top + guest.box.height, 0) * 0.4,
            escape=_BACK,
        )
    art, surface = host.role.art, _surface(host)
    if art and art.opening and art.category == "plant" and not guest.face:
        return _in(host, guest, spread, count)  # Fruit hangs among the leaves.
    scale = 1 if guest.face else max(_fit(guest, surface.width * 1.1 / count, guest.box.height), 0.6)
    room = max(surface.width, guest.box.width * scale * count * (0.8 if guest.face else 1.04))
    # A sleeper's own blanket lies over the bed's.
    sunk = guest.box.height * 0.14 if guest.role.pose == "sleep" and guest.role.is_doll else 2
    return Spot(
        _middle(surface) + spread * room, surface.top + sunk, scale, escape=_UP if count == 1 else _FORWARD
    )


def _in(host: Piece, guest: Piece, spread: float, count: int) -> Spot:
    art = host.role.art
    if art is None or art.opening is None:
        is_a_seat = art is not None and (art.surface is not None or art.height < 120)
        return (_on if is_a_seat else _before)(host, guest, spread, count)
    opening = place_box(art.opening, host)
    x = _middle(opening) + spread * opening.width * (0.8 if art.habitat == "water" else 1)
    if art.name in listed("things", "rimmed"):
        x -= opening.width * 0.26 if len(host.solid_parts) > 1 else 0
        y = min(opening.top + guest.box.height * 0.55, -2)
        return Spot(
            x,
            y,
            max(_fit(guest, opening.width * 1.3, guest.box.height), 0.6),
            behind=True,
            escape=_UP if spread <= 0 else (0.5, -0.5),
        )
    if art.surface and guest.face:
        return _on(host, guest, spread, count)
    if art.category == "plant":
        return Spot(x, opening.bottom - opening.height * (0.1 + abs(spread) * 0.2 + 0.3 * (count == 1)))
    is_flat = host.box.height < host.box.width * 0.45
    scale = 1 if is_flat else _fit(guest, opening.width / count * 1.3, opening.height * 1.15)
    return Spot(x, opening.bottom, scale)


def _under(host: Piece, guest: Piece, spread: float, count: int) -> Spot:
    if host.role.art_name not in listed("things", "sheltering"):
        x = (
            host.box.right
            + guest.box.width * (-0.2 if guest.face else 0.15)
            + spread * guest.box.width * count
        )
        return Spot(x, 0, _fit(guest, guest.box.width, max(host.box.height * 0.8, 60)), behind=True)
    scale = max(_fit(guest, guest.box.width, _headroom(host) * 0.9), 0.55)
    return Spot(host.box.width * (0.22 * (host.box.height > 200) + spread * 0.9), 4, scale)


def _behind(host: Piece, guest: Piece, spread: float, count: int) -> Spot:
    if guest.face is None:
        return Spot(host.solid_parts[-1].right + spread * guest.box.width * count, -6, behind=True)
    peeps_over = host.box.top > guest.face.bottom - host.box.height * 0.45
    x = host.box.width * (spread * 0.9 + 0.1)
    return Spot(x, -8, 0.95, behind=True, escape=_UP if peeps_over else _FORWARD)


def _before(host: Piece, guest: Piece, spread: float, count: int) -> Spot:
    return Spot(host.box.width * 0.2 + spread * guest.box.width * count, 12)


def _above(host: Piece, guest: Piece, spread: float, count: int) -> Spot:
    return Spot(spread * guest.box.width * count * 1.1, host.box.top - 14)


def _beside(host: Piece, guest: Piece, spread: float, count: int) -> Spot:
    x = host.solid_parts[-1].right + guest.box.width * (0.15 + (spread + 0.5) * count)
    return Spot(x, 5, flip=guest.face is not None and host.face is not None)


_SPOTS: dict[Relation, Callable[[Piece, Piece, float, int], Spot]] = {
    "held": _held,
    "worn": _worn,
    "hugging": _hugging,
    "riding": _riding,
    "on": _on,
    "in": _in,
    "under": _under,
    "behind": _behind,
    "before": _before,
    "above": _above,
    "beside": _beside,
}
