"""A story as the detectors see it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from talewright.checking.continuity.senses import Senses
from talewright.checking.findings import Finding
from talewright.checking.plain_text import plainly
from talewright.reading import cues
from talewright.reading.analysis import Analysis, analyse
from talewright.reading.syntax.words import Line, Word
from talewright.runtime.meanings import Vectors
from talewright.story import Character

_CONTENT_TAGS = ("NN", "VB", "JJ")


class Suspect(NamedTuple):
    """Something that may be a fault: the evidence by name, and what to say if a detector believes it."""

    evidence: Mapping[str, float]
    finding: Finding
    key: object
    """It stays the same if the story is changed elsewhere."""


def is_content(word: Word) -> bool:
    is_light = word.lemma in cues.AUXILIARIES or word.lemma in ("be", "have", "do")
    return (word.is_name or word.tag.startswith(_CONTENT_TAGS)) and word.text[0].isalpha() and not is_light


@dataclass(frozen=True)
class Tale:
    pages: Sequence[str]
    analysis: Analysis
    senses: Senses
    cast: Sequence[Character]

    @classmethod
    def of(cls, pages: Sequence[str], senses: Senses, cast: Sequence[Character] = ()) -> Self:
        return cls(pages, analyse(pages, cast), senses, cast)

    @cached_property
    def meanings(self) -> Vectors:
        """A unit vector for each sentence."""
        return self.senses.meanings.of([plainly(line.text) for line in self.analysis.lines])

    @cached_property
    def words(self) -> list[Word]:
        return [word for line in self.analysis.lines for word in line.words]

    @cached_property
    def lines_on(self) -> dict[int, list[Line]]:
        """The sentences of each page that has any."""
        lines = defaultdict(list)
        for line in self.analysis.lines:
            lines[line.page].append(line)
        return dict(lines)

    @cached_property
    def words_on(self) -> dict[int, list[Word]]:
        return {
            page: [word for line in lines for word in line.words] for page, lines in self.lines_on.items()
        }

    @cached_property
    def page_meanings(self) -> Vectors:
        """A unit vector for each page of `lines_on`."""
        sums = np.array(
            [
                sum(self.meanings[line.index] * len(line.words) ** 0.5 for line in lines)
                for lines in self.lines_on.values()
            ]
        )
        units: Vectors = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-9)
        return units
