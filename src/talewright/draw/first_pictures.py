"""Plain scenes from the words on each page: a place, the characters named, and the things that have art."""

import random
import re
from collections import Counter

from talewright.draw.art import BUILTIN_PREFIX, find_art
from talewright.draw.backgrounds import BACKDROPS
from talewright.draw.looks import dress_cast
from talewright.story import SCENE_WIDTH, Background, Character, Figure, Scene, Story, character_id

_INTRODUCTION = re.compile(r"\b([a-z]+) (?:named|called) ([A-Z]\w+)")
_MOST_FIGURES = 5


def stage_story(story: Story, *, seed: int = 0, only_page: int | None = None) -> Story:
    """Return the story with a cast, a cover, and a scene and alt text for each page."""
    text = " ".join(page.text for page in story.pages)
    story = story.replace(cast=dress_cast(_cast(story, text), seed))
    place = main_place = _place(text) or "park"
    pages = list(story.pages)
    for index, page in enumerate(story.pages):
        place = _place(page.text) or place
        if only_page in (None, index):
            scene = _scene(page.text, place, story.cast, random.Random(f"{seed}/{index}"))
            shown = ", ".join(figure.label for figure in scene.figures)
            pages[index] = page.replace(scene=scene, alt=f"{place.capitalize()}: {shown or 'nobody'}.")
    everyone = " ".join(character.name for character in story.cast)
    cover = (
        story.cover
        if only_page is not None
        else _scene(everyone, main_place, story.cast, random.Random(seed))
    )
    return story.replace(pages=tuple(pages), cover=cover)


def _cast(story: Story, text: str) -> list[Character]:
    cast = list(story.cast)
    for kind, name in _INTRODUCTION.findall(text):
        if all(name != known.name for known in cast):
            cast.append(Character(id=character_id(name, [known.id for known in cast]), name=name, kind=kind))
    return cast


def _nouns(text: str) -> list[str]:
    return [word if find_art(word) else word.removesuffix("s") for word in re.findall(r"\b[a-z]+\b", text)]


def _place(text: str) -> str | None:
    votes = Counter(
        name for word in _nouns(text) for name, backdrop in BACKDROPS.items() if word in backdrop.cues
    )
    return next((name for name, _ in votes.most_common(1)), None)


def _scene(text: str, place: str, cast: tuple[Character, ...], luck: random.Random) -> Scene:
    present = [character for character in cast if character.name in text] or cast[:1]
    kinds = {character.kind for character in cast}
    nouns = re.findall(r"\b(?:[Aa]n?|[Tt]he|his|her|their)(?: \w+){1,2}", text)
    things = {
        art.name: word for word in _nouns(" ".join(nouns)) if word not in kinds and (art := find_art(word))
    }
    figures = [Figure(id=each.id, cast=each.id, label=each.name, x=0, y=0) for each in present]
    figures += [
        Figure(id=f"thing-{art}", art=BUILTIN_PREFIX + art, label=word, x=0, y=0)
        for art, word in things.items()
    ]
    figures = luck.sample(figures[:_MOST_FIGURES], len(figures[:_MOST_FIGURES]))
    step = SCENE_WIDTH / (len(figures) + 1)
    placed = [
        figure.replace(x=step * at, y=BACKDROPS[place].ground[1], flip=step * at > SCENE_WIDTH / 2)
        for at, figure in enumerate(figures, 1)
    ]
    return Scene(background=Background(art=BUILTIN_PREFIX + place), figures=tuple(placed))
