"""Whether a story's ending follows from the rest, by natural language inference."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from talewright.checking.analysis import AnalysedStory
from talewright.checking.findings import Finding, excerpt, quote_excerpt
from talewright.runtime.extras import require_models

DEFAULT_NLI_MODEL = "facebook/bart-large-mnli"

_CONTRADICTION_THRESHOLD = 0.9
_PREMISE_WORDS = 80
_MAX_ENDING_WORDS = 60
# A page that only says "The End" is not the ending.
_MIN_SENTENCE_WORDS = 3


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
        """Score each (premise, hypothesis) pair."""
        from talewright.runtime.pretrained import encode_batched

        if not pairs:
            return []
        log_probs = encode_batched(self._encoder, pairs).log_softmax(-1)
        return [NliScores(*row) for row in log_probs[:, self._labels].tolist()]


def check_ending(story: AnalysedStory, nli: NliModel) -> tuple[float, Finding | None]:
    """Return the probability that the ending contradicts the story, and a finding if that is high.

    The ending is the last page, or the last sentence if that page is long or the only one.
    """
    sentences = [each for each in story.analysis.sents if len(each.text.split()) >= _MIN_SENTENCE_WORDS]
    if len(sentences) < 2:
        return 0, None
    last = [each for each in sentences if each.page == sentences[-1].page]
    if len(last) == len(sentences) or sum(len(each.words) for each in last) > _MAX_ENDING_WORDS:
        last = sentences[-1:]
    premise: list[str] = []
    for each in reversed(sentences[: -len(last)]):
        if len(premise) < _PREMISE_WORDS:
            premise[:0] = each.text.split()
    ending = " ".join(each.text for each in last)
    (scores,) = nli.predict([(" ".join(premise), ending)])
    probability = math.exp(scores.contradiction)
    fault = f"The ending, {quote_excerpt(ending)}, does not seem to follow from what comes before it."
    remedy = "Show what brings the change about, or end as the story leads."
    finding = Finding.on(last[0].page, "ending", excerpt(ending), fault, remedy)
    return probability, finding if probability > _CONTRADICTION_THRESHOLD else None
