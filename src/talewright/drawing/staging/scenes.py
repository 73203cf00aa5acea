"""From roles to a finished scene, around whatever the user has pinned."""

import random
from collections.abc import Mapping, Sequence
from itertools import count

from talewright.drawing.art import BUILTIN_PREFIX, all_art
from talewright.drawing.backgrounds import BACKDROPS
from talewright.drawing.geometry import Sprite
from talewright.drawing.render import sprite_of
from talewright.drawing.staging.composing import Composition, Framing
from talewright.drawing.staging.describing import describe
from talewright.drawing.staging.pieces import Piece
from talewright.drawing.staging.roles import Role, dismiss
from talewright.drawing.staging.setting import Setting
from talewright.story import Character, Figure, Scene

# A photograph's ground is unknown: figures stand along its foot, as they do in a meadow.
_FOR_A_PHOTO = "meadow"


def set_scene(
    old: Scene,
    roles: Sequence[Role],
    setting: Setting,
    framing: Framing,
    cast: Sequence[Character],
    assets: Mapping[str, bytes],
    luck: random.Random,
) -> tuple[Scene, str]:
    """Return the scene that replaces an old one, and its description."""
    is_photo = not old.background.art.startswith(BUILTIN_PREFIX)
    background = old.background
    if not is_photo and not background.pinned:
        background = background.replace(
            art=BUILTIN_PREFIX + setting.place, time=setting.time, weather=setting.weather
        )
    roles = dismiss([role for role in roles if role.shows in old.left_out or background.whole], roles)
    roles = _with_pinned(roles, old, cast)

    def draw(role: Role) -> Sprite:
        return sprite_of(role.figure(), cast, assets)

    backdrop = BACKDROPS[_FOR_A_PHOTO if is_photo else background.art.removeprefix(BUILTIN_PREFIX)]
    composition = Composition(roles, backdrop, framing, draw, luck)
    # A pinned figure was placed against the backdrop as it is framed.
    if not is_photo and not background.pinned and not composition.fixed:
        background = composition.frame(background)
    pieces = composition.arrange(background)
    shown = [role for role in roles if any(piece.role is role for piece in pieces)]
    scene = old.replace(background=background, figures=_figures(pieces, old))
    return scene, describe(shown, background)


def framing_of(scene: Scene, roles: Sequence[Role]) -> Framing:
    """Return how a finished scene was framed."""
    lead = next((figure for figure in scene.figures if roles and figure.label == roles[0].label), None)
    zoom = scene.background.zoom
    return Framing("wide" if zoom < 1.08 else "middle" if zoom < 1.27 else "close", bool(lead and lead.flip))


def describe_scene(scene: Scene, cast: Sequence[Character]) -> str:
    """Return the description of a scene that was changed by hand."""
    roles = {figure.id: _role_of(figure, cast) for figure in scene.figures}
    for figure in scene.figures:
        _fix(roles[figure.id], figure)
    for figure in scene.figures:
        if figure.held_by in roles:
            roles[figure.id].tie_to("held", roles[figure.held_by])
    return describe(list(roles.values()), scene.background)


def _with_pinned(roles: Sequence[Role], old: Scene, cast: Sequence[Character]) -> list[Role]:
    """Let each pinned figure play its own role, or add a role for it. Whoever holds one stays put as well."""
    holders = {figure.held_by for figure in old.figures if figure.pinned}
    roles = list(roles)
    for figure in old.figures:
        if not figure.pinned and figure.id not in holders:
            continue
        role = next((role for role in roles if not role.fixed and role.shows == figure.shows), None)
        if role is None:
            roles.append(role := _role_of(figure, cast))
        _fix(role, figure)
    return roles


def _role_of(figure: Figure, cast: Sequence[Character]) -> Role:
    if character := next((each for each in cast if each.id == figure.cast), None):
        return Role.of(character, "")
    art = all_art().get((figure.art or "").removeprefix(BUILTIN_PREFIX))
    return Role("", figure.label or (art.words[0] if art else "drawing"), art=art)


def _fix(role: Role, figure: Figure) -> None:
    role.fixed, role.tie = figure, None
    role.pose, role.expression, role.colour = figure.pose, figure.expression, figure.colour


def _figures(pieces: Sequence[Piece], old: Scene) -> tuple[Figure, ...]:
    taken = {piece.role.fixed.id for piece in pieces if piece.role.fixed}
    # An id goes on meaning the same figure, since an edit that names it may be on its way.
    loose = [figure for figure in old.figures if figure.id not in taken]
    fresh = (id for number in count(1) if (id := f"f{number}") not in {each.id for each in old.figures})

    def id_of(role: Role) -> str:
        if role.fixed:
            return role.fixed.id
        place = next((at for at, each in enumerate(loose) if each.shows == role.shows), None)
        return next(fresh) if place is None else loose.pop(place).id

    ids = {piece.role: id_of(piece.role) for piece in pieces}
    # Pinned figures keep their order among themselves, whatever their depth.
    pinned = iter([figure for figure in old.figures if figure.id in taken])

    def figure(piece: Piece) -> Figure:
        role = piece.role
        if role.fixed:
            return next(pinned)
        holder = role.tie.host if role.tie and role.tie.relation in ("held", "worn") else None
        return role.figure().replace(
            id=ids[role],
            x=round(piece.x, 1),
            y=round(piece.y, 1),
            scale=round(piece.scale, 3),
            flip=piece.flip,
            held_by=ids.get(holder) if holder else None,
        )

    return tuple(map(figure, pieces))
