"""A library: its books, what is known of each, and how to find one by a title as people type it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from talewright.errors import StoryError
from talewright.recommending.interactions import Fact
from talewright.recommending.library.people import person_key
from talewright.recommending.library.titles import series_of, title_key, without_suffix
from talewright.story.phrases import folded

_SHOWN = 5
_SHORTEST_ISBN = 8


class Volume(NamedTuple):
    key: str
    """Its name in the graph: the title's own words, and after "|" whatever tells it from its namesakes."""
    title: str
    author: str = ""
    handles: tuple[str, ...] = ()
    """What else it goes by: an id, an ISBN, a file's name."""
    fame: int = 0
    """How many have rated it. Only breaks ties."""


class Library:
    def __init__(
        self, volumes: Iterable[Volume], facts: Iterable[Fact], last_resorts: Callable[[], list[Fact]] = list
    ) -> None:
        """`last_resorts` gives the facts that say too little to be a reason while there is any other."""
        self.volumes = {volume.key: volume for volume in sorted(volumes)}
        self.facts, self.last_resorts = list(facts), last_resorts
        self._by_title = self._index(lambda volume: [volume.key.partition("|")[0]])

    def matches(self, typed: str) -> list[Volume]:
        """Return the books that fit best. Exactly one is a find."""
        title, by, author = (typed := " ".join(typed.split())).rpartition(" by ")
        return (
            self._titled(typed)
            or (by_author(self._titled(title), author) if by else [])
            or (self.with_handle(typed) if len(typed) >= _SHORTEST_ISBN else [])
            or self._without_subtitle(title_key(typed))
        )

    def with_handle(self, handle: str) -> list[Volume]:
        return self._by_handle.get(_plain_handle(handle), [])

    def find(self, typed: str) -> Volume:
        if len(found := self.matches(typed)) != 1:
            raise StoryError(self.why_not_found(typed))
        return found[0]

    def why_not_found(self, typed: str) -> str:
        if found := self.matches(typed):
            return f'{len(found)} books are called "{typed}". Give one of: {self._listed(found)}.'
        if nearest := self._nearest(typed):
            return f'No book is called "{typed}". The nearest are: {self._listed(nearest)}.'
        return f'No book is called "{typed}", or anything like it. Give a title in the library, in quotes.'

    def editions(self, volume: Volume) -> list[Volume]:
        """Return the book, and any that may be the same work: "Holes (Large Print)", or "Holes" by no one."""
        surname, series = folded(volume.author).split()[-1:], series_of(volume.title)
        return [
            other
            for other in self._namesakes(volume)
            if (not surname or folded(other.author).split()[-1:] in (surname, []))
            and (not series or series_of(other.title) in (series, None))
        ]

    def short_title(self, key: str) -> str:
        """Leave the suffix off, unless it is what tells the book from another."""
        volume = self.volumes[key]
        return volume.title if len(self._namesakes(volume)) > 1 else without_suffix(volume.title)

    def _namesakes(self, volume: Volume) -> list[Volume]:
        return self._by_title[volume.key.partition("|")[0]]

    def _titled(self, title: str) -> list[Volume]:
        found = self._by_title.get(title_key(without_suffix(title)), [])
        for key in (folded, title_key, lambda text: folded(without_suffix(text))):
            if closer := [volume for volume in found if key(volume.title) == key(title)]:
                return closer
        return found

    def _without_subtitle(self, key: str) -> list[Volume]:
        """If other titles begin with "Harry Potter" too, it does not mean "Harry Potter: Film Wizardry"."""
        begun = [v for v in self._by_first_word.get(key.partition(" ")[0], []) if v.key.startswith(f"{key} ")]
        return begun if all(title_key(volume.title.partition(":")[0]) == key for volume in begun) else []

    def _nearest(self, typed: str) -> list[Volume]:
        """Titles that hold the words come first, then those that are spelt alike, or begin alike."""
        key = title_key(without_suffix(typed.strip()))
        words = len(key.split())
        forms = self._index(lambda v: {(t := v.key.partition("|")[0]), " ".join(t.split()[:words])})
        holding = [v for title, same in self._by_title.items() if f" {key} " in f" {title} " for v in same]
        groups = [holding, *(forms[form] for form in get_close_matches(key, forms, _SHOWN))]
        ordered = (v for group in groups for v in sorted(group, key=lambda v: (-v.fame, len(v.key))))
        return list(dict.fromkeys(ordered))[:_SHOWN]

    def _listed(self, volumes: Sequence[Volume]) -> str:
        names = [
            volume.title if len(self._titled(volume.title)) == 1 else f"{volume.title} by {volume.author}"
            for volume in volumes[: 2 * _SHOWN]
        ]
        return ", ".join(f'"{name}"' for name in names)

    def _index(self, keys: Callable[[Volume], Iterable[str]]) -> dict[str, list[Volume]]:
        index = defaultdict(list)
        for volume in self.volumes.values():
            for key in keys(volume):
                index[key].append(volume)
        return index

    @cached_property
    def _by_first_word(self) -> dict[str, list[Volume]]:
        return self._index(lambda volume: [volume.key.partition(" ")[0]])

    @cached_property
    def _by_handle(self) -> dict[str, list[Volume]]:
        return self._index(lambda volume: set(map(_plain_handle, volume.handles)) - {""})


def by_author(volumes: Sequence[Volume], author: str) -> list[Volume]:
    """A surname is enough."""
    words = set(person_key(author).split())
    return [volume for volume in volumes if words and words <= set(person_key(volume.author).split())]


def _plain_handle(handle: str) -> str:
    """Goodreads writes an ISBN as ="0439023483", and spreadsheets drop its first zeros."""
    bare = handle.strip('="[] ').casefold()
    return (bare.replace("-", "").lstrip("0") or bare) if bare[:1].isdigit() else bare
