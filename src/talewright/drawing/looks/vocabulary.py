"""What each word of a description means."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from talewright.drawing.colours import COLOURS
from talewright.drawing.looks.catalogue import table
from talewright.drawing.looks.look import HAIR_COLOURS, SKIN_TONES, choices

_LONGEST_TERM = 3
_PRONOUNS = {
    "he": "he, him, male",
    "she": "she, female",
    "they": "they, them, non binary, nonbinary",
    "it": "it",
}
# A look without these says so with "no hat" or "barefoot"; the rest are kinds, not adjectives.
_NOT_TERMS = ("none", "baby", "child", "adult", "elder", "giant")


class Term(NamedTuple):
    """A word or fixed phrase. Its role is a key of the look, or a section of words.toml."""

    text: str
    role: str = "unknown"
    value: str = ""


def word_file(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))


def listed(words: str) -> list[str]:
    return [word.strip() for word in words.split(",") if word.strip()]


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)?|[,;]", text.lower().replace("’", "'").replace("_", " "))


def terms_of(text: str) -> Iterator[Term]:
    """Split a description into terms, taking the longest known phrase at each step."""
    words, start = words_of(text), 0
    while start < len(words):
        phrases = (" ".join(words[start : start + count]) for count in range(_LONGEST_TERM, 0, -1))
        term = next((_terms()[phrase] for phrase in phrases if phrase in _terms()), Term(words[start]))
        start += term.text.count(" ") + 1
        yield term


@cache
def _terms() -> dict[str, Term]:
    meanings = {word: ("colours", word) for word in (*COLOURS, *SKIN_TONES, *HAIR_COLOURS, "dark", "fair")}
    for key in ("size", "hair", "top", "bottom", "shoes", "hat", "pattern"):
        meanings |= {word: (key, word) for word in choices()[key] if word not in _NOT_TERMS}
    meanings |= {extra.replace("_", " "): ("extras", extra) for extra in table("extras")}
    for role, section in (word_file("words") | {"pronouns": _PRONOUNS}).items():
        meanings |= {word: (role, value) for value, words in section.items() for word in listed(words)}
    meanings |= dict.fromkeys(",;", ("other", "joins")) | dict.fromkeys(("no", "without"), ("no", ""))
    for entry in word_file("people")["kinds"]:
        meanings |= {word: ("person", word) for word in listed(entry["words"])}
    # A red panda is not a panda that is red.
    for name, animal in table("animals").items():
        meanings |= {word: ("unknown", "") for word in (name, *listed(animal.get("also", ""))) if " " in word}
    return {word: Term(word, *meaning) for word, meaning in meanings.items()}
