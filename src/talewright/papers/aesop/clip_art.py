"""AESOP's published stories in our own art."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from talewright.drawing.art import BUILTIN_PREFIX, get_art
from talewright.drawing.backgrounds.places import BACKDROPS
from talewright.drawing.staging.scenes import describe_scene
from talewright.errors import warn
from talewright.papers.aesop.clip_layout import can_show, lay_out
from talewright.papers.aesop.clip_people import cast_of
from talewright.papers.aesop.clip_table import clip_table
from talewright.reading.corpus.aesop import AesopPanel, AesopStory
from talewright.story import SCENE_WIDTH, Background, Character, Figure, Page, Scene, Story
from talewright.story.phrases import join_with_and

BACKGROUNDS: Mapping[int, str] = MappingProxyType({1: "kitchen", 2: "living-room", 3: "park", 4: "beach"})
CREDITS = (
    "Words and layout from AESOP, by Ravi, Kafle, Cohen, Brandt and Kapadia (ICCV 2021).",
    "Under the Adobe Research License: for non-commercial research only.",
)

_ANY_PLACE = "park"
_ON_THE_COVER = 3
_COVER_POSES = ("wave", "stand", "cheer")


def nouns_for(name: str) -> tuple[str, ...]:
    """Return what a text would call this clip art, the usual word first. There is always one."""
    table = clip_table()
    if person := table.people.get(name):
        return tuple(map(str.lower, person.names)) or (person.kind.split()[-1],)
    if thing := table.things.get(name):
        return thing.nouns
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return tuple(dict.fromkeys([" ".join(words), words[-1]])) if words else ("thing",)


def as_book(story: AesopStory) -> Story:
    """Return the story as a book. What our art cannot show is left out, with one warning."""
    dolls = cast_of(story)
    cast = tuple(dolls.values())
    scenes = [_scene(panel, dolls) for panel in story.panels]
    pages = tuple(
        Page(id=f"p{number}", text=panel.text.strip(), alt=describe_scene(scene, cast), scene=scene)
        for number, (panel, scene) in enumerate(zip(story.panels, scenes, strict=True), 1)
    )
    if missing := not_shown(story):
        warn(
            f"AESOP story {story.id} is shown without {join_with_and(missing)}, for want of a picture. "
            "You can add your own in the studio."
        )
    book = Story(
        title=" ".join(story.title.split()) or f"Story {story.id}",
        credits=CREDITS,
        cast=cast,
        cover=_cover(scenes, cast),
        pages=pages,
        made_with={"source": "aesop", "storyid": story.id},
    )
    return book.replace(themes=list(story.themes))


def not_shown(story: AesopStory) -> list[str]:
    """Return the clip art and backgrounds that `as_book` leaves out, by their names in the file."""
    clips = (clip.name for panel in story.panels for clip in panel.clips if not can_show(clip))
    numbers = (panel.background for panel in story.panels if panel.background not in BACKGROUNDS)
    return list(dict.fromkeys([*clips, *(f"background {number}" for number in numbers)]))


def _scene(panel: AesopPanel, dolls: Mapping[str, Character]) -> Scene:
    place = BACKGROUNDS.get(panel.background, _ANY_PLACE)
    # Their sky is always blue, so a moon is the only way to say that it is night.
    sky = [clip.name for clip in panel.clips if clip.name in ("sun", "moon")]
    time = "night" if sky == ["moon"] else "day"
    background = Background(art=BUILTIN_PREFIX + place, time=time)
    return Scene(background=background, figures=lay_out(panel.clips, place, dolls))


def _cover(scenes: Sequence[Scene], cast: Sequence[Character]) -> Scene:
    """Line up the main people and an animal in the main place. With neither, use the fullest page."""
    stars = [
        Figure(id="f", cast=each.id, label=each.name, x=0, y=0, scale=1.25, pose=pose, expression="happy")
        for each, pose in zip(cast[:_ON_THE_COVER], _COVER_POSES, strict=False)
    ]
    figures = [figure for scene in scenes for figure in scene.figures if figure.art]
    arts = ((figure, get_art(str(figure.art).removeprefix(BUILTIN_PREFIX))) for figure in figures)
    pets = [figure for figure, art in arts if art.category == "animal" and art.habitat == "ground"]
    stars += [pet.replace(scale=round(pet.scale * 1.25, 3), held_by=None) for pet in pets[:1]]
    if not stars:
        return max(scenes, key=lambda scene: len(scene.figures))
    place = Counter(scene.background.art for scene in scenes).most_common(1)[0][0]
    y = BACKDROPS[place.removeprefix(BUILTIN_PREFIX)].ground[1] - 6
    spots = [SCENE_WIDTH / 2 + 145 * (number - (len(stars) - 1) / 2) for number in range(len(stars))]
    row = tuple(
        star.replace(id=f"f{number}", x=x, y=y, flip=x > SCENE_WIDTH / 2)
        for number, (star, x) in enumerate(zip(stars, spots, strict=True), 1)
    )
    return Scene(background=Background(art=place), figures=row)
