"""The word lists in words.toml."""

import tomllib
from functools import cache
from importlib.resources import files

from talewright.story import Event


@cache
def lists(section: str) -> dict[str, tuple[str, ...]]:
    return {
        name: tuple(word.replace("_", " ") for word in words.split())
        for name, words in _file()[section].items()
    }


@cache
def listed(section: str, name: str) -> frozenset[str]:
    return frozenset(lists(section)[name])


@cache
def meanings(section: str) -> dict[str, str]:
    """Return the name of the first list that holds each word."""
    return {word: name for name, words in reversed(lists(section).items()) for word in words}


def verb_forms(event: Event) -> list[str]:
    """Return the verb with each word that may change its meaning, then alone: "fall asleep", "fall"."""
    # "Put on a hat" has a particle; "put a hat on the bed" has none.
    is_particle = event.modifier is None or event.preposition in ("for", "after")
    others = (event.preposition if is_particle else None, event.object, event.modifier)
    return [*(f"{event.verb} {other}" for other in others if other), event.verb]


def is_about(kind: str, event: Event) -> bool:
    return not listed("verbs", kind).isdisjoint(verb_forms(event))


@cache
def _file() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
