"""The MLPs that classify candidate faults, as they are saved. They run in numpy, without torch."""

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
from talewright.checking.findings import Finding

DetectorName = Literal["name", "pronoun", "foreign"]
DETECTOR_NAMES: tuple[DetectorName, ...] = ("name", "pronoun", "foreign")

# Features are clipped, so that a story far longer than any picture book is judged as a long one.
_MAX_Z_SCORE = 3.5


class StandardScaler(BaseModel, frozen=True, extra="forbid"):
    """Standardises named features to zero mean and unit variance."""

    features: tuple[str, ...]
    """Saved models look features up by these names, so the names in the code must not change."""
    means: tuple[float, ...]
    stds: tuple[PositiveFloat, ...]

    @classmethod
    def fit(cls, rows: Sequence[Mapping[str, float]]) -> Self:
        table = np.array([list(row.values()) for row in rows], float)
        means, stds = table.mean(0).round(4), table.std(0).clip(min=0.1).round(4)
        return cls(features=tuple(rows[0]), means=means.tolist(), stds=stds.tolist())

    def transform(self, rows: Sequence[Mapping[str, float]]) -> NDArray[np.float64]:
        values = np.array([[row[name] for name in self.features] for row in rows], float)
        standard: NDArray[np.float64] = (values.reshape(-1, len(self.features)) - self.means) / self.stds
        return standard.clip(-_MAX_Z_SCORE, _MAX_Z_SCORE)


class Detector(BaseModel, frozen=True, extra="forbid"):
    """An MLP with one hidden ReLU layer, and a threshold on its logit."""

    scaler: StandardScaler
    units: tuple[tuple[float, ...], ...]
    """For each hidden unit: a weight for each feature, then its bias, then its output weight."""
    threshold: float

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        sizes = {*map(len, (self.scaler.features, self.scaler.means, self.scaler.stds))}
        if sizes != {len(unit) - 2 for unit in self.units} or len(sizes) > 1:
            raise ValueError("its weights do not match its evidence")
        return self

    def margins(self, candidates: Sequence[Candidate]) -> list[float]:
        """Return each candidate's logit less the threshold. Above zero, it is a fault."""
        units = np.array(self.units)
        hidden = (
            self.scaler.transform([each.features for each in candidates]) @ units[:, :-2].T + units[:, -2]
        )
        return list((hidden.clip(min=0) @ units[:, -1] - self.threshold).tolist())


class DocumentFrequencies(BaseModel, frozen=True, extra="forbid"):
    """The number of training books that have each word. Words in only one book are left out."""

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

    def detect(self, story: AnalysedStory, name: DetectorName) -> list[Finding]:
        """Return the findings of the candidates above one detector's threshold, the likeliest first."""
        candidates = find_candidates(story, name, self.words)
        scored = zip(getattr(self, name).margins(candidates), candidates, strict=True)
        return [each.finding for margin, each in sorted(scored, key=lambda pair: -pair[0]) if margin > 0]


def find_candidates(story: AnalysedStory, name: DetectorName, words: DocumentFrequencies) -> list[Candidate]:
    if name == "foreign":
        return list(foreign.find_candidates(story, words.idf))
    return list((names if name == "name" else pronouns).find_candidates(story))
