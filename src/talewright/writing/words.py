"""Word-level measures of text (stems, keyword recall, bigram overlap), and the lists in words.toml."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")


@cache
def load_toml(name: str) -> dict[str, Any]:
    """Return one of this package's data files."""
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def word_list(key: str) -> frozenset[str]:
    return frozenset(load_toml("words")[key].split())


def split_words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Strip common suffixes, so that "shares", "shared" and "sharing" have one stem."""
    bare = re.sub(r"['’].*", "", word)
    bare = re.sub(r"(?<=\w\w)(ies|ied)$", "y", bare)
    bare = re.sub(r"(?<=\w{3})(ing|ed|ly|ness|(?<!s)s)$", "", bare)
    return re.sub(r"(\w)\1$", r"\1", bare.removesuffix("e"))


def content_words(text: str) -> list[str]:
    """Return the text's distinct words, without stop words and numbers."""
    stop_words = word_list("stop_words")
    return list(
        dict.fromkeys(word for word in split_words(text) if word.isalpha() and word not in stop_words)
    )


def add_synonyms(words: Iterable[str]) -> list[str]:
    """Return the words, followed by their synonyms."""
    given = list(words)
    stems = set(map(stem, given))
    rows = (row.split() for row in load_toml("words")["synonyms"])
    return given + [word for row in rows if stems.intersection(map(stem, row)) for word in row]


def keyword_recall(source: str, text: str) -> float:
    """Return the fraction of the source's content words that the text has, by stem or synonym."""
    present = set(map(stem, add_synonyms(split_words(text))))
    wanted = content_words(source)
    return sum(stem(word) in present for word in wanted) / len(wanted) if wanted else 1.0


def bigram_overlap(one: str, other: str) -> float:
    """Return the fraction of the first text's word bigrams that the second has too."""
    mine, theirs = (set(pairwise(split_words(text))) for text in (one, other))
    return len(mine & theirs) / len(mine) if mine else 0.0


def join_words(words: Iterable[str]) -> str:
    """Return them as a person would type them, as far as lower case tells."""
    text = re.sub(r" (?=[,.!?;:%)])|(?<=[($]) | (-) ", lambda found: found[1] or "", " ".join(words))
    return re.sub(r"(?:^|(?<=[.!?] ))\w|\bi\b", lambda found: found[0].upper(), text)
