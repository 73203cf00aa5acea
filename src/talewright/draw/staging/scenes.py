"""From roles to a finished scene, around whatever the user has pinned."""

import random
from collections.abc import Mapping, Sequence
from itertools import count

from talewright.draw.art import BUILTIN_PREFIX, all_art
from talewright.draw.backgrounds import BACKDROPS
from talewright.draw.geometry import Sprite
from talewright.draw.render import sprite_of
from talewright.draw.staging.composing import Composition, Framing
from talewright.draw.staging.describing import describe
from talewright.draw.staging.pieces import Piece
from talewright.draw.staging.roles import Role
from talewright.draw.staging.setting import Setting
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
    if not is_photo:
        background = background.replace(
            art=BUILTIN_PREFIX + setting.place, time=setting.time, weather=setting.weather
        )
    roles = _with_pinned(roles, old, cast)

    def draw(role: Role) -> Sprite:
        return sprite_of(role.figure(), cast, assets)

    backdrop = BACKDROPS[_FOR_A_PHOTO if is_photo else setting.place]
    composition = Composition(roles, backdrop, framing, draw, luck)
    # A pinned figure was placed against the backdrop as it is framed.
    if not is_photo and not composition.fixed:
        background = composition.frame(background)
    pieces = composition.arrange(background)
    shown = [role for role in roles if any(piece.role is role for piece in pieces)]
    scene = old.replace(background=background, figures=_figures(pieces, old))
    return scene, describe(shown, background)


def _with_pinned(roles: Sequence[Role], old: Scene, cast: Sequence[Character]) -> list[Role]:
    """Let each pinned figure play its own role, or add a role for it. Whoever holds one stays put as well."""
    holders = {figure.held_by for figure in old.figures if figure.pinned}
    roles = list(roles)
    for figure in old.figures:
        if not figure.pinned and figure.id not in holders:
            continue
        role = next((role for role in roles if not role.fixed and _plays(figure, role)), None)
        if role is None:
            character = next((each for each in cast if each.id == figure.cast), None)
            art = all_art().get((figure.art or "").removeprefix(BUILTIN_PREFIX))
            label = figure.label or (art.words[0] if art else "drawing")
            role = Role.of(character, "") if character else Role("", label, art=art)
            roles.append(role)
        role.fixed, role.tie = figure, None
        role.pose, role.expression, role.colour = figure.pose, figure.expression, figure.colour
    return roles


def _plays(figure: Figure, role: Role) -> bool:
    if role.character:
        return figure.cast == role.character.id
    return figure.art == BUILTIN_PREFIX + role.art_name


def _figures(pieces: Sequence[Piece], old: Scene) -> tuple[Figure, ...]:
    taken = {piece.role.fixed.id for piece in pieces if piece.role.fixed}
    fresh = (id for number in count(1) if (id := f"f{number}") not in taken)
    ids = {piece.role: piece.role.fixed.id if piece.role.fixed else next(fresh) for piece in pieces}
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
