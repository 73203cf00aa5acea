"""Which of a picture's figures a text calls by name."""

import re
from collections.abc import Iterator, Mapping, Sequence

from talewright.drawing.art import BUILTIN_PREFIX, all_art
from talewright.drawing.staging.roles import ORDINALS
from talewright.papers.aesop.panels import Item, Picture
from talewright.story.phrases import plural_of

Cast = Mapping[str, Sequence[str]]
"""What each character is called, by id."""

_NARRATOR = {"narrator": ("i", "me", "my", "we")}


def is_named_in(text: str, item: Item, cast: Cast) -> bool:
    """A pronoun does not count, but for the "I" of a narrator who has no other name."""
    names = "|".join(map(re.escape, _names(item, cast)))
    return bool(names and re.search(rf"(?<!\w)(?:{names})(?!\w)", " ".join(text.split()), re.IGNORECASE))


def main_figures(picture: Picture, cast: Cast) -> tuple[Item | None, Item | None]:
    """Return the character and the thing that are furthest to the front."""
    characters, things = _sorted(picture, cast)
    return characters[-1] if characters else None, things[-1] if things else None


def fullest_first(texts: Sequence[str], picture: Picture, cast: Cast) -> list[str]:
    """Rank texts by the share of the characters that they name, plus the share of the kinds of thing."""

    def merit(text: str) -> float:
        kinds = ({item.id: item for item in items}.values() for items in _sorted(picture, cast))
        return sum(is_named_in(text, item, cast) / len(items) for items in kinds for item in items)

    return sorted(texts, key=merit, reverse=True)


def _sorted(picture: Picture, cast: Cast) -> tuple[list[Item], list[Item]]:
    items = picture.items
    return [item for item in items if item.id in cast], [item for item in items if item.id not in cast]


def _names(item: Item, cast: Cast) -> Iterator[str]:
    art = all_art().get(item.id.removeprefix(BUILTIN_PREFIX)) if item.id.startswith(BUILTIN_PREFIX) else None
    for name in filter(None, cast.get(item.id) or (item.noun, *(art.words if art else ()))):
        bare = name.removeprefix("the ")
        first, _, rest = bare.partition(" ")
        is_one_of_many = first in ORDINALS and rest
        yield from _NARRATOR.get(bare, (rest if is_one_of_many else bare,))
        if is_one_of_many or item.id not in cast:
            yield plural_of(rest if is_one_of_many else bare)
