"""What every dialogue method can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from talewright.papers.dialogbert.data import Exchange
from talewright.research.layers.vocabulary import BOS, EOS, MASK, PAD, UNK

_TEMPERATURE = 0.7


class Speaker(ABC):
    @abstractmethod
    def surprises(self, exchanges: Sequence[Exchange]) -> list[float]:
        """Return -log p of each reply, with its end, as far as REPLY_TOKENS words and marks."""

    @abstractmethod
    def generate(self, contexts: Sequence[Sequence[str]], seeds: Sequence[int] | None = None) -> list[str]:
        """Return a reply to each context: the likeliest word by word, or with seeds a sample."""


def drawn(scores: NDArray[Any], seed: int | None, step: int) -> int:
    """Pick a reply's next word. Chance follows from seed and step, so batching changes nothing."""
    scores = scores.copy()
    scores[[PAD, UNK, BOS, MASK, *([] if step else [EOS])]] = -np.inf
    if seed is not None:
        scores += _TEMPERATURE * np.random.default_rng([seed, step]).gumbel(size=len(scores))
    return int(scores.argmax())
