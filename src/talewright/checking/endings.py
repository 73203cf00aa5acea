"""Whether one passage follows from another, by a model trained on natural language inference."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from talewright.checking.analysis import AnalysedStory, normalise_text
from talewright.checking.findings import Finding, excerpt, quote_excerpt
from talewright.runtime.engines.scoring import Scorer
from talewright.runtime.extras import require_models

DEFAULT_NLI_MODEL = "facebook/bart-large-mnli"


class NliScores(NamedTuple):
    """Log-probabilities."""

    entailment: float
    contradiction: float

    @property
    def margin(self) -> float:
        return self.entailment - self.contradiction


class NliModel:
    def __init__(self, name: str | None = None) -> None:
        require_models("The method nli")
        from talewright.runtime.pretrained import TextEncoder

        self._encoder = TextEncoder.load(name or DEFAULT_NLI_MODEL, head=True)
        self._labels = [self._encoder.require_label(label) for label in ("entailment", "contradiction")]

    def predict(self, pairs: Sequence[tuple[str, str]]) -> list[NliScores]:
        """Judge the second passage of each pair, given the first."""
        from talewright.runtime.pretrained import encode_batched

        if not pairs:
            return []
        chances = encode_batched(self._encoder, pairs).log_softmax(-1)
        return [NliScores(*row) for row in chances[:, self._labels].tolist()]


# MERGED Whether a story's ending follows from what led up to it, by an entailment model or a language model.

_CONTRADICTION_THRESHOLD = 0.9
_PREMISE_WORDS = 80
_MAX_ENDING_WORDS = 60
# A page that only says "The End" is not the ending.
_MIN_SENTENCE_WORDS = 3


class Contradiction(NamedTuple):
    chance: float
    """That the ending contradicts the story."""
    finding: Finding | None


def check_ending(story: AnalysedStory, entailment: NliModel) -> Contradiction:
    """The ending is the last page, or in a story of one page or a long last page, the last sentence."""
    lines = [line for line in story.analysis.sents if len(line.text.split()) >= _MIN_SENTENCE_WORDS]
    if len(lines) < 2:
        return Contradiction(0, None)
    last = [line for line in lines if line.page == lines[-1].page]
    if len(last) == len(lines) or sum(len(line.words) for line in last) > _MAX_ENDING_WORDS:
        last = lines[-1:]
    before: list[str] = []
    for line in reversed(lines[: -len(last)]):
        if len(before) < _PREMISE_WORDS:
            before[:0] = line.text.split()
    ending = " ".join(line.text for line in last)
    (verdict,) = entailment.predict([(" ".join(before), ending)])
    chance = math.exp(verdict.contradiction)
    fault = f"The ending, {quote_excerpt(ending)}, does not seem to follow from what comes before it."
    remedy = "Show what brings the change about, or end as the story leads."
    finding = Finding.on(last[0].page, "ending", excerpt(ending), fault, remedy)
    return Contradiction(chance, finding if chance > _CONTRADICTION_THRESHOLD else None)


def ending_pmi(pages: Sequence[str], scorer: Scorer) -> float:
    """Return the nats a token by which the middle of a story makes its last page likelier.

    This is the cloze job's `lm` judge, less the ending's own likelihood, which would favour a stock phrase.
    """
    if len(pages) < 3:
        return 0.0
    first, *middle, last = (f" {normalise_text(page)}" for page in pages)
    told, untold = scorer.nll([([first, *middle], last), ([first], last)])
    return untold.mean - told.mean
