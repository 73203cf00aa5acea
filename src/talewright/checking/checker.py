"""All the checks of continuity over one story."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from talewright.checking import foreign
from talewright.checking import sequence as order
from talewright.checking import sequence as repeats
from talewright.checking.analysis import AnalysedStory, CheckModels
from talewright.checking.detectors import DetectorName, Detectors
from talewright.checking.endings import NliModel, check_ending
from talewright.checking.findings import Finding
from talewright.checking.fluency import score_fluency
from talewright.runtime.checkpoints import SHIPPED, read_config
from talewright.story import Character


@cache
def shipped_detectors() -> Detectors:
    return read_config(Detectors, SHIPPED / "faults" / "continuity")


def find_faults(story: AnalysedStory, detectors: Detectors, *, pronouns: bool = True) -> list[Finding]:
    """Return the findings by page. A page that does not belong is not picked apart as well."""
    whole_pages: dict[int, Finding] = {}
    strays = [suspect.finding for margin, suspect in detectors.score(story, "foreign") if margin > 0]
    for finding in (*repeats.find_repeated_pages(story.pages), *strays, *order.find_misplaced_pages(story)):
        whole_pages.setdefault(finding.page, finding)
    slips = [each for each in _find_word_faults(story, detectors, pronouns) if each.page not in whole_pages]
    return sorted([*whole_pages.values(), *slips], key=lambda finding: finding.page)


def _find_word_faults(story: AnalysedStory, detectors: Detectors, pronouns: bool) -> Iterator[Finding]:
    """The detectors compare pages, so in a story of one or two they are given its sentences as pages."""
    owners = list(range(len(story.pages)))
    if len(story.lines_by_page) < foreign.MIN_PAGES:
        owners = [line.page for line in story.analysis.sents]
        story = AnalysedStory.of([line.text for line in story.analysis.sents], story.models, story.cast)
    concerns: tuple[DetectorName, ...] = ("name", "pronoun") if pronouns else ("name",)
    slips: dict[tuple[int, str], Finding] = {}
    for detector_name in concerns:
        for margin, (_, finding, _) in detectors.score(story, detector_name):
            if margin > 0:
                slips.setdefault((finding.page, finding.words if detector_name == "name" else ""), finding)
    return (each.model_copy(update={"page": owners[each.page - 1] + 1}) for each in slips.values())


# MERGED Findings and a score for a story's pages, from models that are loaded once.

METHODS = ("continuity", "nli")
"""The first is the default."""

_FINDING_PENALTY = 0.25
_TYPICAL_PAGES = 12
_CONTRADICTION_PENALTY = 0.2


class CheckResult(NamedTuple):
    story: AnalysedStory
    findings: list[Finding]
    score: float


def coherence_score(flow: float, findings: Sequence[Finding], pages: int) -> float:
    """Each finding takes a quarter of what is left, or less in a long story."""
    return flow * (1 - _FINDING_PENALTY * min(1, _TYPICAL_PAGES / pages)) ** len(findings)


class Checker(CheckModels):
    def __init__(self, method: str, model: str | None = None) -> None:
        self._entailment = NliModel(model) if method == "nli" else None
        super().__init__()

    def check(self, pages: Sequence[str], cast: Sequence[Character] = ()) -> CheckResult:
        story = AnalysedStory.of(pages, self, cast)
        findings, flow = find_faults(story, shipped_detectors()), score_fluency(story)
        if self._entailment:
            chance, finding = check_ending(story, self._entailment)
            flow *= 1 - _CONTRADICTION_PENALTY * chance
            if finding and not any((each.page, each.kind) == (finding.page, "ending") for each in findings):
                findings.append(finding)
        return CheckResult(story, findings, coherence_score(flow, findings, len(pages)))
