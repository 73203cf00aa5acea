"""The language model, told in words what a page's picture shows."""

import re
from collections.abc import Iterator, Mapping, Sequence

from talewright.checking.unfit import find_unfit
from talewright.drawing.art import BUILTIN_PREFIX, all_art
from talewright.drawing.staging.scenes import describe_scene
from talewright.drawing.staging.specs import ORDINALS, FigureSpec
from talewright.papers.aesop.from_books import picture_of
from talewright.papers.aesop.panels import Item, Picture
from talewright.runtime.engines import Engine
from talewright.story import Character, Scene, Story
from talewright.story.paging import split_sentences
from talewright.story.phrases import join_with_and, plural_of
from talewright.writing import prompts
from talewright.writing.brief import DEFAULT_AGE, Brief
from talewright.writing.cast import NamePlaceholders, fix_pronouns
from talewright.writing.cleanup import drop_repeats, filter_sentences
from talewright.writing.context import CANDIDATES, WritingContext

_SENTENCES_IN_MIND, _SENTENCES = 2, 3
_TOKENS, _MOST_WORDS_TO_USE = 44, 5
# Without this it introduces everyone again, and copies the description's turns of phrase.
_SHUNNED = ("named", "name", "nearby", "who")
_TALK_OF_THE_TASK = re.compile(r"\b(?:sentences?|illustration|scene|year-old)\b")


def tries_for(engine: Engine, story: Story, index: int, scene: Scene, seed: int) -> list[str]:
    """Return texts for a page with this scene, as they came. One that is unfit comes back empty."""
    by_id = {each.id: each for each in story.cast}
    shown = [by_id[figure.cast] for figure in reversed(scene.figures) if figure.cast]
    placeholders = NamePlaceholders.choose(filter(_has_a_name, story.cast), "")
    cast = tuple(each.replace(name=placeholders.substitute(each.name)) for each in shown if _has_a_name(each))
    picture = placeholders.substitute(describe_scene(scene, story.cast))
    earlier = split_sentences(" ".join(page.text for page in story.pages[:index][-_SENTENCES_IN_MIND:]))
    before = placeholders.substitute(prompts.story_tail(" ".join(earlier[-_SENTENCES_IN_MIND:])))
    people = [placeholders.substitute(name) for name in dict.fromkeys(map(_called, shown))]
    things = [figure.label for figure in reversed(scene.figures) if figure.label and not figure.cast]
    words = list(dict.fromkeys([*people[:2], *things, *people]))[:_MOST_WORDS_TO_USE]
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
        "Writing the page", prompt, "", opening, _TOKENS, count=CANDIDATES, stop=("\n\n",), avoid=_SHUNNED
    )

    def finished(reply: str) -> str:
        told = filter_sentences(reply, lambda sentence: not _TALK_OF_THE_TASK.search(sentence))
        text = " ".join(split_sentences(drop_repeats(told, before=before))[:_SENTENCES])
        return (
            "" if find_unfit(text, picture) else placeholders.restore(fix_pronouns(text, cast, before=before))
        )

    return list(map(finished, replies))


def texts_from_picture(engine: Engine, story: Story, index: int, seed: int) -> list[str]:
    """Return texts for a page from its own picture, those that name most of it first."""
    scene, cast = story.pages[index].scene, {each.id: each for each in story.cast}
    texts = dict.fromkeys(filter(None, tries_for(engine, story, index, scene, seed)))
    names = {f"@{each.id}": (each.name, *each.aliases) for each in story.cast}
    return fullest_first(list(texts), picture_of(scene, cast), names)


def _has_a_name(character: Character) -> bool:
    return not character.name.startswith("the ")


def _called(character: Character) -> str:
    if FigureSpec("", "", character).is_one_of_many:
        return f"the {plural_of(character.name.rpartition(' ')[2])}"
    return "I" if character.name == "the narrator" else character.name


# MERGED Which of a picture's figures a text calls by name.

Cast = Mapping[str, Sequence[str]]
"""What each character is called, by id."""

_NARRATOR = {"narrator": ("i", "me", "my", "we")}


def is_named_in(text: str, item: Item, cast: Cast) -> bool:
    """A pronoun does not count, but for the "I" of a narrator who has no other name."""
    names = "|".join(map(re.escape, _names(item, cast)))
    return bool(names and re.search(rf"(?<!\w)(?:{names})(?!\w)", " ".join(text.split()), re.IGNORECASE))


def main_figures(picture: Picture, cast: Cast) -> tuple[Item | None, Item | None]:
    """Return the character and the thing that are furthest to the front."""
    characters, things = _sorted(picture, cast)
    return characters[-1] if characters else None, things[-1] if things else None


def fullest_first(texts: Sequence[str], picture: Picture, cast: Cast) -> list[str]:
    """Rank texts by the share of the characters that they name, plus the share of the kinds of thing."""

    def merit(text: str) -> float:
        kinds = ({item.id: item for item in items}.values() for items in _sorted(picture, cast))
        return sum(is_named_in(text, item, cast) / len(items) for items in kinds for item in items)

    return sorted(texts, key=merit, reverse=True)


def _sorted(picture: Picture, cast: Cast) -> tuple[list[Item], list[Item]]:
    items = picture.items
    return [item for item in items if item.id in cast], [item for item in items if item.id not in cast]


def _names(item: Item, cast: Cast) -> Iterator[str]:
    art = all_art().get(item.id.removeprefix(BUILTIN_PREFIX)) if item.id.startswith(BUILTIN_PREFIX) else None
    for name in filter(None, cast.get(item.id) or (item.noun, *(art.words if art else ()))):
        bare = name.removeprefix("the ")
        first, _, rest = bare.partition(" ")
        is_one_of_many = first in ORDINALS and rest
        yield from _NARRATOR.get(bare, (rest if is_one_of_many else bare,))
        if is_one_of_many or item.id not in cast:
            yield plural_of(rest if is_one_of_many else bare)
