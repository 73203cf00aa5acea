"""Prompt-lookup speculative decoding: guessing a reply's next tokens from the prompt that it copies."""

import re
from collections.abc import Callable, Sequence

import numpy as np

# llama.cpp multiplies quantised weights by tiles of four rows, and by any remaining rows one at a time.
ROWS_PER_TILE = 4
# How many tokens to draft after a match of at least so many. With the sampled token, each fills whole tiles.
# On a CPU a tile costs nearly two single tokens, so a draft pays only if it is likely to be right.
DRAFT_LENGTHS = {8: 15, 2: 3}

_MAX_MATCH = max(DRAFT_LENGTHS)
_SURE_MATCH = 3
_BLANK = re.compile(r" ?\[[^][\n]*\]")
_BREAK = -1


class PromptLookup:
    """Proposes draft tokens for one reply. A draft ends at a [blank], which is filled and not copied."""

    def __init__(self, prompt: str, tokenize: Callable[[str], list[int]]) -> None:
        def source(text: str) -> list[int]:
            return [token for part in _BLANK.split(text) for token in (*tokenize(part), _BREAK)]

        self._sources = source(prompt), source(re.sub(r"\n+", "\n\n", prompt))
        self._cursor = 0
        """Where in the prompt the last long match ended. It is copied in order, so the next is soon after."""

    def propose(self, reply: Sequence[int], *, double_spaced: bool) -> list[int]:
        """Return what followed the best earlier occurrence of the reply's last tokens.

        A model that has put a blank line between two of the prompt's lines will do so for the rest.
        """
        source = self._sources[double_spaced]
        history = np.array([*source, *reply, _BREAK])
        # For each position, how many of the reply's last tokens end there.
        matches, is_matching = np.zeros(len(history) - 2, int), np.ones(len(history) - 2, bool)
        for back, token in enumerate(reversed(reply[-_MAX_MATCH:])):
            is_matching &= np.roll(history, back)[:-2] == token
            matches += is_matching
        # Of equal matches, the first from the cursor on.
        end = (int(np.roll(matches, -self._cursor).argmax()) + self._cursor) % len(matches)
        if matches[end] >= _SURE_MATCH and end < len(source):
            self._cursor = end
        following = history[end + 1 :].tolist()
        length = next((count for match, count in DRAFT_LENGTHS.items() if matches[end] >= match), 0)
        draft: list[int] = following[: min(length, following.index(_BREAK))]
        # One or two rows beyond whole tiles cost more than they can save. Three are padded to a tile.
        spare = (1 + len(draft)) % ROWS_PER_TILE
        return draft if spare == ROWS_PER_TILE - 1 else draft[: max(len(draft) - spare, 0)]
