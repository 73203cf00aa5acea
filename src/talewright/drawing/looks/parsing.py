"""Parses a character as --cast gives it: "Mia: girl, brown skin, curly hair, yellow dress"."""

import re
import textwrap
from collections.abc import Container, Sequence

from pydantic import JsonValue

from talewright.drawing.looks.kinds import (
    art_for_kind,
    has_no_picture,
    person_traits,
    species_in_name,
    species_of,
    title_of,
)
from talewright.drawing.looks.look import SKIN_TONES, allowed_values, parts_table
from talewright.drawing.looks.phrases import Clause, look_from_words, parse_clauses
from talewright.errors import StoryError, warn
from talewright.story import Character, character_id

_EXAMPLE = "Mia: girl, brown skin, curly hair, yellow dress"
_PRONOUN_SET = re.compile(r"\b(he|she|they|it|xe|ze|ey)(?:\s*/\s*\w+)+", re.IGNORECASE)
_PLAIN_PEOPLE = ("girl", "boy", "child", "kid", "baby", "woman", "man", "lady", "person")
_SKIN_BY_COLOUR = {"black": "dark brown", "brown": "brown", "white": "light", "green": "green"}


def parse_character(text: str, taken_ids: Container[str] = ()) -> Character:
    """Return the character that "NAME" or "NAME: description" gives. The name is kept exactly as typed."""
    name, description = _split_name(text)
    given = _PRONOUN_SET.search(description)
    clauses = list(parse_clauses(_PRONOUN_SET.sub(",", description)))
    kind, roles = _kind_and_roles(name, clauses)
    if kind is None:
        kind, *roles = [noun for noun in (species_in_name(name), title_of(name)) if noun] or [""]

    person = person_traits(kind)
    look: dict[str, JsonValue] = {}
    for clause in clauses:
        look |= clause.look
    if "colour" in look and (person or not kind):
        look = _person_colour(str(look.pop("colour"))) | look
    # "Mother bear" and "girl, pirate": what the kind does not say by itself goes into the look.
    others = [other for role in roles if (other := person_traits(role))]
    for other in others:
        if other.look:
            look = look_from_words([other.look]) | look
        elif other.age and not (person and person.age == other.age):
            look.setdefault("age", other.age)

    stated = [given[1].lower()] if given else [clause.pronouns for clause in clauses]
    implied = [each.pronouns for each in (person, *others) if each]
    _warn_if_undrawable(name, kind, look)
    return Character(
        id=character_id(name, taken_ids),
        name=name,
        kind=kind or None,
        pronouns=next(filter(None, stated + implied), None),
        look=look,
    )


def _split_name(text: str) -> tuple[str, str]:
    name, *description = (piece.strip() for piece in re.split("[:：]", text, maxsplit=1))
    if not name:
        raise StoryError(
            f'The character "{_shorten(text)}" has no name. Put the name first, as in "{_EXAMPLE}".'
        )
    after_comma = name.partition(",")[2]
    if not description and (look_from_words([after_comma]) or person_traits(after_comma)):
        raise StoryError(f'"{_shorten(text)}" needs a colon after the name, as in "{_EXAMPLE}".')
    return name, "".join(description)


def _kind_and_roles(name: str, clauses: Sequence[Clause]) -> tuple[str | None, list[str]]:
    """Return what the character is, and the other kinds of person that they are said to be."""
    nouns: list[str] = []
    for clause in clauses:
        phrase = " ".join(term.text for term in clause.others if term.role == "unknown")
        people = [term.text for term in clause.others if term.role == "person"]
        if phrase and clause.others[-1].role == "person" and not _is_animal(phrase):
            if people[-1] in _PLAIN_PEOPLE:
                warn(f'"{phrase}" does not change how {name} is drawn. Give skin, hair and clothes for that.')
            people[-1] = f"{phrase} {people[-1]}"  # A bus driver, the tooth fairy.
        elif phrase and clause.names_a_thing:
            # Dinosaur pyjamas are drawn as pyjamas.
            if not (species_of(phrase) or art_for_kind(phrase)):
                raise _unknown_phrase_error(name, phrase)
        elif phrase:
            if (
                nouns
                and not person_traits(phrase)
                and not (_is_animal(phrase) and all(map(person_traits, nouns)))
            ):
                raise _unknown_phrase_error(name, phrase)
            nouns.append(phrase)
        nouns += people
    # The kind is an animal or thing if one is named, then a plain person (girl), then a role (pirate).
    nouns.sort(key=lambda noun: (1 + bool(person.look)) if (person := person_traits(noun)) else 0)
    return (nouns[0] if nouns else None), nouns[1:]


def _is_animal(kind: str) -> bool:
    art = art_for_kind(kind)
    return bool(species_of(kind) or (art and art.face))


def _person_colour(colour: str) -> dict[str, JsonValue]:
    if colour in _SKIN_BY_COLOUR:
        return {"skin": _SKIN_BY_COLOUR[colour]}
    return {"hair_colour" if colour in ("ginger", "grey") else "top_colour": colour}


def _warn_if_undrawable(name: str, kind: str, look: dict[str, JsonValue]) -> None:
    worn = [key for key in ("hair", "top", "bottom", "shoes", "hat", *parts_table("extras")) if key in look]
    if worn and art_for_kind(kind):
        warn(f"{name} is drawn as a plain {kind}: it can change colour, but cannot wear or use anything.")
    elif has_no_picture(kind, look):
        warn(f'There is no picture of "{_shorten(kind)}", so {name} is drawn as a friendly creature.')


def _unknown_phrase_error(name: str, phrase: str) -> StoryError:
    def choices(*keys: str) -> str:
        return ", ".join(word for key in keys for word in allowed_values()[key] if word != "none")

    extras = ", ".join(extra.replace("_", " ") for extra in parts_table("extras"))
    return StoryError(
        f'"{_shorten(phrase)}" in the description of {_shorten(name)} is not a look that can be drawn. '
        f'Give one kind, then any of these, as in "{_EXAMPLE}".\n'
        f"  skin: {', '.join(SKIN_TONES)}\n"
        f"  hair: {choices('hair')}\n"
        f"  clothes: {choices('top', 'bottom', 'shoes')}\n"
        f"  hats: {choices('hat')}\n"
        f"  also: {extras}, old, little, big, he, she, they\n"
        f"  colours: {choices('colour')}"
    )


def _shorten(text: str) -> str:
    return textwrap.shorten(text[:200], 80, placeholder="...")
