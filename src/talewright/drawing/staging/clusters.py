"""Figures that touch, put together so that they can be placed as one: a girl, her bicycle and her balloon."""

from collections.abc import Callable, Sequence

from talewright.drawing.geometry import Point, Sprite
from talewright.drawing.staging.pieces import Cluster, Piece, hides_a_face
from talewright.drawing.staging.roles import Role
from talewright.drawing.staging.spots import room_needed, spot_for

# Beside a child of 170, neither is drawn smaller than this, however small the real one is.
_SMALLEST_CHARACTER, _SMALLEST_THING = 80, 40
_MOST_GROWTH = 2.2
_NUDGE = 3


def assemble(root: Role, roles: Sequence[Role], draw: Callable[[Role], Sprite]) -> Cluster:
    """Return a role and all that is tied to it, facing right, with the role's feet at the origin."""
    guests = [
        (role, role.tie.relation, assemble(role, roles, draw))
        for role in roles
        if role.tie and role.tie.host is root
    ]
    own = {role: next(piece for piece in pieces if piece.role is role) for role, _, pieces in guests}
    host = Piece(root, draw(root))
    if not root.fixed:
        host = host.moved(0, 0, _size(host))
    if not (root.fixed or root.character):
        # A box grows to take the child who hides in it, rather than the child shrinking.
        needs = [room_needed(relation, host, own[role], len(guests)) for role, relation, _ in guests]
        host = host.moved(0, 0, min(max([1, *needs]), _MOST_GROWTH))

    cluster = [host]
    for role, relation, pieces in guests:
        alike = [other for other, how, _ in guests if how == relation]
        spot = spot_for(relation, host, own[role], (alike.index(role) + 0.5) / len(alike) - 0.5, len(alike))
        guest = [piece.moved(spot.x, spot.y, spot.scale, spot.flip) for piece in pieces]
        # What is held aloft goes behind everything; a second passenger goes in front of the first.
        layer = len(cluster) if not spot.behind else 0 if relation == "held" else cluster.index(host)
        cluster = _join(cluster, guest, layer, spot.escape)
    return cluster


def _join(cluster: Cluster, guest: Cluster, layer: int, escape: Point) -> Cluster:
    """Slip the guest in at a layer, sliding it until neither it nor anything else has its face hidden."""
    back, front = cluster[:layer], cluster[layer:]
    while hides_a_face(front, guest) or hides_a_face(guest, back):
        guest = [piece.moved(escape[0] * _NUDGE, escape[1] * _NUDGE) for piece in guest]
    return back + guest + front


def _size(piece: Piece) -> float:
    role, extent = piece.role, max(piece.box.width, piece.box.height)
    if role.art is None:
        return 1
    return max((_SMALLEST_CHARACTER if role.character else _SMALLEST_THING) / extent, 1) * role.size
