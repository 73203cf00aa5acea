"""Whether one passage follows from another, by a model trained on natural language inference."""

from collections.abc import Sequence
from typing import NamedTuple

from talewright.runtime.extras import require_models

DEFAULT_JUDGE = "facebook/bart-large-mnli"


class Verdict(NamedTuple):
    """Log-probabilities."""

    follows: float
    contradicts: float

    @property
    def lead(self) -> float:
        return self.follows - self.contradicts


class Entailment:
    def __init__(self, name: str | None = None) -> None:
        require_models("The method nli")
        from talewright.runtime.encoders import Encoder

        self._encoder = Encoder.load(name or DEFAULT_JUDGE, head=True)
        self._labels = [self._encoder.required_label(label) for label in ("entailment", "contradiction")]

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Verdict]:
        """Judge the second passage of each pair, given the first."""
        from talewright.runtime.encoders import in_batches

        if not pairs:
            return []
        chances = in_batches(self._encoder, pairs).log_softmax(-1)
        return [Verdict(*row) for row in chances[:, self._labels].tolist()]
