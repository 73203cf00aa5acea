"""What a word can be, out of context: its parts of speech, its dictionary form, and whether it is a name."""

import gzip
import json
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal

from talewright.story.phrases import unaccented

Part = Literal["noun", "verb", "adj", "adv"]
PARTS: tuple[Part, ...] = ("noun", "verb", "adj", "adv")

_ENDINGS: dict[Part, tuple[tuple[str, str], ...]] = {
    "noun": (
        *(("s", ""), ("ies", "y"), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh")),
        *(("oes", "o"), ("men", "man")),
    ),
    "verb": (
        *(("s", ""), ("ies", "y"), ("es", ""), ("ied", "y")),
        *(("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")),
    ),
    "adj": (("er", ""), ("est", ""), ("er", "e"), ("est", "e")),
    "adv": (),
}
# Their singular means something else.
_ALWAYS_PLURAL = frozenset(
    ["glasses", "clothes", "shorts", "pants", "trousers", "jeans", "scissors", "pyjamas", "pajamas", "woods"]
)
_CONTRACTED = {"'s": "be", "'m": "be", "'re": "be", "'ve": "have", "'d": "would", "'ll": "will"}
_CONTRACTED |= {"ca": "can", "wo": "will", "sha": "shall", "n't": "not"}


@cache
def _table() -> dict[str, Any]:
    packed = files(__package__).joinpath("data", "vocabulary.json.gz").read_bytes()
    table: dict[str, Any] = json.loads(gzip.decompress(packed))
    return table


@lru_cache(maxsize=100_000)
def uninflected(word: str, part: Part) -> str | None:
    """Return the word that this lower-case one inflects, if there is one: "hugs" gives "hug"."""
    if irregular := _table()["irregular"][part].get(word):
        return str(irregular)
    counts = _table()["words"][part]
    stems = [word.removesuffix(ending) + tail for ending, tail in _ENDINGS[part] if word.endswith(ending)]
    stems = [stem for stem in stems if stem in counts and len(stem) > 1 and not word.endswith("ss")]
    # "Hoped" is not from "hop", which would double its last letter; "singing" is not from the rare "singe".
    return max(stems, key=lambda stem: (not _doubles(stem, word, part), counts[stem]), default=None)


def irregular_forms(word: str, part: Part) -> list[str]:
    """Return those that no rule makes: "hopped" and "hopping" for "hop"."""
    return _irregular_by_word(part).get(word, [])


@cache
def _irregular_by_word(part: Part) -> dict[str, list[str]]:
    forms: dict[str, list[str]] = {}
    for form, word in _table()["irregular"][part].items():
        forms.setdefault(word, []).append(form)
    return forms


def _doubles(stem: str, word: str, part: Part) -> bool:
    shape = "".join("v" if letter in "aeiou" else "c" for letter in stem)
    return part != "noun" and word != stem + "s" and shape.lstrip("c") == "vc" and stem[-1] not in "wxy"


def is_listed(word: str, part: Part) -> bool:
    """Whether this is a dictionary form."""
    return word in _table()["words"][part]


@lru_cache(maxsize=100_000)
def frequency(word: str, part: Part) -> int:
    """How common the word is as this part of speech, inflected or not; 0 if it cannot be one."""
    counts = _table()["words"][part]
    return int(max(counts.get(word, -1), counts.get(uninflected(word, part), -1))) + 1


@lru_cache(maxsize=100_000)
def is_common_word(word: str) -> bool:
    return all(any(frequency(piece, part) for part in PARTS) for piece in word.split("-"))


@lru_cache(maxsize=100_000)
def lemma(word: str, tag: str) -> str:
    """Return the dictionary form of a lower-case word with this Penn Treebank tag."""
    if tag in ("NNS", "NNPS") and word not in _ALWAYS_PLURAL:
        return uninflected(word, "noun") or (word if is_listed(word, "noun") else word.removesuffix("s"))
    if tag != "POS" and word in _CONTRACTED:
        return _CONTRACTED[word]
    if tag.startswith("VB"):
        stem = uninflected(word, "verb")
        is_base = tag in ("VB", "VBP") and is_listed(word, "verb") and word not in ("saw", "fell", "found")
        return word if is_base or not stem else stem
    return word


def proper_name_type(name: str) -> str | None:
    """Return LOC, DATE, NORP (a people or its language) or ORG for a name that is no famous person's."""
    names = _table()["proper_names"]
    kind: str | None = names.get(name) or ("NORP" if names.get(name.removesuffix("s")) == "NORP" else None)
    return None if kind in ("LOC?", "PERSON") else kind


def is_famous(name: str) -> bool:
    return bool(_table()["proper_names"].get(name) == "PERSON")


def may_be_place(name: str) -> bool:
    return _table()["proper_names"].get(name) in ("LOC", "LOC?")


def is_first_name(name: str) -> bool:
    return unaccented(name) in _table()["first_names"]


def usual_pronoun(first_name: str) -> str | None:
    return _table()["first_names"].get(unaccented(first_name)) or None
