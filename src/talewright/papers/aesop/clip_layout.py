"""Where AESOP's clip art stands in our scenes, whose horizons, furniture and dolls have other proportions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from talewright.drawing.art import BUILTIN_PREFIX, Art, get_art
from talewright.drawing.geometry import Box, Point, Sprite, place_box, place_point
from talewright.papers.aesop.clip_people import Limbs, expression_of, limbs_of, pose_of, posed
from talewright.papers.aesop.clip_table import clip_table
from talewright.reading.corpus.aesop import Clip
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Character, Figure

# The authors' scene.json gives this: a torso's x there is deformableX * globalScale * 0.95 ** z.
_DECAY = 0.95
_USUAL_DEPTH = 2
_DOLL_SIZE = 1.08
# The y at which the ground starts: in their background, judged from their pictures and stories, and in ours.
_HORIZONS = {"kitchen": (280, 300), "living-room": (280, 300), "park": (170, 250), "beach": (230, 295)}
_LOWEST = SCENE_HEIGHT - 4
_OUR_WINDOW = Box(260, 36, 440, 182)
_SEATS = ("sofa", "chair", "bench", "stool", "log", "seesaw", "bicycle")
_TABLES = ("table", "stool")
# Large objects, to the editor, that stand on other things.
_PORTABLE = ("television", "pan", "saucepan", "spoon")
_WITHIN_REACH = 34


@dataclass(eq=False)
class _Piece:
    clip: Clip
    figure: Figure
    theirs: Box
    """About where it is in their picture."""
    art: Art | None = None
    sprite: Sprite | None = None
    hands: tuple[Point, ...] = ()


def can_show(clip: Clip) -> bool:
    table = clip_table()
    return clip.name in table.people or (clip.name in table.things and bool(table.things[clip.name].art))


def lay_out(clips: Sequence[Clip], place: str, cast: Mapping[str, Character]) -> tuple[Figure, ...]:
    """Return a figure for each clip that can be shown. Who sits on, holds or lies on what is kept."""
    shown = {f"f{number}": _in_view(clip) for number, clip in enumerate(filter(can_show, clips), 1)}
    things = {id: _thing(id, clip, place) for id, clip in shown.items() if clip.name not in cast}
    furniture = [piece for piece in things.values() if piece.clip.kind == "largeObject"]
    order = [
        things.get(id) or _person(id, clip, cast[clip.name], place, furniture) for id, clip in shown.items()
    ]
    people = [piece for piece in order if piece.sprite]
    gone = [clip for clip in clips if clip.kind == "largeObject" and not can_show(clip)]
    for piece in things.values():
        host = _hand_over(piece, people) or _rest(piece, furniture)
        if not host and _is_loose(piece):
            _let_fall(piece, gone, place)
            _off_faces(piece, people)
        if host and order.index(host) > order.index(piece):
            order.remove(piece)
            order.insert(order.index(host) + 1, piece)
    return tuple(piece.figure for piece in order)


def _in_view(clip: Clip) -> Clip:
    x, y = min(max(clip.x, 0), SCENE_WIDTH), min(max(clip.y, 0), SCENE_HEIGHT)
    return clip if (x, y) == (clip.x, clip.y) else clip.model_copy(update={"x": x, "y": y})


def _grounded(bottom: float, place: str) -> float:
    """Carry a height from their background to ours, so that what stood on the ground still does."""
    theirs, ours = _HORIZONS[place]
    if bottom < theirs:
        return bottom * ours / theirs
    return min(ours + (bottom - theirs) * (SCENE_HEIGHT - ours) / (SCENE_HEIGHT - theirs), _LOWEST)


def _thing(id: str, clip: Clip, place: str) -> _Piece:
    thing = clip_table().things[clip.name]
    art = get_art(str(thing.art))
    scale = thing.size * _DECAY ** (clip.depth - _USUAL_DEPTH)
    across, up = art.width * scale / 2, art.height * scale / 2
    theirs = Box(clip.x - across, clip.y - up, clip.x + across, clip.y + up)
    x, y = clip.x, max(theirs.bottom, 1.6 * up)
    if art.habitat == "wall":
        x = _off_the_window(theirs) if place in ("kitchen", "living-room") else x
    elif art.habitat == "water" and place == "beach":
        y = min(y, _LOWEST)
    elif art.habitat == "ground" and not _is_portable(clip, art):
        # Theirs may be taller than ours, so it is stood on the ground, unless it was half out of view.
        is_sunk = theirs.bottom > SCENE_HEIGHT + 60
        y = theirs.bottom if is_sunk else max(_grounded(theirs.bottom, place), _HORIZONS[place][1])
    elif art.habitat != "sky":
        # What is well above the ground is in flight, and keeps its height.
        y = _grounded(y, place) if y > _HORIZONS[place][0] - 20 else y
    figure = Figure(
        id=id,
        art=BUILTIN_PREFIX + art.name,
        label=thing.nouns[0],
        x=round(x, 1),
        y=round(y, 1),
        scale=round(scale, 3),
        flip=not clip.flip,
        colour=thing.colour,
    )
    return _Piece(clip, figure, theirs, art)


def _off_the_window(box: Box) -> float:
    """Our rooms have a window of their own, and nothing can hang on that."""
    x = (box.left + box.right) / 2
    if not box.overlap(_OUR_WINDOW):
        return x
    return _OUR_WINDOW.left - box.width / 2 if x < SCENE_WIDTH / 2 else _OUR_WINDOW.right + box.width / 2


def _person(id: str, clip: Clip, character: Character, place: str, furniture: Sequence[_Piece]) -> _Piece:
    person, limbs, shrink = clip_table().people[clip.name], limbs_of(clip), _DECAY**clip.depth
    hips = _along((clip.x, clip.y), -limbs.lean, person.hip * shrink, clip)
    drop = max(sum(max(math.cos(math.radians(bone)), 0) for bone in leg) for leg in limbs.legs) / 2
    bottom = hips[1] + max(drop, 0.15) * person.leg * shrink
    seats = (each for each in reversed(furniture) if each.art and each.art.name in _SEATS)
    seat = next((each for each in seats if _is_within(hips, each.theirs, 20)), None)
    pose = pose_of(limbs, by_a_seat=seat is not None, by_water=place == "beach")
    if pose == "sit" and seat and seat.art and seat.art.name == "bicycle":
        pose = "ride"
    if abs(limbs.lean) > 115:
        bottom = clip.y + person.leg * shrink

    sprite = posed(clip.name, pose)
    scale = _DOLL_SIZE * _DECAY ** (clip.depth - _USUAL_DEPTH)
    across = sprite.box.width * scale / 2
    x, y = clip.x, _grounded(bottom, place)
    if seat and pose == "ride":
        x, y = seat.figure.x, seat.figure.y - 12
    elif seat and pose in ("sit", "sleep") and (top := _surface(seat)):
        x, y = _between(x, top.left + across, top.right - across), top.top + 10
    figure = Figure(
        id=id,
        cast=character.id,
        label=character.name,
        # Their people are slimmer and have smaller heads: a face must stay in view.
        x=round(_between(x, across, SCENE_WIDTH - across), 1),
        y=round(max(y, sprite.box.height * scale), 1),
        scale=round(scale, 3),
        flip=not clip.flip,
        pose=pose,
        expression="asleep" if pose == "sleep" else expression_of(clip),
    )
    theirs = Box(clip.x - across, clip.y, clip.x + across, bottom)
    return _Piece(clip, figure, theirs, sprite=sprite, hands=_hands(clip, limbs, person.leg * shrink))


def _along(start: Point, degrees: float, length: float, person: Clip) -> Point:
    forward = 1 if person.flip else -1
    turn = math.radians(degrees)
    return start[0] + forward * length * math.sin(turn), start[1] + length * math.cos(turn)


def _hands(person: Clip, limbs: Limbs, leg: float) -> tuple[Point, ...]:
    shoulder = _along((person.x, person.y), -limbs.lean, -0.27 * leg, person)
    return tuple(
        _along(_along(shoulder, upper, 0.38 * leg, person), lower, 0.4 * leg, person)
        for upper, lower in limbs.arms
    )


def _hand_over(piece: _Piece, people: Sequence[_Piece]) -> _Piece | None:
    """Put a thing that was at someone's hand into the hand of our doll."""
    if not (piece.art and piece.art.holdable and _is_portable(piece.clip, piece.art)):
        return None
    reaches = [
        (math.dist(hand, (piece.clip.x, piece.clip.y)), each) for each in people for hand in each.hands
    ]
    reach, holder = min(reaches, key=lambda pair: pair[0], default=(math.inf, None))
    if reach > _WITHIN_REACH or not (holder and holder.sprite and holder.sprite.grip):
        return None
    x, y = place_point(holder.sprite.grip, holder.figure)
    holder.hands = ()  # Our doll grips one thing; the next stays where it was.
    bottom = y + 0.35 * piece.theirs.height
    piece.figure = piece.figure.replace(x=round(x, 1), y=round(bottom, 1), held_by=holder.figure.id)
    return holder


def _rest(piece: _Piece, furniture: Sequence[_Piece]) -> _Piece | None:
    """Stand a thing on the table or seat that it was over, and keep it in the shelf that it was in."""
    if not _is_loose(piece):
        return None
    foot = (piece.clip.x, piece.theirs.bottom)
    for host in reversed(furniture):
        name, box = host.art.name if host.art else "", host.theirs
        upper = box._replace(top=box.top - 30, bottom=box.top + 0.8 * box.height)
        if host is piece or name == "bicycle" or piece.theirs.width > box.width:
            continue
        if name in (*_TABLES, *_SEATS) and _is_within(foot, upper, 0) and (top := _surface(host)):
            margin = piece.theirs.width / 3
            x = _between(piece.clip.x, top.left + margin, top.right - margin)
            piece.figure = piece.figure.replace(x=round(x, 1), y=round(top.top + 2, 1))
            return host
        if name == "shelf" and _is_within(foot, box, 0):
            piece.figure = piece.figure.replace(y=round(foot[1] + host.figure.y - box.bottom, 1))
            return host
    return None


def _let_fall(piece: _Piece, gone: Sequence[Clip], place: str) -> None:
    """What was on a fireplace or a grill that is left out goes to the ground."""
    is_over = (abs(each.x - piece.clip.x) < 90 and 0 < each.y - piece.clip.y < 110 for each in gone)
    if any(is_over) and piece.art and piece.art.category != "toy":
        piece.figure = piece.figure.replace(y=max(piece.figure.y, _HORIZONS[place][1] + 10))


def _off_faces(piece: _Piece, people: Sequence[_Piece]) -> None:
    """Our heads are bigger, so what was in front of a chest would hide a face."""
    half, height = piece.theirs.width / 2, piece.theirs.height
    for each in people:
        x, y = piece.figure.x, piece.figure.y
        face = place_box(each.sprite.face, each.figure) if each.sprite and each.sprite.face else None
        if face and face.overlap(Box(x - half, y - height, x + half, y)) > 0.12 * face.width * face.height:
            piece.figure = piece.figure.replace(y=round(min(face.bottom + height, _LOWEST), 1))


def _is_portable(clip: Clip, art: Art) -> bool:
    return clip.kind != "largeObject" or art.name in _PORTABLE


def _is_loose(piece: _Piece) -> bool:
    return piece.art is not None and piece.art.habitat == "ground" and _is_portable(piece.clip, piece.art)


def _surface(host: _Piece) -> Box | None:
    return place_box(host.art.surface, host.figure) if host.art and host.art.surface else None


def _is_within(point: Point, box: Box, margin: float) -> bool:
    return box.left - margin <= point[0] <= box.right + margin and box.top - margin <= point[1] <= box.bottom


def _between(value: float, low: float, high: float) -> float:
    return min(max(value, low), high) if low < high else (low + high) / 2
