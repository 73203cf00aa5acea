"""Writing a page from a description of its picture, and ranking texts by how much of it they name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from talewright.checking.unfit import find_unfit
from talewright.drawing.art import BUILTIN_PREFIX, all_art
from talewright.drawing.staging.scenes import describe_scene
from talewright.drawing.staging.specs import ORDINALS, FigureSpec
from talewright.runtime.engines import Engine
from talewright.story import Character, Figure, Scene, Story
from talewright.story.paging import split_sentences
from talewright.story.phrases import join_with_and, plural_of
from talewright.writing import prompts
from talewright.writing.brief import DEFAULT_AGE, Brief
from talewright.writing.cast import NamePlaceholders, fix_pronouns
from talewright.writing.cleanup import drop_repeats, filter_sentences
from talewright.writing.context import CANDIDATES, WritingContext

_CONTEXT_SENTENCES, _MAX_SENTENCES = 2, 3
_MAX_TOKENS, _MAX_REQUIRED_WORDS = 44, 5
# Otherwise the model introduces everyone again, and copies the description's turns of phrase.
_AVOIDED_WORDS = ("named", "name", "nearby", "who")
_PROMPT_ECHO = re.compile(r"\b(?:sentences?|illustration|scene|year-old)\b")
_NARRATOR_WORDS = ("i", "me", "my", "we")

CastNames = Mapping[str, Sequence[str]]
"""Each character's name and then its aliases, by "@id"."""


class FigureLabel(NamedTuple):
    """What a figure shows, as "@id" or the name of its art, and the noun for it."""

    id: str
    noun: str = ""


def label_figure(figure: Figure, cast: Mapping[str, Character]) -> FigureLabel:
    noun = (cast[figure.cast].kind or "") if figure.cast else figure.label
    return FigureLabel(figure.shows, noun.lower())


def sample_page_texts(engine: Engine, story: Story, index: int, scene: Scene, seed: int) -> list[str]:
    """Return unranked texts for a page with this scene. A text with unfit content is returned empty."""
    by_id = {each.id: each for each in story.cast}
    shown = [by_id[figure.cast] for figure in reversed(scene.figures) if figure.cast]
    placeholders = NamePlaceholders.choose(filter(_has_name, story.cast), "")
    cast = tuple(each.replace(name=placeholders.substitute(each.name)) for each in shown if _has_name(each))
    picture = placeholders.substitute(describe_scene(scene, story.cast))
    earlier = split_sentences(" ".join(page.text for page in story.pages[:index][-_CONTEXT_SENTENCES:]))
    before = placeholders.substitute(prompts.story_tail(" ".join(earlier[-_CONTEXT_SENTENCES:])))
    people = [placeholders.substitute(name) for name in dict.fromkeys(map(_refer_to, shown))]
    things = [figure.label for figure in reversed(scene.figures) if figure.label and not figure.cast]
    words = list(dict.fromkeys([*people[:2], *things, *people]))[:_MAX_REQUIRED_WORDS]
    brief = Brief(picture, age=story.age or DEFAULT_AGE, cast=cast, seed=seed)
    reader = f"story for a {brief.age}-year-old"
    prompt = (
        (f"A {reader} has come this far: {before}\n\n" if before else "")
        + f"This is what happens {'next' if before else f'in a {reader}'}: {picture}\n\n"
        + "Tell that in two short sentences with easy words, in the past tense."
        + (f" Use the words {join_with_and(words)}." if words else "")
    )
    # Starting with a name keeps the model from retelling the pages before, or talking about the task.
    opening = people[0][0].upper() + people[0][1:] if people else ""
    replies = WritingContext(engine, brief).continue_story(
        "Writing the page",
        prompt,
        "",
        opening,
        _MAX_TOKENS,
        count=CANDIDATES,
        stop=("\n\n",),
        avoid=_AVOIDED_WORDS,
    )

    def clean(reply: str) -> str:
        kept = filter_sentences(reply, lambda sentence: not _PROMPT_ECHO.search(sentence))
        text = " ".join(split_sentences(drop_repeats(kept, before=before))[:_MAX_SENTENCES])
        return (
            "" if find_unfit(text, picture) else placeholders.restore(fix_pronouns(text, cast, before=before))
        )

    return list(map(clean, replies))


def texts_from_picture(engine: Engine, story: Story, index: int, seed: int) -> list[str]:
    """Return texts for a page from its own picture, those that name most of it first."""
    scene, cast = story.pages[index].scene, {each.id: each for each in story.cast}
    texts = dict.fromkeys(filter(None, sample_page_texts(engine, story, index, scene, seed)))
    names = {f"@{each.id}": (each.name, *each.aliases) for each in story.cast}
    return rank_by_coverage(list(texts), [label_figure(each, cast) for each in scene.figures], names)


def _has_name(character: Character) -> bool:
    return not character.name.startswith("the ")


def _refer_to(character: Character) -> str:
    """Return the words by which the text should call a character."""
    if FigureSpec("", "", character).is_one_of_many:
        return f"the {plural_of(character.name.rpartition(' ')[2])}"
    return "I" if character.name == "the narrator" else character.name


def rank_by_coverage(texts: Sequence[str], figures: Sequence[FigureLabel], cast: CastNames) -> list[str]:
    """Sort texts by the share of the characters that they name plus the share of the things, best first."""
    groups = [{each.id: each for each in group}.values() for group in split_figures(figures, cast)]

    def coverage(text: str) -> float:
        return sum(is_named_in(text, figure, cast) / len(group) for group in groups for figure in group)

    return sorted(texts, key=coverage, reverse=True)


def split_figures(
    figures: Sequence[FigureLabel], cast: CastNames
) -> tuple[list[FigureLabel], list[FigureLabel]]:
    """Return the characters, and the things."""
    return [each for each in figures if each.id in cast], [each for each in figures if each.id not in cast]


def is_named_in(text: str, figure: FigureLabel, cast: CastNames) -> bool:
    """A pronoun does not count, except the "I" of a narrator who has no other name."""
    names = "|".join(map(re.escape, _names_for(figure, cast)))
    return bool(names and re.search(rf"(?<!\w)(?:{names})(?!\w)", " ".join(text.split()), re.IGNORECASE))


def _names_for(figure: FigureLabel, cast: CastNames) -> Iterator[str]:
    id = figure.id
    art = all_art().get(id.removeprefix(BUILTIN_PREFIX)) if id.startswith(BUILTIN_PREFIX) else None
    for name in filter(None, cast.get(id) or (figure.noun, *(art.words if art else ()))):
        bare = name.removeprefix("the ")
        first, _, rest = bare.partition(" ")
        is_one_of_many = first in ORDINALS and rest  # As "the second child" is.
        noun = rest if is_one_of_many else bare
        yield from _NARRATOR_WORDS if bare == "narrator" else (noun,)
        if is_one_of_many or id not in cast:
            yield plural_of(noun)
