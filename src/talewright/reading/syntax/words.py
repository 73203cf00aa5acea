"""The working form of a text: words in trees, which reading mends and annotates in place."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from talewright.reading.vocabulary import lemma

if TYPE_CHECKING:
    from talewright.reading.characters.entities import Entity

SUBJECT = ("nsubj", "nsubjpass")


class Word:
    """One token, or a whole name. Tags and dependency labels are spaCy's."""

    __slots__ = (
        *("children", "dep", "entity", "head", "index", "is_name", "lemma", "line", "lower", "name_type"),
        *("speech", "stand_in", "start", "tag", "text"),
    )

    def __init__(self, text: str, start: int, line: Line, speech: Speech | None) -> None:
        self.text = text
        self.start = start
        """Its offset in the page."""
        self.line = line
        self.speech = speech
        self.index = len(line.words)
        self.lower = self.lemma = text.lower()
        self.stand_in = text
        """What the parser is shown in its place."""
        self.is_name = False
        self.name_type = ""
        self.tag = self.dep = ""
        self.head = self
        self.children: list[Word] = []
        self.entity: Entity | None = None

    def __repr__(self) -> str:
        return f"{self.text}/{self.tag}/{self.dep}>{self.head.text}"

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB")

    @property
    def is_noun(self) -> bool:
        return self.tag.startswith("NN")

    @property
    def is_pronoun(self) -> bool:
        return self.tag.startswith("PRP")

    def neighbour(self, step: int) -> Word | None:
        index = self.index + step
        return self.line.words[index] if 0 <= index < len(self.line.words) else None

    def beside(self, step: int) -> str:
        """Return the word so many places away in lower case, or "" beyond the sentence."""
        word = self.neighbour(step)
        return word.lower if word else ""

    def child(self, *deps: str) -> Word | None:
        for child in self.children:
            if child.dep in deps:
                return child
        return None

    def children_by(self, *deps: str) -> list[Word]:
        return [child for child in self.children if child.dep in deps]

    def with_conjuncts(self) -> list[Word]:
        words = [self]
        for word in words:
            words += [child for child in word.children_by("conj") if child.is_verb == self.is_verb]
        return words

    def first_conjunct(self) -> Word:
        """Return the word that carries this one's role: "Tom" for "Mia" in "Tom and Mia"."""
        word = self
        while word.dep == "conj" and word.head.is_verb == self.is_verb:
            word = word.head
        return word

    def ancestors(self) -> Iterator[Word]:
        word = self
        while word.head is not word:
            word = word.head
            yield word

    def verb_above(self) -> Word | None:
        return next((above for above in self.ancestors() if above.is_verb), None)

    def retag(self, tag: str) -> None:
        self.tag, self.lemma = tag, lemma(self.lower, tag)

    def attach(self, head: Word, dep: str) -> None:
        """Move this word under another, or make it a root by giving itself."""
        if self.head is not self:
            self.head.children.remove(self)
        self.head, self.dep = head, dep
        if head is not self:
            head.children.append(self)
            head.children.sort(key=lambda child: child.index)


@dataclass(eq=False, slots=True)
class Line:
    """One sentence."""

    text: str
    start: int
    index: int
    page: int
    paragraph: int
    words: list[Word] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Speech:
    """One stretch of direct speech, marks included."""

    text: str
    start: int
    end: int
    words: list[Word] = field(default_factory=list)
    speaker: Entity | None = None
    listener: Entity | None = None
