"""From phrases such as "curly red hair" to the keys of a look."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from talewright.drawing.colours import COLOURS
from talewright.drawing.looks.look import choices
from talewright.drawing.looks.vocabulary import Term, terms_of

_WORN = ("top", "bottom", "shoes", "hat")
_NOUNS = (*_WORN, "extras", "keys")
_YEARS = re.compile(
    r"\b(?:aged?\s+)?(\d{1,3})(?:[\s-]*(years?|yrs?|months?)(?:[\s-]*old)?)?\b", re.IGNORECASE
)
_ALSO_KINDS = ("star", "rose", "peach", "lime", "chestnut")
_SHADES = ("light", "dark", "pale", "fair")
# What a colour word means for one key, where it is not one of that key's own words.
_NEAREST = {
    "skin": {"white": "light", "fair": "pale", "dark": "dark brown", "beige": "olive", "gold": "tan"},
    "hair_colour": {
        "dark": "dark brown",
        "fair": "blond",
        "light": "blond",
        "yellow": "blond",
        "gold": "blond",
    },
}
_NEAREST_PLAIN = {"blond": "gold", "auburn": "ginger", "tan": "beige", "olive": "green", "dark": "black"}


@dataclass
class Clause:
    """What one part of a description says."""

    look: dict[str, JsonValue] = field(default_factory=dict)
    others: list[Term] = field(default_factory=list)
    """Kinds of people, and words that are not known."""
    pronouns: str | None = None
    names_a_thing: bool = False
    """Whether it is about something worn or grown, rather than about the character as a whole."""


def look_from_words(words: Iterable[str]) -> dict[str, JsonValue]:
    """Return the look that phrases from a text describe. What is not understood is left out."""
    look: dict[str, JsonValue] = {}
    for phrase in words:
        for clause in read_clauses(phrase):
            # "Red kite" and "old house" are not about the character.
            if clause.names_a_thing or all(term.role == "person" for term in clause.others):
                look |= clause.look
    return look


def read_clauses(description: str) -> Iterator[Clause]:
    for years, unit in _YEARS.findall(description):
        yield Clause({"age": _age(0 if unit.lower().startswith("month") else int(years))})
    for terms in _split(list(terms_of(_YEARS.sub(" ", description)))):
        yield _read(terms)


def _age(years: int) -> str:
    return "baby" if years < 2 else "child" if years < 16 else "adult" if years < 65 else "elder"


def _split(terms: Sequence[Term]) -> Iterator[list[Term]]:
    clause: list[Term] = []
    aside = False
    for term, following in zip(terms, [*terms[1:], Term("")], strict=False):
        if term.value == "asides" or (aside and term.text not in ",;"):
            aside = True
        elif term.value == "joins":
            # "Red and white shirt" and "long, curly hair" are each about one thing.
            in_a_list = clause and clause[-1].role == following.role and following.role in ("colours", "hair")
            if not in_a_list:
                yield clause
                clause, aside = (
                    ([Term("clothes", "keys", "top")] if _is_in_colour(term, following) else []),
                    False,
                )
        elif term.value != "fillers":
            if term.role == "no" and clause:
                yield clause
                clause = []
            clause.append(term)
    yield clause


def _is_in_colour(join: Term, following: Term) -> bool:
    return join.text in ("in", "dressed in", "wears", "wearing") and following.role == "colours"


def _read(terms: Sequence[Term]) -> Clause:
    clause = Clause()
    groups: list[tuple[Term, list[Term]]] = []
    waiting: list[Term] = []
    for term in terms:
        if term.role in _NOUNS:
            groups.append((term, waiting))
            waiting = []
        elif term.role == "pronouns":
            clause.pronouns = clause.pronouns or term.value
        elif term.text in _ALSO_KINDS and term is terms[-1] and not groups:
            clause.others.append(Term(term.text))
        elif term.role in ("person", "unknown"):
            clause.others.append(term)
            # In "a little girl's red hat", what came before the girl is about the girl.
            if term.role == "person" and not groups:
                clause.look |= _whole(waiting)
                waiting = []
        else:
            waiting.append(term)
    clause.names_a_thing = bool(groups)
    if groups and not groups[-1][1] and not clause.others:
        groups[-1] = groups[-1][0], waiting  # "Her hair is red."
    else:
        clause.look |= _whole(waiting)
    for noun, adjectives in groups:
        clause.look |= _thing(noun, adjectives)
    return clause


def _whole(adjectives: Sequence[Term]) -> dict[str, JsonValue]:
    """Return what adjectives with no noun say: "little", "old", "bald", "green"."""
    if [term.text for term in adjectives] == ["short"]:
        return {"size": "small"}
    look: dict[str, JsonValue] = {
        term.role: term.value for term in adjectives if term.role in ("age", "size", "hair", "pattern")
    }
    colours = [term.value for term in adjectives if term.role == "colours"]
    if "hair" in look:
        return look | _hair(adjectives)
    if colours and colours[-1] in ("blond", "auburn"):
        return look | _colour("hair_colour", adjectives)
    if colours and colours[-1] in (*_SHADES, "olive", "tan"):
        return look | _colour("skin", adjectives)
    if {"black", "white"} <= set(colours):
        return look | {"colour": "white"}  # A panda's or a cow's black is in its markings.
    return look | _colour("colour", adjectives)


def _thing(noun: Term, adjectives: Sequence[Term]) -> dict[str, JsonValue]:
    absent = any(term.role == "no" for term in adjectives)
    key = noun.value if noun.role in ("keys", "extras") else noun.role
    if key == "hair":
        return {"hair": "bald"} if absent else _hair(adjectives)
    if noun.role == "extras":
        if key in ("beard", "moustache"):
            return {key: not absent} | _colour("hair_colour", adjectives)
        return {key: not absent and _colour("colour", adjectives).get("colour", True)}
    if key == "skin" and [term.text for term in adjectives] == ["medium"]:
        return {"skin": "tan"}
    if key not in _WORN:
        return _colour(key, adjectives)
    if absent:
        # Someone with no coat still wears something.
        return {key: "none"} if key in ("hat", "shoes") else {}
    look = _colour(f"{key}_colour", adjectives) | ({} if noun.role == "keys" else {key: noun.value})
    return look | {term.role: term.value for term in adjectives if term.role == "pattern" and key == "top"}


def _hair(adjectives: Sequence[Term]) -> dict[str, JsonValue]:
    styles = [term.value for term in adjectives if term.role == "hair"]
    if {"short", "curly"} <= set(styles):
        styles = ["short curly"]
    elif "straight" in styles:
        styles = [style for style in styles if style not in ("straight", "short")] or ["straight"]
    # A texture or a style says more than a length.
    styles.sort(key=lambda style: style not in ("long", "short"))
    look = _colour("hair_colour", adjectives)
    return look | {"hair": styles[-1]} if styles else look


def _colour(key: str, adjectives: Sequence[Term]) -> dict[str, JsonValue]:
    words = [term.value for term in adjectives if term.role == "colours"]
    if not words:
        return {}
    word = next((word for word in words if word not in _SHADES), words[0])
    word = _NEAREST.get(key, {}).get(word, word)
    if word not in choices()[key]:
        plain = word.split()[-1]
        word = plain if plain in COLOURS else _NEAREST_PLAIN.get(plain, "cream")
    return {key: word}
