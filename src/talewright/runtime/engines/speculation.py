"""Prompt-lookup speculative decoding: guessing the next tokens from an earlier occurrence of the last few."""

from collections.abc import Sequence

import numpy as np

MAX_MATCH = 8
# llama.cpp multiplies quantised weights by four rows at once, and by any remaining rows one at a time.
ROWS_PER_TILE = 4


class PromptLookup:
    """Proposes draft tokens for one sequence."""

    def __init__(self) -> None:
        self._cursor = 0
        """Where the last sure match ended. Text is copied in order, so the next is likely soon after."""

    def propose(self, tokens: Sequence[int]) -> tuple[list[int], int]:
        """Return what followed the longest earlier occurrence of the tokens' end, and that match's length."""
        history = np.asarray(tokens)
        ends, length = np.arange(len(history) - 1), 0
        while length < MAX_MATCH:
            longer = ends[ends >= length]
            longer = longer[history[longer - length] == history[-1 - length]] if len(longer) else longer
            if not len(longer):
                break
            ends, length = longer, length + 1
        if not length:
            return [], 0
        end = int(next(iter(ends[ends >= self._cursor]), ends[0]))
        if length > 2:
            self._cursor = end
        return list(tokens[end + 1 :]), length


def draft_length(match: int) -> int:
    """Return how many draft tokens are worth verifying after a match of this many."""
    return 0 if not match else 3 if match < 3 else 7
