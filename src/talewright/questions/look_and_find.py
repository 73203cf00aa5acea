"""Look-and-find questions. Each is put to the scene as a user's is, and kept if a child could see why."""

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
    told = f" {fold_text(' '.join(page.text for page in book.story.pages))} "
    for number, page in enumerate(book.story.pages, 1):
        picture = SceneAnswerer(page.scene, book)
        for kind, words, figures, priority in _candidates(picture.figures, page.scene, told):
            found = picture.answer(words, is_explicit=True)
            is_seen = found and all(_is_visible(each, picture.figures) for each in [*figures, *found.figures])
            if (
                found
                and is_seen
                and found.is_positive
                and "depending" not in found.answer
                and not (colouring and kind == "colour")
            ):
                things = tuple(sorted({each.noun for each in figures if not each.is_character})) or (kind,)
                answer = (
                    count_phrase(figures[0].noun, len(found.figures)) if kind == "count" else found.answer
                )
                yield QuizItem(
                    f"Look at page {number}. {words}", answer, number, kind, priority, things=things
                )


def _candidates(
    figures: list[PlacedFigure], scene: Scene, told: str
) -> Iterator[tuple[str, str, list[PlacedFigure], float]]:
    cast = [each for each in figures if each.character and _is_identifiable(each, figures, told)]
    is_all_known = len(cast) == sum(each.is_character for each in figures) > 1
    things = [each for each in figures if not each.is_character and _matches_its_label(each, scene)]
    counts = Counter(each.art for each in figures)
    lone = [each for each in things if counts[each.art] == 1]
    for first in {each.art: each for each in things if 1 < counts[each.art] <= 10}.values():
        alike = [each for each in figures if each.art == first.art]
        if all(each.noun == first.noun and not each.character for each in alike) and _is_countable(
            first.noun
        ):
            yield "count", f"How many {plural_of(first.noun)} can you see?", alike, 2
    for thing in (each for each in lone if _is_countable(each.noun)):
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
    for one, other in permutations([*cast, *lone], 2):
        if (
            one.character
            and one.name != other.name
            and abs(one.figure.x - other.figure.x) > 2 * _CLEAR_MARGIN
        ):
            name = other.name if other.character else f"the {other.noun}"
            yield (
                "side",
                f"Is {one.name} to the left or the right of {name}?",
                [one, other],
                -bool(other.character),
            )


def _is_identifiable(one: PlacedFigure, figures: list[PlacedFigure], told: str) -> bool:
    """The story calls them so, which it never does "the second child", and nobody else here is."""
    name = fold_text(one.name).removeprefix("the ") or "nobody"
    is_one = name not in cues.INDEFINITES and (
        one.name[0].isupper() or lemmatise(name.split()[-1], "NNS") == name.split()[-1]
    )
    return (
        is_one
        and f" {name} " in told
        and sum(each.is_named(name) or each.is_a(name) for each in figures) == 1
    )


def _is_countable(noun: str) -> bool:
    return noun not in word_set("things", "uncountable") and not noun.endswith("s")


def _matches_its_label(thing: PlacedFigure, scene: Scene) -> bool:
    """It is drawn as what it is called, and the backdrop has none to mistake it for."""
    name = thing.art.words[0] if thing.art else None
    return bool(name and thing.noun.endswith(name) and not backdrop_may_show(name, scene.background))


def _is_visible(one: PlacedFigure, figures: list[PlacedFigure]) -> bool:
    """Most of it is in the picture, and is not hidden."""
    hidden = sum(
        one.box.overlap(other.box)
        for other in figures[one.depth + 1 :]
        if not RELATIONS["holding"](other, one)
    )
    return one.box.overlap(_FRAME) - hidden > 0.6 * one.area


def _has_clear_nearest(thing: PlacedFigure, figures: list[PlacedFigure]) -> bool:
    """The same one is well the nearest from middle to middle, and from edge to edge."""
    beings = [
        each for each in figures if each is not thing and (each.is_character or (each.art and each.art.face))
    ]
    first, *others = sorted(beings, key=lambda each: distance(each, thing))
    leads = (measure(each, thing) - measure(first, thing) for each in others for measure in (distance, gap))
    return bool(first.character) and min(leads) > _CLEAR_MARGIN
