"""The small networks that decide which suspects are faults, and what else was learnt from picture books."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, PositiveFloat, PositiveInt, model_validator

from talewright.checking import foreign, names, pronouns
from talewright.checking.analysis import AnalysedStory, Candidate

DetectorName = Literal["name", "pronoun", "foreign"]
DETECTOR_NAMES: tuple[DetectorName, ...] = ("name", "pronoun", "foreign")

# A story far longer than any picture book is judged as a long one.
_MAX_Z_SCORE = 3.5


class StandardScaler(BaseModel, frozen=True, extra="forbid"):
    """Turns evidence into numbers of like size."""

    features: tuple[str, ...]
    means: tuple[float, ...]
    stds: tuple[PositiveFloat, ...]

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, float]]) -> Self:
        table = np.array([list(row.values()) for row in rows], float)
        means, spreads = table.mean(0).round(4), table.std(0).clip(min=0.1).round(4)
        return cls(features=tuple(rows[0]), means=means.tolist(), stds=spreads.tolist())

    def table(self, rows: Sequence[Mapping[str, float]]) -> NDArray[np.float64]:
        values = np.array([[row[name] for name in self.features] for row in rows], float)
        standard: NDArray[np.float64] = (values.reshape(-1, len(self.features)) - self.means) / self.stds
        return standard.clip(-_MAX_Z_SCORE, _MAX_Z_SCORE)


class Detector(BaseModel, frozen=True, extra="forbid"):
    scaler: StandardScaler
    units: tuple[tuple[float, ...], ...]
    """A hidden unit's weight for each piece of evidence, then its bias, then its say in the result."""
    threshold: float

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        sizes = {*map(len, (self.scaler.features, self.scaler.means, self.scaler.stds))}
        if sizes != {len(unit) - 2 for unit in self.units} or len(sizes) > 1:
            raise ValueError("its weights do not match its evidence")
        return self

    def margins(self, suspects: Sequence[Candidate]) -> list[float]:
        """Above zero, a suspect is believed."""
        units = np.array(self.units)
        hidden = self.scaler.table([each.features for each in suspects]) @ units[:, :-2].T + units[:, -2]
        return list((hidden.clip(min=0) @ units[:, -1] - self.threshold).tolist())


class DocumentFrequencies(BaseModel, frozen=True, extra="forbid"):
    """In how many books each word stands. Words that only one has are left out."""

    books: PositiveInt
    counts: dict[str, PositiveInt]

    @cached_property
    def percentages(self) -> dict[str, float]:
        return {word: 100 * count / self.books for word, count in self.counts.items()}

    @cached_property
    def idf(self) -> Mapping[str, float]:
        known = {word: math.log(self.books / count) for word, count in self.counts.items()}
        return defaultdict(lambda: math.log(self.books), known)


class Detectors(BaseModel, frozen=True, extra="forbid"):
    name: Detector
    pronoun: Detector
    foreign: Detector
    words: DocumentFrequencies

    def score(self, story: AnalysedStory, detector_name: DetectorName) -> list[tuple[float, Candidate]]:
        """Return the suspects with their margins, the likeliest first."""
        found = find_candidates(story, detector_name, self.words)
        weighed = zip(getattr(self, detector_name).margins(found), found, strict=True)
        return sorted(weighed, key=lambda pair: -pair[0])


def find_candidates(
    story: AnalysedStory, detector_name: DetectorName, words: DocumentFrequencies
) -> list[Candidate]:
    if detector_name == "foreign":
        return list(foreign.find_candidates(story, words.idf))
    return list((names if detector_name == "name" else pronouns).find_candidates(story))
