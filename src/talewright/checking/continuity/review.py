"""All the checks of continuity over one story."""

from collections.abc import Iterator
from functools import cache

from talewright.checking.continuity import foreign, order, repeats
from talewright.checking.continuity.detectors import Concern, Detectors
from talewright.checking.continuity.tale import Tale
from talewright.checking.findings import Finding
from talewright.runtime.checkpoints import SHIPPED, read_config


@cache
def shipped_detectors() -> Detectors:
    return read_config(Detectors, SHIPPED / "faults" / "continuity")


def review(tale: Tale, detectors: Detectors, *, pronouns: bool = True) -> list[Finding]:
    """Return the findings by page. A page that does not belong is not picked apart as well."""
    whole_pages: dict[int, Finding] = {}
    strays = [suspect.finding for margin, suspect in detectors.weigh(tale, "foreign") if margin > 0]
    for finding in (*repeats.findings(tale.pages), *strays, *order.findings(tale)):
        whole_pages.setdefault(finding.page, finding)
    slips = [each for each in _slips(tale, detectors, pronouns) if each.page not in whole_pages]
    return sorted([*whole_pages.values(), *slips], key=lambda finding: finding.page)


def _slips(tale: Tale, detectors: Detectors, pronouns: bool) -> Iterator[Finding]:
    """The detectors compare pages, so in a story of one or two they are given its sentences as pages."""
    owners = list(range(len(tale.pages)))
    if len(tale.lines_on) < foreign.FEWEST_PAGES:
        owners = [line.page for line in tale.analysis.lines]
        tale = Tale.of([line.text for line in tale.analysis.lines], tale.senses, tale.cast)
    concerns: tuple[Concern, ...] = ("name", "pronoun") if pronouns else ("name",)
    slips: dict[tuple[int, str], Finding] = {}
    for concern in concerns:
        for margin, (_, finding, _) in detectors.weigh(tale, concern):
            if margin > 0:
                slips.setdefault((finding.page, finding.words if concern == "name" else ""), finding)
    return (each.model_copy(update={"page": owners[each.page - 1] + 1}) for each in slips.values())
