"""Which of a picture's figures some words mean, and the words for some figures."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from talewright.drawing.art import find_art
from talewright.drawing.colours import COLOURS
from talewright.files.books import Book
from talewright.questions.scenes.figures import Seen, figures_in, plain_colour
from talewright.questions.scenes.scenery import may_be_painted
from talewright.reading.vocabulary import lemma
from talewright.story import Scene
from talewright.story.phrases import counted, folded, joined

_NEVER_PAINTED = ("thing", "object", "figure", "character", "person", "people", "child", "girl", "boy")
_GROUPS = ("animal", "toy")


class NotShown(Exception):
    """The scene's data cannot say."""


class Names:
    def __init__(self, scene: Scene, book: Book) -> None:
        self._scene, self._book = scene, book
        self._cast = [folded(name) for each in book.story.cast for name in (each.name, *each.aliases)]

    @cached_property
    def figures(self) -> list[Seen]:
        """To measure a figure is to draw it, which a question about the words should not wait for."""
        return figures_in(self._scene, self._book)

    def called(self, words: str) -> list[Seen]:
        """Return the figures, which may be none, of a noun that could be nothing but a figure."""
        is_any = bool(re.match("(?:an?|any) ", words))
        words = re.sub(r"^(?:the|a|an|any|some|other) ", "", words)
        # "A rose" is not Rose.
        if found := [
            each for each in self.figures if each.is_a(words) or (each.is_named(words) and not is_any)
        ]:
            return found
        owner, _, owned = words.partition("'s ")
        if owned and (owners := [each.figure.id for each in self.called(owner)]):
            return [each for each in self.named(owned) if each.figure.held_by in (None, *owners)]
        first, _, rest = words.partition(" ")
        if first in COLOURS and rest:
            wanted = plain_colour(first)
            return [each for each in self.called(rest) if each.colour and plain_colour(each.colour) == wanted]
        if words in ("anyone", "anybody", "someone", "anything", "something"):
            return self.called("thing" if words.endswith("thing") else "character")
        noun = lemma(words, "NNS")
        people = [each.character for each in self.figures if each.is_a("person")]
        if noun in ("girl", "boy") and not all(each and each.pronouns in ("he", "she") for each in people):
            raise NotShown
        is_drawable = noun in _GROUPS or (" " not in words and find_art(noun))
        if words in self._cast or noun in _NEVER_PAINTED or (is_drawable and not self.may_be_painted(words)):
            return []
        raise NotShown

    def named(self, words: str) -> list[Seen]:
        if not (found := self.called(words)):
            raise NotShown
        return found

    def may_be_painted(self, words: str) -> bool:
        noun = lemma(words.rpartition(" ")[2], "NNS")
        art = find_art(noun)
        spellings = [noun, *art.words[:1]] if art else [noun]
        return noun not in _NEVER_PAINTED and any(
            may_be_painted(each, self._scene.background) for each in spellings
        )


def names_of(figures: Sequence[Seen]) -> str:
    """Return "Mia, the kite and two birds"."""
    counts = Counter(each.name for each in figures)
    return joined([name if n == 1 else counted(name.removeprefix("the "), n) for name, n in counts.items()])
