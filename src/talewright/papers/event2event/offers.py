"""Three things that could happen next in a draft."""

import warnings
from collections.abc import Sequence
from itertools import islice

from talewright.drawing.looks.parsing import parse_character
from talewright.errors import StoryError
from talewright.papers.event2event.memory import Memory
from talewright.papers.event2event.steps import Planner, Realiser, next_steps
from talewright.reading.event_stories import CHARACTER_PREFIX, Tokens, tokenise
from talewright.reading.reader import read_pages
from talewright.reading.records import CastMember, Reading
from talewright.story import Character
from talewright.writing.cast import find_member, require_member
from talewright.writing.suggestions import OFFERED, Suggestion
from talewright.writing.words import content_words


def remember(
    pages: Sequence[str], cast: Sequence[Character], title: str, character: str | None
) -> tuple[Memory, str | None, Tokens]:
    """Return the story's memory, the token of the character asked for, and any words given for them.

    `character` is a name in the cast, or "Name: description" for anyone.
    """
    reading = read_pages(pages, cast)
    if character is None:
        memory = Memory.of_reading(reading, title)
        if not (memory.cast or memory.outline.sentences):
            raise StoryError(
                "Nothing happens in this draft yet, and nobody is in it. Write a sentence such as "
                '"Mia found a kite", and try again.'
            )
        return memory, None, ()
    reading, member, words = _with_member(reading, character)
    memory, place = Memory.of_reading(reading, title), reading.cast.index(member)
    return memory, f"{CHARACTER_PREFIX}{place}", words


def offers(
    planner: Planner, realiser: Realiser | None, memory: Memory, who: str | None, seed: int
) -> list[Suggestion]:
    steps = list(islice(next_steps(planner, realiser, memory, who, seed), OFFERED))
    if not steps:
        raise StoryError("No new step that is fit for a child came of it. Try another --seed or --method.")
    portrait = planner.portrait(memory, who) if who else None
    return [Suggestion(event=step.event, text=step.text, why=step.why, character=portrait) for step in steps]


def _with_member(reading: Reading, character: str) -> tuple[Reading, CastMember, Tokens]:
    name, _, config = character.partition(":")
    if find_member(reading.cast, character) or not (words := tuple(content_words(config))):
        remedy = ' For someone new, add a description: "Rex: a grumpy old dog".'
        return reading, find_member(reading.cast, character) or require_member(reading.cast, name, remedy), ()
    known = find_member(reading.cast, name)
    with warnings.catch_warnings(action="ignore"):  # They are about what cannot be drawn.
        member = known or CastMember(**dict(parse_character(character, {each.id for each in reading.cast})))
    described = (*member.profile.described, *tokenise(" ".join(words)))
    member = member.model_copy(update={"profile": member.profile.model_copy(update={"described": described})})
    cast = [member if each is known else each for each in reading.cast] + ([] if known else [member])
    return reading.model_copy(update={"cast": tuple(cast)}), member, words
