"""Findings and a score for a story's pages, from models that are loaded once."""

from collections.abc import Sequence
from typing import NamedTuple

from talewright.checking.continuity.review import review, shipped_detectors
from talewright.checking.continuity.senses import Senses
from talewright.checking.continuity.tale import Tale
from talewright.checking.endings import doubt_of_ending
from talewright.checking.entailment import Entailment
from talewright.checking.findings import Finding
from talewright.checking.flow import flow_of
from talewright.story import Character

METHODS = ("continuity", "nli")
"""The first is the default."""

_COST_OF_A_FINDING = 0.25
_USUAL_PAGES = 12
_COST_OF_CONTRADICTION = 0.2


class Opinion(NamedTuple):
    tale: Tale
    findings: list[Finding]
    score: float


def score_of(flow: float, findings: Sequence[Finding], pages: int) -> float:
    """Each finding takes a quarter of what is left, or less in a long story."""
    return flow * (1 - _COST_OF_A_FINDING * min(1, _USUAL_PAGES / pages)) ** len(findings)


class SecondReader(Senses):
    def __init__(self, method: str, model: str | None = None) -> None:
        self._entailment = Entailment(model) if method == "nli" else None
        super().__init__()

    def read(self, pages: Sequence[str], cast: Sequence[Character] = ()) -> Opinion:
        tale = Tale.of(pages, self, cast)
        findings, flow = review(tale, shipped_detectors()), flow_of(tale)
        if self._entailment:
            chance, finding = doubt_of_ending(tale, self._entailment)
            flow *= 1 - _COST_OF_CONTRADICTION * chance
            if finding and not any((each.page, each.kind) == (finding.page, "ending") for each in findings):
                findings.append(finding)
        return Opinion(tale, findings, score_of(flow, findings, len(pages)))
