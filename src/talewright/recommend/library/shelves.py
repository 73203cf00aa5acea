"""A library: its books, what is known of each, and how to find one by a title as people type it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from talewright.corpora.interactions import Fact
from talewright.errors import StoryError
from talewright.story.phrases import folded

_ARTICLE = re.compile(r"^(?:the|an?) (?=.)")
_TRAILING_ARTICLE = re.compile(r",\s*(?:the|an?)\s*$", re.IGNORECASE)
_SUFFIX = re.compile(r"(?<=\S)\s*[(\[][^(\[]*[)\]]$")
_SHOWN = 5


class Volume(NamedTuple):
    key: str
    """Its name in the graph: the title's own words, and as much more as tells it from the others."""
    title: str
    author: str = ""
    handles: tuple[str, ...] = ()
    """What else it goes by: an id, an ISBN, a file's name."""
    fame: float = 0
    """How many have rated it. Only breaks ties."""


def title_key(title: str) -> str:
    """Return what letter case, accents, punctuation, "&" and a leading "The" do not change."""
    words = folded(_TRAILING_ARTICLE.sub("", title).replace("&", " and ")).replace("'", "")
    return _ARTICLE.sub("", words) or title


def without_suffix(title: str) -> str:
    return _SUFFIX.sub("", title) if title.endswith((")", "]")) else title


class Library:
    def __init__(self, volumes: Iterable[Volume], facts: Iterable[Fact]) -> None:
        self.volumes = {volume.key: volume for volume in volumes}
        self.facts = list(facts)
        self._by_title: dict[str, list[Volume]] = defaultdict(list)
        for key, volume in self.volumes.items():
            self._by_title[key.partition("|")[0]].append(volume)

    def matches(self, typed: str) -> list[Volume]:
        """Return the books that fit best. Exactly one is a find."""
        title, by, author = typed.strip().rpartition(" by ")
        return (
            self._titled(typed.strip())
            or (self.by_author(self._titled(title), author) if by else [])
            or self.with_handle(typed)
            or self._without_subtitle(title_key(typed))
        )

    def with_handle(self, handle: str) -> list[Volume]:
        return self._by_handle.get(plain_handle(handle), [])

    def by_author(self, volumes: Sequence[Volume], author: str) -> list[Volume]:
        words = set(folded(author).split())
        return [volume for volume in volumes if words and words <= set(folded(volume.author).split())]

    def find(self, typed: str) -> Volume:
        if len(found := self.matches(typed)) == 1:
            return found[0]
        if found:
            raise StoryError(f'{len(found)} books are called "{typed}". Give one of: {self._listed(found)}.')
        if nearest := self.nearest(typed):
            raise StoryError(f'No book is called "{typed}". The nearest are: {self._listed(nearest)}.')
        raise StoryError(f'No book is called "{typed}", or anything like it. Give a title in the library.')

    def nearest(self, typed: str) -> list[Volume]:
        """Titles that hold the words come first, then those that are spelt alike, or begin alike."""
        key = title_key(without_suffix(typed.strip()))
        forms: dict[str, list[Volume]] = defaultdict(list)
        for title, volumes in self._by_title.items():
            for form in {title, " ".join(title.split()[: len(key.split())])}:
                forms[form] += volumes
        holding = [
            v for title, volumes in self._by_title.items() if f" {key} " in f" {title} " for v in volumes
        ]
        groups = [holding, *(forms[form] for form in get_close_matches(key, forms, _SHOWN))]
        ordered = (v for group in groups for v in sorted(group, key=lambda v: (-v.fame, len(v.key), v.key)))
        return list(dict.fromkeys(ordered))[:_SHOWN]

    def editions(self, volume: Volume) -> list[Volume]:
        """Return the book, and any that differ from it only by a note such as "(Illustrated Edition)"."""
        same = self._by_title[volume.key.partition("|")[0]]
        same = [other for other in same if folded(other.author) == folded(volume.author)]
        return [
            other for other in same if other == volume or "#" not in other.title or "#" not in volume.title
        ]

    def _titled(self, title: str) -> list[Volume]:
        found = self._by_title.get(title_key(without_suffix(title)), [])
        whole = [volume for volume in found if title_key(volume.title) == title_key(title)]
        return whole or found

    def _without_subtitle(self, key: str) -> list[Volume]:
        """ "Harry Potter" is not "Harry Potter: Film Wizardry" where other titles begin so too."""
        begun = self._by_first_word.get(key.partition(" ")[0], [])
        begun = [volume for volume in begun if volume.key.startswith(f"{key} ")]
        return begun if all(title_key(volume.title.partition(":")[0]) == key for volume in begun) else []

    def _listed(self, volumes: Sequence[Volume]) -> str:
        shown = sorted(volumes, key=lambda volume: -volume.fame) if len(volumes) > _SHOWN else volumes
        names = [
            volume.title if len(self._titled(volume.title)) == 1 else f"{volume.title} by {volume.author}"
            for volume in shown[: 2 * _SHOWN]
        ]
        return ", ".join(f'"{name}"' for name in names)

    @cached_property
    def _by_first_word(self) -> dict[str, list[Volume]]:
        index = defaultdict(list)
        for key, volume in self.volumes.items():
            index[key.partition(" ")[0]].append(volume)
        return index

    @cached_property
    def _by_handle(self) -> dict[str, list[Volume]]:
        index = defaultdict(list)
        for volume in self.volumes.values():
            for handle in set(map(plain_handle, volume.handles)) - {""}:
                index[handle].append(volume)
        return index


def plain_handle(handle: str) -> str:
    """Goodreads writes an ISBN as ="0439023483", and spreadsheets drop its first zeros."""
    bare = handle.strip('="[] ').casefold()
    return bare.replace("-", "").lstrip("0") or bare if bare[:1].isdigit() else bare
