"""A book as panels. Reading says whom or what each word could mean; whether it is drawn is left to learn."""

import math
from collections.abc import Iterator
from functools import cache

from talewright.drawing.art import BUILTIN_PREFIX
from talewright.drawing.backgrounds.places import BACKDROPS
from talewright.drawing.staging.casting import CastMap
from talewright.drawing.staging.grammar import words_in
from talewright.drawing.staging.planning import StoryPlan
from talewright.drawing.staging.vocabulary import art_for_noun
from talewright.files.books import Book
from talewright.papers.aesop.panels import FARTHEST, Board, Item, Panel, Picture, Word
from talewright.reading.records import Sentence
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Character, Figure, Scene
from talewright.story.fingerprints import text_key

PLACE_PREFIX = "place:"

# A figure's scale at depth 0, and what each step of depth multiplies it by.
_NEAREST_SCALE, _SHRINK = 3.0, 0.72
_CLOSEST_ZOOM = 1.6
_LEADING = ("det", "poss", "amod", "compound", "case", "advmod")
_QUOTES = str.maketrans("“”‘’", "\"\"''")


def board_of(book: Book, plan: StoryPlan) -> Board:
    story, company = book.story, plan.cast_map
    cast = {character.id: character for character in company.cast}
    panels = [
        Panel(
            page.text,
            tuple(word for sentence in plan.reading.on_page(index) for word in _words(sentence, company)),
            picture_of(page.scene, cast),
        )
        for index, page in enumerate(story.pages)
    ]
    ranked = dict.fromkeys([*(each.id for players in company.characters.values() for each in players), *cast])
    names = {f"@{id}": (cast[id].name, *cast[id].aliases) for id in ranked}
    return Board(text_key(story.title), "ours", panels, names, lambda: book)


def picture_of(scene: Scene, cast: dict[str, Character]) -> Picture:
    background = scene.background
    place = Item(
        PLACE_PREFIX + background.art.removeprefix(BUILTIN_PREFIX),
        depth=FARTHEST * max(_CLOSEST_ZOOM - background.zoom, 0) / (_CLOSEST_ZOOM - 1),
        pose=background.time,
        expression=background.weather,
    )
    return Picture(place, tuple(_item(figure, cast) for figure in scene.figures))


def scale_at(depth: float) -> float:
    return float(_NEAREST_SCALE * _SHRINK**depth)


def _item(figure: Figure, cast: dict[str, Character]) -> Item:
    return Item(
        figure.shows,
        ((cast[figure.cast].kind or "") if figure.cast else figure.label).lower(),
        min(max(figure.x / SCENE_WIDTH, 0), 1),
        min(max(figure.y / SCENE_HEIGHT, 0), 1),
        min(max(math.log(figure.scale / _NEAREST_SCALE, _SHRINK), 0), FARTHEST),
        figure.flip,
        figure.pose,
        figure.expression,
    )


def _words(sentence: Sentence, company: CastMap) -> Iterator[Word]:
    words = words_in(sentence)
    meanings = dict(_meanings(sentence, company))
    characters = {index for index, ids in meanings.items() if len(ids) == 1 and ids[0].startswith("@")} - {
        word.index for word in words if word.is_pronoun
    }
    for word in words:
        text, means = word.lower.translate(_QUOTES), meanings.get(word.index, ())
        above = word
        while above.dep in _LEADING and above.head.index > above.index and above.index not in characters:
            above = above.head
        if word.index in characters:
            yield Word(text, means, "name" if word.is_name else "noun")
        elif above.index in characters and word.dep != "case":
            yield Word(text, means, "lead-in")
        elif means and word.is_noun and not means[0].startswith("@"):
            places = _places().get(word.lemma, ())
            yield Word(text, means + places, "plural" if word.tag == "NNS" else "noun")
        else:
            yield Word(text, means or (() if word.is_name else _places().get(word.lemma, ())))


def _meanings(sentence: Sentence, company: CastMap) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yield the place of each word that reading took for someone or something, with their ids."""
    references = [(thing.token, thing.name) for thing in sentence.things]
    references += [(mention.end - 1, f"@{mention.character}") for mention in sentence.mentions]
    found: dict[int, list[str]] = {}
    for index, reference in references:
        extra = company.props.get(reference)
        if players := company.characters.get(reference):
            found.setdefault(index, []).extend(f"@{player.id}" for player in players)
        elif art := art_for_noun((extra.kind or extra.name) if extra else reference):
            found.setdefault(index, []).append(BUILTIN_PREFIX + art.name)
    for index, ids in found.items():
        yield index, tuple(dict.fromkeys(ids))


@cache
def _places() -> dict[str, tuple[str, ...]]:
    cues = {cue for backdrop in BACKDROPS.values() for cue in backdrop.cues}
    return {
        cue: tuple(PLACE_PREFIX + name for name, backdrop in BACKDROPS.items() if cue in backdrop.cues)
        for cue in cues
    }
