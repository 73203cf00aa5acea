"""How likely a language model finds a text after another."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from talewright.runtime.engines.base import common_prefix_length
from talewright.runtime.progress import progress

MAX_TOKENS = 1024
"""The most tokens that are read together. A context loses its start to fit, and a text its end."""
MAX_BRANCHES = 64
"""The most different texts that are read together."""

_SOFT_MAX_TOKENS = 256


class TextNLL(NamedTuple):
    nats: float
    """-log p of the whole text."""
    tokens: int

    @property
    def mean(self) -> float:
        return self.nats / max(self.tokens, 1)


class PrefixTree:
    """Rows of tokens with their common beginnings merged, so that each is read once. Parents come first."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.branches: list[list[int]] = []
        """The nodes from the root to each leaf."""
        self._children: dict[tuple[int, int], int] = {}

    def add(self, row: Sequence[int]) -> list[int]:
        """Return the node of each token. Rows must come in sorted order."""
        path: list[int] = []
        for token in row:
            parent = path[-1] if path else -1
            path.append(self._children.setdefault((parent, token), len(self.tokens)))
            if path[-1] == len(self.tokens):
                self.tokens.append(token)
        if self.branches and self.branches[-1][-1] in path:
            self.branches.pop()
        self.branches.append(path)
        return path


class Scorer(ABC):
    """Use it in a `with` block, which frees its memory."""

    max_length = MAX_TOKENS

    @abstractmethod
    def encode(self, text: str) -> list[int]:
        """Return the tokens of a user's text, in which a token's own spelling is only text."""

    @property
    @abstractmethod
    def start(self) -> int | None:
        """The token that the model's tokeniser puts before every document, if it puts one."""

    @abstractmethod
    def logits(self, tree: PrefixTree, nodes: Sequence[int]) -> Iterator[NDArray[np.float32]]:
        """Yield the scores of the token after each of the nodes, which are in rising order."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def nll(self, questions: Sequence[tuple[str | Sequence[str], str]]) -> list[TextNLL]:
        """Score the text of each (context, text), as plain prose with no chat template.

        A context may be in parts, which are encoded one by one. Each part and text must bring its own
        leading space or line break.
        """
        encode = cache(self.encode)
        start = encode("\n")[-1] if self.start is None else self.start
        rows, lengths = [], []
        for context, text in questions:
            before = [
                token
                for part in ([context] if isinstance(context, str) else context)
                for token in encode(part)
            ]
            wanted = encode(text)[: self.max_length // 2]
            rows.append([start, *(before + wanted)[1 - self.max_length :]])
            lengths.append(len(wanted))
        nats = [0.0] * len(rows)
        asked = sorted(
            (index for index in range(len(rows)) if lengths[index]), key=lambda index: rows[index][:-1]
        )
        with progress("Reading", len(asked)) as advance:
            for group in _group_rows(asked, rows, self.max_length):
                tree, answers = PrefixTree(), dict[int, list[tuple[int, int]]]()
                for index in group:
                    # The last token scores nothing, so it is not read.
                    path, count = tree.add(rows[index][:-1]), lengths[index]
                    for node, token in zip(path[-count:], rows[index][-count:], strict=True):
                        answers.setdefault(node, []).append((index, token))
                nodes = sorted(answers)
                for node, scores in zip(nodes, self.logits(tree, nodes), strict=True):
                    top = scores.max()
                    total = top + np.log(np.exp(scores - top).sum())
                    for index, token in answers[node]:
                        nats[index] += float(total - scores[token])
                advance(len(group))
        return [TextNLL(*each) for each in zip(nats, lengths, strict=True)]


def _group_rows(order: list[int], rows: list[list[int]], room: int) -> Iterator[list[int]]:
    """Attention costs the square of a tree's size, so a tree ends early where the next row shares little."""
    group: list[int] = []
    size = 0
    for before, index in pairwise([-1, *order]):
        length = len(rows[index]) - 1
        shared = common_prefix_length(rows[before][:-1], rows[index][:-1]) if group else 0
        limit = room if 2 * shared > length else _SOFT_MAX_TOKENS
        if group and (size + length - shared > min(limit, room) or len(group) == MAX_BRANCHES):
            yield group
            group, size, shared = [], 0, 0
        group.append(index)
        size += length - shared
    if group:
        yield group


# MERGED A language model as a reader: one interface over llama.cpp and transformers.
