"""AESOP's published stories as books in our own art.

Our backgrounds, furniture and dolls have other proportions than theirs, so coordinates cannot be copied. The
layout keeps what they show: who stands on the ground, sits on what, or holds what.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from talewright.drawing.art import BUILTIN_PREFIX, Art, get_art
from talewright.drawing.backgrounds.places import BACKDROPS
from talewright.drawing.geometry import Box, Point, Sprite, place_box, place_point
from talewright.drawing.staging.scenes import describe_scene
from talewright.errors import StoryError, warn
from talewright.files.book_folder import BookFolder
from talewright.files.books import Book, folder_name
from talewright.papers.aesop.clip_art import (
    BACKGROUNDS,
    Limbs,
    build_cast,
    clip_table,
    doll_sprite,
    expression_of,
    limbs_of,
    nearest_pose,
)
from talewright.reading.corpus.aesop import AesopPanel, AesopStory, Clip, read_aesop
from talewright.runtime.progress import track
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Background, Character, Figure, Page, Scene, Story
from talewright.story.phrases import join_with_and

_CREDITS = (
    "Words and layout from AESOP, by Ravi, Kafle, Cohen, Brandt and Kapadia (ICCV 2021).",
    "Under the Adobe Research License: for non-commercial research only.",
)

_DEFAULT_PLACE = "park"
_COVER_POSES = ("wave", "stand", "cheer")
# The authors' scene.json gives this: a torso's x there is deformableX * globalScale * 0.95 ** z.
_SCALE_PER_DEPTH = 0.95
_DEFAULT_DEPTH = 2
_DOLL_SIZE = 1.08
# The y at which the ground starts: in their background, judged from their pictures and stories, and in ours.
_HORIZONS = {"kitchen": (280, 300), "living-room": (280, 300), "park": (170, 250), "beach": (230, 295)}
_MAX_Y = SCENE_HEIGHT - 4
_OUR_WINDOW = Box(260, 36, 440, 182)
_SEATS = ("sofa", "chair", "bench", "stool", "log", "seesaw", "bicycle")
_TABLES = ("table", "stool")
# Their editor classes these as large objects, but they stand on other things.
_PORTABLE = ("television", "pan", "saucepan", "spoon")
_MAX_REACH = 34


def save_as_books(
    path: Path, output: Path, *, ids: Sequence[str] = (), limit: int | None = None, force: bool = False
) -> list[Path]:
    """Save each story as a book, and return the folders. If any folder is refused, none is written."""
    # Every story is named before any is chosen, so that it has the same folder in every run.
    stories: dict[str, AesopStory] = {}
    for story in read_aesop(path):
        stories[folder_name(f"{story.id} {story.title}", stories)] = story
    known, wanted = {_strip_zeros(story.id) for story in stories.values()}, set(map(_strip_zeros, ids))
    if unknown := [id for id in ids if _strip_zeros(id) not in known]:
        example = next(iter(stories.values())).id
        raise StoryError(f'{path} has no story "{unknown[0]}". Give a "storyid" from it, such as {example}.')
    names = [name for name, story in stories.items() if not wanted or _strip_zeros(story.id) in wanted]
    folders = {name: BookFolder(output / name).claim(force=force) for name in names[:limit]}
    for name in track("Saving books", list(folders)):
        folders[name].create(Book(convert_story(stories[name])), "corpus books")
    return [output / name for name in folders]


def _strip_zeros(id: str) -> str:
    return id.strip().lstrip("0")


def convert_story(story: AesopStory) -> Story:
    """Return the story in our art. What our art cannot show is left out, with one warning."""
    dolls = build_cast(story)
    cast = tuple(dolls.values())
    scenes = [_convert_panel(panel, dolls) for panel in story.panels]
    pages = tuple(
        Page(id=f"p{number}", text=panel.text.strip(), alt=describe_scene(scene, cast), scene=scene)
        for number, (panel, scene) in enumerate(zip(story.panels, scenes, strict=True), 1)
    )
    if missing := _missing_art(story):
        warn(
            f"AESOP story {story.id} is shown without {join_with_and(missing)}, for want of a picture. "
            "You can add your own in the studio."
        )
    book = Story(
        title=" ".join(story.title.split()) or f"Story {story.id}",
        credits=_CREDITS,
        cast=cast,
        cover=_make_cover(scenes, cast),
        pages=pages,
        made_with={"source": "aesop", "storyid": story.id},
    )
    return book.replace(themes=list(story.themes))


def _missing_art(story: AesopStory) -> list[str]:
    """Return the clip art and backgrounds that `convert_story` leaves out, by their names in the file."""
    clips = (clip.name for panel in story.panels for clip in panel.clips if not _has_art(clip))
    numbers = (panel.background for panel in story.panels if panel.background not in BACKGROUNDS)
    return list(dict.fromkeys([*clips, *(f"background {number}" for number in numbers)]))


def _convert_panel(panel: AesopPanel, dolls: Mapping[str, Character]) -> Scene:
    place = BACKGROUNDS.get(panel.background, _DEFAULT_PLACE)
    # Their sky is always blue, so a moon is the only way to say that it is night.
    sky = [clip.name for clip in panel.clips if clip.name in ("sun", "moon")]
    time = "night" if sky == ["moon"] else "day"
    background = Background(art=BUILTIN_PREFIX + place, time=time)
    return Scene(background=background, figures=_lay_out(panel.clips, place, dolls))


def _make_cover(scenes: Sequence[Scene], cast: Sequence[Character]) -> Scene:
    """Line up the main people and an animal in the main place. With neither, use the fullest page."""
    lineup = [
        Figure(id="f", cast=each.id, label=each.name, x=0, y=0, scale=1.25, pose=pose, expression="happy")
        for each, pose in zip(cast, _COVER_POSES, strict=False)
    ]
    figures = [figure for scene in scenes for figure in scene.figures if figure.art]
    arts = ((figure, get_art(str(figure.art).removeprefix(BUILTIN_PREFIX))) for figure in figures)
    pets = [figure for figure, art in arts if art.category == "animal" and art.habitat == "ground"]
    lineup += [pet.replace(scale=round(pet.scale * 1.25, 3), held_by=None) for pet in pets[:1]]
    if not lineup:
        return max(scenes, key=lambda scene: len(scene.figures))
    place = Counter(scene.background.art for scene in scenes).most_common(1)[0][0]
    y = BACKDROPS[place.removeprefix(BUILTIN_PREFIX)].ground[1] - 6
    spots = [SCENE_WIDTH / 2 + 145 * (number - (len(lineup) - 1) / 2) for number in range(len(lineup))]
    row = tuple(
        figure.replace(id=f"f{number}", x=x, y=y, flip=x > SCENE_WIDTH / 2)
        for number, (figure, x) in enumerate(zip(lineup, spots, strict=True), 1)
    )
    return Scene(background=Background(art=place), figures=row)


@dataclass(eq=False)
class _Placement:
    """A clip, and the figure that stands for it."""

    clip: Clip
    figure: Figure
    source_box: Box
    """Roughly where the clip is in their picture."""
    art: Art | None = None
    sprite: Sprite | None = None
    hands: tuple[Point, ...] = ()


def _has_art(clip: Clip) -> bool:
    table = clip_table()
    return clip.name in table.people or (clip.name in table.things and bool(table.things[clip.name].art))


def _lay_out(clips: Sequence[Clip], place: str, cast: Mapping[str, Character]) -> tuple[Figure, ...]:
    """Return a figure for each clip that has art, with each thing in front of what holds or supports it."""
    shown = {f"f{number}": _clamp_to_scene(clip) for number, clip in enumerate(filter(_has_art, clips), 1)}
    things = {id: _place_thing(id, clip, place) for id, clip in shown.items() if clip.name not in cast}
    furniture = [placed for placed in things.values() if placed.clip.kind == "largeObject"]
    order = [
        things.get(id) or _place_person(id, clip, cast[clip.name], place, furniture)
        for id, clip in shown.items()
    ]
    people = [placed for placed in order if placed.sprite]
    missing_furniture = [clip for clip in clips if clip.kind == "largeObject" and not _has_art(clip)]
    for placed in things.values():
        host = _put_in_hand(placed, people) or _put_on_furniture(placed, furniture)
        if not host and _is_movable_on_ground(placed):
            _drop_to_ground(placed, missing_furniture, place)
            _move_off_faces(placed, people)
        if host and order.index(host) > order.index(placed):
            order.remove(placed)
            order.insert(order.index(host) + 1, placed)
    return tuple(placed.figure for placed in order)


def _clamp_to_scene(clip: Clip) -> Clip:
    x, y = min(max(clip.x, 0), SCENE_WIDTH), min(max(clip.y, 0), SCENE_HEIGHT)
    return clip if (x, y) == (clip.x, clip.y) else clip.model_copy(update={"x": x, "y": y})


def _convert_y(y: float, place: str) -> float:
    """Map a y from their background to ours, so that what stood on the ground still does."""
    source, target = _HORIZONS[place]
    if y < source:
        return y * target / source
    return min(target + (y - source) * (SCENE_HEIGHT - target) / (SCENE_HEIGHT - source), _MAX_Y)


def _place_thing(id: str, clip: Clip, place: str) -> _Placement:
    thing = clip_table().things[clip.name]
    art = get_art(str(thing.art))
    scale = thing.size * _SCALE_PER_DEPTH ** (clip.depth - _DEFAULT_DEPTH)
    half_width, half_height = art.width * scale / 2, art.height * scale / 2
    box = Box(clip.x - half_width, clip.y - half_height, clip.x + half_width, clip.y + half_height)
    x, y = clip.x, max(box.bottom, 1.6 * half_height)
    if art.habitat == "wall":
        x = _avoid_window(box) if place in ("kitchen", "living-room") else x
    elif art.habitat == "water" and place == "beach":
        y = min(y, _MAX_Y)
    elif art.habitat == "ground" and not _is_portable(clip, art):
        # Theirs may be taller than ours, so it is stood on the ground, unless it was half out of view.
        is_sunk = box.bottom > SCENE_HEIGHT + 60
        y = box.bottom if is_sunk else max(_convert_y(box.bottom, place), _HORIZONS[place][1])
    elif art.habitat != "sky":
        # What is well above the ground is in flight, and keeps its height.
        y = _convert_y(y, place) if y > _HORIZONS[place][0] - 20 else y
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
    return _Placement(clip, figure, box, art)


def _avoid_window(box: Box) -> float:
    """Return an x for a thing on the wall that is clear of the window in our rooms."""
    x = (box.left + box.right) / 2
    if not box.overlap(_OUR_WINDOW):
        return x
    return _OUR_WINDOW.left - box.width / 2 if x < SCENE_WIDTH / 2 else _OUR_WINDOW.right + box.width / 2


def _place_person(
    id: str, clip: Clip, character: Character, place: str, furniture: Sequence[_Placement]
) -> _Placement:
    person, limbs, shrink = clip_table().people[clip.name], limbs_of(clip), _SCALE_PER_DEPTH**clip.depth
    hips = _move_along((clip.x, clip.y), -limbs.lean, person.hip * shrink, clip)
    drop = max(sum(max(math.cos(math.radians(bone)), 0) for bone in leg) for leg in limbs.legs) / 2
    bottom = hips[1] + max(drop, 0.15) * person.leg * shrink
    seats = (each for each in reversed(furniture) if each.art and each.art.name in _SEATS)
    seat = next((each for each in seats if _is_within(hips, each.source_box, 20)), None)
    pose = nearest_pose(limbs, by_a_seat=seat is not None, by_water=place == "beach")
    if pose == "sit" and seat and seat.art and seat.art.name == "bicycle":
        pose = "ride"
    if abs(limbs.lean) > 115:
        bottom = clip.y + person.leg * shrink

    sprite = doll_sprite(clip.name, pose)
    scale = _DOLL_SIZE * _SCALE_PER_DEPTH ** (clip.depth - _DEFAULT_DEPTH)
    half_width = sprite.box.width * scale / 2
    x, y = clip.x, _convert_y(bottom, place)
    if seat and pose == "ride":
        x, y = seat.figure.x, seat.figure.y - 12
    elif seat and pose in ("sit", "sleep") and (top := _surface(seat)):
        x, y = _clamp(x, top.left + half_width, top.right - half_width), top.top + 10
    figure = Figure(
        id=id,
        cast=character.id,
        label=character.name,
        # Their people are slimmer and have smaller heads: a face must stay in view.
        x=round(_clamp(x, half_width, SCENE_WIDTH - half_width), 1),
        y=round(max(y, sprite.box.height * scale), 1),
        scale=round(scale, 3),
        flip=not clip.flip,
        pose=pose,
        expression="asleep" if pose == "sleep" else expression_of(clip),
    )
    box = Box(clip.x - half_width, clip.y, clip.x + half_width, bottom)
    hands = _hand_positions(clip, limbs, person.leg * shrink)
    return _Placement(clip, figure, box, sprite=sprite, hands=hands)


def _move_along(start: Point, degrees: float, length: float, person: Clip) -> Point:
    """Return the end of a bone of this angle and length."""
    forward = 1 if person.flip else -1
    turn = math.radians(degrees)
    return start[0] + forward * length * math.sin(turn), start[1] + length * math.cos(turn)


def _hand_positions(person: Clip, limbs: Limbs, leg: float) -> tuple[Point, ...]:
    shoulder = _move_along((person.x, person.y), -limbs.lean, -0.27 * leg, person)
    return tuple(
        _move_along(_move_along(shoulder, upper, 0.38 * leg, person), lower, 0.4 * leg, person)
        for upper, lower in limbs.arms
    )


def _put_in_hand(placed: _Placement, people: Sequence[_Placement]) -> _Placement | None:
    """Move a thing that was near someone's hand into our doll's hand, and return the holder."""
    if not (placed.art and placed.art.holdable and _is_portable(placed.clip, placed.art)):
        return None
    reaches = [
        (math.dist(hand, (placed.clip.x, placed.clip.y)), each) for each in people for hand in each.hands
    ]
    reach, holder = min(reaches, key=lambda pair: pair[0], default=(math.inf, None))
    if reach > _MAX_REACH or not (holder and holder.sprite and holder.sprite.grip):
        return None
    x, y = place_point(holder.sprite.grip, holder.figure)
    holder.hands = ()  # Our doll grips one thing; the next stays where it was.
    bottom = y + 0.35 * placed.source_box.height
    placed.figure = placed.figure.replace(x=round(x, 1), y=round(bottom, 1), held_by=holder.figure.id)
    return holder


def _put_on_furniture(placed: _Placement, furniture: Sequence[_Placement]) -> _Placement | None:
    """Move a thing onto the table, seat or shelf that it was on, and return that furniture."""
    if not _is_movable_on_ground(placed):
        return None
    foot = (placed.clip.x, placed.source_box.bottom)
    for host in reversed(furniture):
        name, box = host.art.name if host.art else "", host.source_box
        upper = box._replace(top=box.top - 30, bottom=box.top + 0.8 * box.height)
        if host is placed or name == "bicycle" or placed.source_box.width > box.width:
            continue
        if name in (*_TABLES, *_SEATS) and _is_within(foot, upper, 0) and (top := _surface(host)):
            margin = placed.source_box.width / 3
            x = _clamp(placed.clip.x, top.left + margin, top.right - margin)
            placed.figure = placed.figure.replace(x=round(x, 1), y=round(top.top + 2, 1))
            return host
        if name == "shelf" and _is_within(foot, box, 0):
            placed.figure = placed.figure.replace(y=round(foot[1] + host.figure.y - box.bottom, 1))
            return host
    return None


def _drop_to_ground(placed: _Placement, missing_furniture: Sequence[Clip], place: str) -> None:
    """Move a thing to the ground if it was on furniture that we have no art for, such as a grill."""
    is_over = (
        abs(each.x - placed.clip.x) < 90 and 0 < each.y - placed.clip.y < 110 for each in missing_furniture
    )
    if any(is_over) and placed.art and placed.art.category != "toy":
        placed.figure = placed.figure.replace(y=max(placed.figure.y, _HORIZONS[place][1] + 10))


def _move_off_faces(placed: _Placement, people: Sequence[_Placement]) -> None:
    """Lower a thing that hides a face, as one at chest height does with our bigger heads."""
    half, height = placed.source_box.width / 2, placed.source_box.height
    for each in people:
        x, y = placed.figure.x, placed.figure.y
        face = place_box(each.sprite.face, each.figure) if each.sprite and each.sprite.face else None
        if face and face.overlap(Box(x - half, y - height, x + half, y)) > 0.12 * face.width * face.height:
            placed.figure = placed.figure.replace(y=round(min(face.bottom + height, _MAX_Y), 1))


def _is_portable(clip: Clip, art: Art) -> bool:
    return clip.kind != "largeObject" or art.name in _PORTABLE


def _is_movable_on_ground(placed: _Placement) -> bool:
    return placed.art is not None and placed.art.habitat == "ground" and _is_portable(placed.clip, placed.art)


def _surface(host: _Placement) -> Box | None:
    return place_box(host.art.surface, host.figure) if host.art and host.art.surface else None


def _is_within(point: Point, box: Box, margin: float) -> bool:
    return box.left - margin <= point[0] <= box.right + margin and box.top - margin <= point[1] <= box.bottom


def _clamp(value: float, low: float, high: float) -> float:
    """An empty range gives its midpoint."""
    return min(max(value, low), high) if low < high else (low + high) / 2
