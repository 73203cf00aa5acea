"""All the checks of continuity over one story."""

from functools import cache

from talewright.judge.continuity import order, repeats
from talewright.judge.continuity.detectors import Concern, Detectors
from talewright.judge.continuity.tale import Tale
from talewright.judge.findings import Finding
from talewright.runtime.checkpoints import SHIPPED
from talewright.runtime.weights import read_description


@cache
def shipped_detectors() -> Detectors:
    return read_description(Detectors, SHIPPED / "faults" / "continuity")


def review(tale: Tale, detectors: Detectors, *, pronouns: bool = True) -> list[Finding]:
    """Return the findings by page. A page that does not belong is not picked apart as well."""
    whole_pages: dict[int, Finding] = {}
    foreign = [suspect.finding for margin, suspect in detectors.weigh(tale, "foreign") if margin > 0]
    for finding in (*repeats.findings(tale.pages), *foreign, *order.findings(tale)):
        whole_pages.setdefault(finding.page, finding)
    slips: dict[tuple[int, str], Finding] = {}
    concerns: tuple[Concern, ...] = ("name", "pronoun") if pronouns else ("name",)
    for concern in concerns:
        for margin, (_, finding, _) in detectors.weigh(tale, concern):
            if margin > 0 and finding.page not in whole_pages:
                slips.setdefault((finding.page, finding.words if concern == "name" else ""), finding)
    return sorted([*whole_pages.values(), *slips.values()], key=lambda finding: finding.page)
