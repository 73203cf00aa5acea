"""Whether a story's ending goes against what led up to it, by an entailment model."""

import math
from typing import NamedTuple

from talewright.judge.continuity.tale import Tale
from talewright.judge.entailment import Entailment
from talewright.judge.findings import Finding, opening_of, quoted

_SURE = 0.9
_WORDS_BEFORE = 80
_LONGEST_ENDING = 60
# A page that only says "The End" is not the ending.
_FEWEST_WORDS = 3


class Doubt(NamedTuple):
    chance: float
    """That the ending contradicts the story."""
    finding: Finding | None


def doubt_of_ending(tale: Tale, entailment: Entailment) -> Doubt:
    """The ending is the last page, or in a story of one page or a long last page, the last sentence."""
    lines = [line for line in tale.analysis.lines if len(line.text.split()) >= _FEWEST_WORDS]
    if len(lines) < 2:
        return Doubt(0, None)
    last = [line for line in lines if line.page == lines[-1].page]
    if len(last) == len(lines) or sum(len(line.words) for line in last) > _LONGEST_ENDING:
        last = lines[-1:]
    before: list[str] = []
    for line in reversed(lines[: -len(last)]):
        if len(before) < _WORDS_BEFORE:
            before[:0] = line.text.split()
    ending = " ".join(line.text for line in last)
    (verdict,) = entailment.judge([(" ".join(before), ending)])
    chance = math.exp(verdict.contradicts)
    fault = f"The ending, {quoted(ending)}, does not seem to follow from what comes before it."
    remedy = "Show what brings the change about, or end as the story leads."
    finding = Finding.on(last[0].page, "ending", opening_of(ending), fault, remedy)
    return Doubt(chance, finding if chance > _SURE else None)
