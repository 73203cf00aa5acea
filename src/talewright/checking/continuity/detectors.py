"""The small networks that decide which suspects are faults, and what else was learnt from picture books."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, PositiveFloat, PositiveInt, model_validator

from talewright.checking.continuity import foreign, names, pronouns
from talewright.checking.continuity.tale import Suspect, Tale

Concern = Literal["name", "pronoun", "foreign"]
CONCERNS: tuple[Concern, ...] = ("name", "pronoun", "foreign")

# A story far longer than any picture book is judged as a long one.
_FURTHEST = 3.5


class Scale(BaseModel, frozen=True, extra="forbid"):
    """Turns evidence into numbers of like size."""

    evidence: tuple[str, ...]
    means: tuple[float, ...]
    spreads: tuple[PositiveFloat, ...]

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, float]]) -> Self:
        table = np.array([list(row.values()) for row in rows], float)
        means, spreads = table.mean(0).round(4), table.std(0).clip(min=0.1).round(4)
        return cls(evidence=tuple(rows[0]), means=means.tolist(), spreads=spreads.tolist())

    def table(self, rows: Sequence[Mapping[str, float]]) -> NDArray[np.float64]:
        values = np.array([[row[name] for name in self.evidence] for row in rows], float)
        standard: NDArray[np.float64] = (values.reshape(-1, len(self.evidence)) - self.means) / self.spreads
        return standard.clip(-_FURTHEST, _FURTHEST)


class Detector(BaseModel, frozen=True, extra="forbid"):
    scale: Scale
    units: tuple[tuple[float, ...], ...]
    """A hidden unit's weight for each piece of evidence, then its bias, then its say in the result."""
    threshold: float

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        sizes = {*map(len, (self.scale.evidence, self.scale.means, self.scale.spreads))}
        if sizes != {len(unit) - 2 for unit in self.units} or len(sizes) > 1:
            raise ValueError("its weights do not match its evidence")
        return self

    def margins(self, suspects: Sequence[Suspect]) -> list[float]:
        """Above zero, a suspect is believed."""
        units = np.array(self.units)
        hidden = self.scale.table([each.evidence for each in suspects]) @ units[:, :-2].T + units[:, -2]
        return list((hidden.clip(min=0) @ units[:, -1] - self.threshold).tolist())


class Familiarity(BaseModel, frozen=True, extra="forbid"):
    """In how many books each word stands. Words that only one has are left out."""

    books: PositiveInt
    counts: dict[str, PositiveInt]

    @cached_property
    def percent(self) -> dict[str, float]:
        return {word: 100 * count / self.books for word, count in self.counts.items()}

    @cached_property
    def rarity(self) -> Mapping[str, float]:
        known = {word: math.log(self.books / count) for word, count in self.counts.items()}
        return defaultdict(lambda: math.log(self.books), known)


class Detectors(BaseModel, frozen=True, extra="forbid"):
    name: Detector
    pronoun: Detector
    foreign: Detector
    words: Familiarity

    def weigh(self, tale: Tale, concern: Concern) -> list[tuple[float, Suspect]]:
        """Return the suspects with their margins, the likeliest first."""
        found = suspects(tale, concern, self.words)
        weighed = zip(getattr(self, concern).margins(found), found, strict=True)
        return sorted(weighed, key=lambda pair: -pair[0])


def suspects(tale: Tale, concern: Concern, words: Familiarity) -> list[Suspect]:
    if concern == "foreign":
        return list(foreign.suspects(tale, words.rarity))
    return list((names if concern == "name" else pronouns).suspects(tale))
