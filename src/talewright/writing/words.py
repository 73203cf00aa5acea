"""The words of a text, and the lists that the writer compares them with."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")


@cache
def word_file(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def listed(key: str) -> frozenset[str]:
    return frozenset(word_file("words")[key].split())


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Return what "shares", "shared" and "sharing" have in common."""
    bare = re.sub(r"['’].*", "", word)
    bare = re.sub(r"(?<=\w\w)(ies|ied)$", "y", bare)
    bare = re.sub(r"(?<=\w{3})(ing|ed|ly|ness|(?<!s)s)$", "", bare)
    return re.sub(r"(\w)\1$", r"\1", bare.removesuffix("e"))


def key_words(text: str) -> list[str]:
    return list(
        dict.fromkeys(word for word in words_of(text) if word.isalpha() and word not in listed("small"))
    )


def with_relatives(words: Iterable[str]) -> list[str]:
    """Return the words, and those that mean much the same."""
    given = list(words)
    stems = set(map(stem, given))
    rows = (row.split() for row in word_file("words")["alike"])
    return given + [word for row in rows if stems.intersection(map(stem, row)) for word in row]


def share_kept(source: str, text: str) -> float:
    """Return the share of the source's key words that the text has, in some form."""
    present = set(map(stem, with_relatives(words_of(text))))
    wanted = key_words(source)
    return sum(stem(word) in present for word in wanted) / len(wanted) if wanted else 1.0


def likeness(one: str, other: str) -> float:
    """Return how much of the first text's wording the second has too, by pairs of words."""
    mine, theirs = (set(pairwise(words_of(text))) for text in (one, other))
    return len(mine & theirs) / len(mine) if mine else 0.0
