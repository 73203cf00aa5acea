"""An n-gram model with interpolated Kneser-Ney smoothing, for the papers' counting baselines."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

DISCOUNT = 0.75

Context = tuple[int, ...]
"""The ids that a token is predicted from, the most informative first: backing off drops the last."""


class KneserNey:
    def __init__(self, ngrams: Iterable[Sequence[int]], base: NDArray[np.float64]) -> None:
        """Index the counts.

        Args:
            ngrams: Rows of (*context, token, count), with contexts of one length.
            base: (vocabulary,) the distribution below the shortest context.
        """
        self._base = base
        self._counts: defaultdict[Context, Counter[int]] = defaultdict(Counter)
        self._arrays: dict[Context, tuple[NDArray[np.int_], NDArray[np.int_]]] = {}
        for *context, token, count in ngrams:
            if token >= len(base):
                raise ValueError("it counts a word that it does not have")
            # Shorter contexts hold continuation counts: how many longer ones the token has followed.
            for length in range(len(context), 0, -1):
                counts = self._counts[tuple(context[:length])]
                is_new = token not in counts
                counts[token] += count if length == len(context) else 1
                if not is_new:
                    break

    def probs(self, context: Context) -> NDArray[np.float64]:
        """Return the next token's distribution, (vocabulary,)."""
        probs = self._base.copy()
        for length in range(1, len(context) + 1):
            if (prefix := context[:length]) not in self._counts:
                break
            if prefix not in self._arrays:
                seen = self._counts[prefix]
                self._arrays[prefix] = np.array([*seen]), np.array([*seen.values()])
            tokens, counts = self._arrays[prefix]
            probs *= DISCOUNT * len(tokens) / counts.sum()
            probs[tokens] += (counts - DISCOUNT) / counts.sum()
        return probs
