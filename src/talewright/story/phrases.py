"""Counting, listing and matching words in English."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache
from unicodedata import category, normalize

_ACCENTS = re.compile("[\u0300-\u036f]")
_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_PLURALS = {
    "child": "children", "person": "people", "people": "people", "man": "men", "woman": "women",
    "mouse": "mice", "goose": "geese", "tooth": "teeth", "leaf": "leaves", "knife": "knives",
    "wolf": "wolves", "calf": "calves", "thief": "thieves", "sheep": "sheep", "fish": "fish", "deer": "deer",
    "mango": "mangoes", "potato": "potatoes", "tomato": "tomatoes", "family": "relatives", "crowd": "people",
}  # fmt: skip


def count_phrase(phrase: str, count: int, uncountable: Container[str] = ()) -> str:
    """Return "an apple", "three red balloons" or "some bread"."""
    start, space, noun = phrase.rpartition(" ")
    if noun in uncountable or (noun.endswith("s") and not noun.endswith(("ss", "us"))):
        return f"some {phrase}"
    if count == 1:
        return with_article(phrase)
    return f"{_NUMBERS[count - 2] if count - 2 < len(_NUMBERS) else 'many'} {start}{space}{plural_of(noun)}"


def with_article(phrase: str) -> str:
    return f"an {phrase}" if re.match(r"(?!uni)[aeiou]", phrase, re.IGNORECASE) else f"a {phrase}"


def join_with_and(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def plural_of(noun: str) -> str:
    if noun in _PLURALS:
        return _PLURALS[noun]
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def fold_text(text: str) -> str:
    """Return the words alone, without the capitals and accents that one may leave out in typing."""
    bare = strip_accents(text).casefold().replace("’", "'")
    marks = "" if bare.isascii() else "".join(sorted({c for c in bare if category(c).startswith("M")}))
    return " ".join(_word(marks).findall(bare))


def strip_accents(text: str) -> str:
    """The marks of scripts such as Thai, Devanagari and kana are not accents, and stay."""
    return text if text.isascii() else normalize("NFC", _ACCENTS.sub("", normalize("NFKD", text)))


@lru_cache
def _word(marks: str) -> re.Pattern[str]:
    """Python does not count a mark as part of a word."""
    return re.compile(rf"[\w{marks}]+(?:'\w+)*")
