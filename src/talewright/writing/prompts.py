"""What the model is asked. The wording is plain: a small model copies examples and echoes any jargon."""

import re
from collections.abc import Sequence

from talewright.drawing.looks.kinds import title_of
from talewright.story import Character
from talewright.story.phrases import joined
from talewright.writing.brief import Brief
from talewright.writing.pronouns import goes_against_habit

# It starts the model in short sentences, which "Once upon a time, in a ..." does not.
FIRST_WORDS = "Once there"
TOKENS_A_WORD = 1.35

# Given more room than its plot needs, the writer pads, and padding is where it slips.
_ARC_SHARE, _ARC_WORDS_A_PAGE = 0.8, 24
_RECENT_CHARACTERS = 2000
_PRONOUN_SETS = {"he": "he/him", "she": "she/her", "they": "they/them", "it": "it/its"}


def story_prompt(brief: Brief) -> str:
    size = "very short story" if brief.pages * brief.words_a_page <= 260 else "story"
    return (
        f"Write a {size} for a {brief.age}-year-old about this: {subject(brief)}\n\n"
        f"{_style(brief)} Give it a clear problem, a clever solution and a happy ending."
        f" Keep it under {_length(brief)} words."
    )


def arc_prompt(brief: Brief, plot: str) -> str:
    words = round(min(_ARC_SHARE * _length(brief), _ARC_WORDS_A_PAGE * brief.pages), -1)
    plot = plot and f"What happens: {plot}\n\nTell it in your own words, with what the characters say. "
    return (
        f"Write a story for a {brief.age}-year-old about this: {subject(brief)}\n\n"
        f"{plot}{_style(brief)} Make it about {words:.0f} words long."
    )


def idea_prompt(brief: Brief) -> str:
    return (
        f"Here is the start of a story for young children: {subject(brief)}\n\n"
        "In two short sentences, say what is hard for the main character, "
        "and what simple, sensible thing they do themselves that puts it right."
    )


def subject(brief: Brief) -> str:
    """Return the premise, and who is in the story."""
    premise = as_sentence(brief.premise)
    if not brief.cast:
        return premise
    return f"{premise}\nIt is about {joined([_described(character) for character in brief.cast])}."


def opening(brief: Brief, *, naming_cast: bool = False) -> str:
    """Return the story's first words. Naming the cast in them makes sure that they are in it."""
    if not brief.cast or not (naming_cast or any(map(goes_against_habit, brief.cast))):
        return FIRST_WORDS
    hero, *others = brief.cast
    first = introductions(brief.cast)
    return f"{first} {hero.pronouns.capitalize()}" if hero.pronouns in _PRONOUN_SETS and not others else first


def introductions(cast: Sequence[Character]) -> str:
    first = f"Once there was {_introduced(cast[0])}."
    return f"{first} {also_there(cast[1:])}" if cast[1:] else first


def also_there(characters: Sequence[Character]) -> str:
    return f"There was also {joined([_introduced(character) for character in characters])}."


def recent(story: str) -> str:
    """Return as much of a story's end as the writer needs to go on from."""
    return story if len(story) <= _RECENT_CHARACTERS else story[-_RECENT_CHARACTERS:].partition(" ")[2]


def as_sentence(text: str) -> str:
    text = " ".join(text.split())
    return text if re.search(r"""[.!?]["”']?$""", text) else f"{text}."


def _style(brief: Brief) -> str:
    words = "short sentences and easy words" if brief.age <= 8 else "clear sentences and everyday words"
    return f"Use {words}. Include dialogue."


def _length(brief: Brief) -> int:
    return min(brief.pages * brief.words_a_page, 400)


def _described(character: Character) -> str:
    pronouns = _PRONOUN_SETS.get(character.pronouns or "", character.pronouns)
    needs_no_kind = not character.kind or title_of(character.name) == character.name.lower()  # Grandma.
    who = character.name if needs_no_kind else _introduced(character)
    return f"{who} ({pronouns})" if goes_against_habit(character) else who


def _introduced(character: Character) -> str:
    kind = character.kind or "little one"
    if kind == title_of(character.name):  # Not "a grandpa named Grandpa".
        kind = "grown-up"
    chair = " in a wheelchair" if character.look.get("wheelchair") else ""
    return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}{chair} named {character.name}"
