"""From the things that a page names to pictures of them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from talewright.drawing.art import Art, find_art, get_art
from talewright.drawing.colours import COLOURS
from talewright.drawing.staging.words import listed, meanings
from talewright.reading.lexicon import hypernyms, noun_class
from talewright.story import Story

_ALIVE = ("animal", "creature")
_PICTURED = ("animal", "plant", "food", "artifact")


@lru_cache(maxsize=4096)
def art_for(name: str) -> Art | None:
    """Return the picture of a noun or compound, or of a near relative: a sparrow is drawn as a bird."""
    if name in listed("things", "misleading"):
        return None
    if art := find_art(name):
        return art
    if relative := meanings("relatives").get(name):
        return get_art(relative)
    kind = noun_class(name)
    if kind is None and " " not in name and name.endswith("s"):
        return art_for(name[:-1])  # A plural that the parser does not know: "rotis".
    if kind is None and " " in name:
        # The dictionary lists the compounds that mean something new; the rest mean their last word.
        return art_for(name.partition(" ")[2])
    if kind not in _PICTURED:
        return None
    general = listed("things", "general")
    art = next((find_art(word) for word in hypernyms(name) if word in general), None)
    return art if art and (art.category in _ALIVE) == (kind == "animal") else None


def is_alive(art: Art) -> bool:
    return art.category in _ALIVE and art.face is not None and art.name != "teddy-bear"


def can_be_ridden(art: Art) -> bool:
    return art.category == "vehicle" or art.name in listed("things", "mounts")


def title_words(story: Story) -> set[str]:
    """Return the words of the title and the premise, each also without a plural's s."""
    words = re.findall(r"\w+", f"{story.title} {story.premise or ''}".lower())
    return {*words, *(word.removesuffix("s") for word in words)}


def colour_in(adjectives: Iterable[str]) -> str | None:
    return next((word for word in adjectives if word in COLOURS), None)


def size_in(adjectives: Iterable[str]) -> float:
    sizes = meanings("sizes")
    return next((float(sizes[word]) for word in adjectives if word in sizes), 1)
