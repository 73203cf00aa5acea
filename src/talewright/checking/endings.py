"""Whether a story's ending follows from what led up to it, by an entailment model or a language model."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from talewright.checking.continuity.tale import Tale
from talewright.checking.entailment import Entailment
from talewright.checking.findings import Finding, opening_of, quoted
from talewright.checking.plain_text import plainly
from talewright.runtime.scoring import Scorer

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


def support_for_ending(pages: Sequence[str], scorer: Scorer) -> float:
    """Return the nats a token by which the middle of a story makes its last page likelier.

    This is the cloze job's `lm` judge, less the ending's own likelihood, which would favour a stock phrase.
    """
    if len(pages) < 3:
        return 0.0
    first, *middle, last = (f" {plainly(page)}" for page in pages)
    told, untold = scorer.surprises([([first, *middle], last), ([first], last)])
    return untold.mean - told.mean
