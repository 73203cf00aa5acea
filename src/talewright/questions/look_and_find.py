"""Look-and-find questions. Each is answered as `ask` would, and kept if a child could see the answer."""

from collections import Counter
from collections.abc import Iterator
from itertools import permutations

from talewright.drawing.geometry import Box
from talewright.drawing.staging.vocabulary import word_set
from talewright.files.books import Book
from talewright.questions.answers import QuizItem
from talewright.questions.figures import (
    PLAIN_COLOURS,
    RELATIONS,
    PlacedFigure,
    backdrop_may_show,
    distance,
    gap,
)
from talewright.questions.pictures import SceneAnswerer
from talewright.reading import cues
from talewright.reading.lexicon import lemmatise
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Scene
from talewright.story.phrases import count_phrase, fold_text, plural_of

_FRAME = Box(0, 0, SCENE_WIDTH, SCENE_HEIGHT)
_CLEAR_MARGIN = 50
"""In scene units."""
_CLEAR_EXPRESSIONS = ("sad", "angry", "scared", "surprised")


def look_and_find_questions(book: Book, *, colouring: bool) -> Iterator[QuizItem]:
    text = f" {fold_text(' '.join(page.text for page in book.story.pages))} "
    for number, page in enumerate(book.story.pages, 1):
        picture = SceneAnswerer(page.scene, book)
        for kind, words, figures, priority in _candidates(picture.figures, page.scene, text):
            found = None if colouring and kind == "colour" else picture.answer(words, is_explicit=True)
            if not (found and found.is_positive) or "depending" in found.answer:
                continue
            if all(_is_visible(each, picture.figures) for each in [*figures, *found.figures]):
                things = tuple(sorted({each.noun for each in figures if not each.is_character})) or (kind,)
                question, count = f"Look at page {number}. {words}", len(found.figures)
                answer = count_phrase(figures[0].noun, count) if kind == "count" else found.answer
                yield QuizItem(question, answer, number, kind, priority, things=things)


def _candidates(
    figures: list[PlacedFigure], scene: Scene, text: str
) -> Iterator[tuple[str, str, list[PlacedFigure], float]]:
    """Yield each question's kind, wording, figures and priority. `text` is the whole story, folded."""
    cast = [each for each in figures if each.character and _is_identifiable(each, figures, text)]
    is_all_known = len(cast) == sum(each.is_character for each in figures) > 1
    things = [each for each in figures if not each.is_character and _matches_its_label(each, scene)]
    counts = Counter(each.art for each in figures)
    unique = [each for each in things if counts[each.art] == 1]
    for first in {each.art: each for each in things if 1 < counts[each.art] <= 10}.values():
        alike = [each for each in figures if each.art == first.art]
        if _is_countable(first.noun) and all(one.noun == first.noun and not one.character for one in alike):
            yield "count", f"How many {plural_of(first.noun)} can you see?", alike, 2
    for thing in (each for each in unique if _is_countable(each.noun)):
        # At night all colours are dim.
        if thing.given_colour in PLAIN_COLOURS and scene.background.time != "night":
            yield "colour", f"What colour is the {thing.noun}?", [thing], 0.5
        if is_all_known and not thing.figure.held_by and _has_clear_nearest(thing, figures):
            yield "who is nearest", f"Who is nearest the {thing.noun}?", [thing], 1
        if is_all_known and any(RELATIONS["holding"](each, thing) for each in cast):
            yield "who holds", f"Who is holding the {thing.noun}?", [thing], 1
    for one in cast:
        held = [each for each in figures if RELATIONS["holding"](one, each)]
        if len(held) == 1 and held[0] in things:
            yield "held", f"What is {one.name} holding?", held, 0.8
        if one.figure.expression in _CLEAR_EXPRESSIONS and one.figure.pose != "sleep" and not one.art:
            yield "face", f"How does {one.name} look?", [one], 0
    for one, other in permutations([*cast, *unique], 2):
        is_apart = abs(one.figure.x - other.figure.x) > 2 * _CLEAR_MARGIN
        if one.character and one.name != other.name and is_apart:
            name = other.name if other.character else f"the {other.noun}"
            question = f"Is {one.name} to the left or the right of {name}?"
            yield "side", question, [one, other], -bool(other.character)


def _is_identifiable(one: PlacedFigure, figures: list[PlacedFigure], text: str) -> bool:
    """Whether the story uses their name, unlike "the second child", and it fits no other figure."""
    name = fold_text(one.name).removeprefix("the ") or "nobody"
    is_singular = name not in cues.INDEFINITES and (
        one.name[0].isupper() or lemmatise(name.split()[-1], "NNS") == name.split()[-1]
    )
    if not (is_singular and f" {name} " in text):
        return False
    return sum(each.is_named(name) or each.is_a(name) for each in figures) == 1


def _is_countable(noun: str) -> bool:
    return noun not in word_set("things", "uncountable") and not noun.endswith("s")


def _matches_its_label(thing: PlacedFigure, scene: Scene) -> bool:
    """Whether it is drawn as what it is called, and the backdrop has none to mistake it for."""
    name = thing.art.words[0] if thing.art else None
    return bool(name and thing.noun.endswith(name) and not backdrop_may_show(name, scene.background))


def _is_visible(one: PlacedFigure, figures: list[PlacedFigure]) -> bool:
    """Whether most of it is in the picture, and is not hidden."""
    in_front = [other for other in figures[one.depth + 1 :] if not RELATIONS["holding"](other, one)]
    hidden = sum(one.box.overlap(other.box) for other in in_front)
    return one.box.overlap(_FRAME) - hidden > 0.6 * one.area


def _has_clear_nearest(thing: PlacedFigure, figures: list[PlacedFigure]) -> bool:
    """Whether one character is clearly the nearest, both centre to centre and edge to edge."""
    characters = [
        each for each in figures if each is not thing and (each.is_character or (each.art and each.art.face))
    ]
    first, *others = sorted(characters, key=lambda each: distance(each, thing))
    margins = (measure(each, thing) - measure(first, thing) for each in others for measure in (distance, gap))
    return bool(first.character) and min(margins) > _CLEAR_MARGIN
