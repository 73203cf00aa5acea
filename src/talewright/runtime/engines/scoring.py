"""The `Scorer` interface: the negative log-likelihood of a text, given a context."""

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
"""The most tokens in one prefix tree. To fit, a context is truncated on the left, and a text on the right."""
MAX_BRANCHES = 64
_SOFT_MAX_TOKENS = 256


class TextNLL(NamedTuple):
    nats: float
    """-log p of the whole text."""
    tokens: int

    @property
    def mean(self) -> float:
        return self.nats / max(self.tokens, 1)


class PrefixTree:
    """A trie of token sequences, so that a shared prefix is evaluated once. Parents precede children."""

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
    """A causal language model that scores text. Use it in a `with` block, which frees its memory."""

    max_length = MAX_TOKENS

    @abstractmethod
    def encode(self, text: str) -> list[int]:
        """Tokenise a user's text. Special tokens in it are treated as plain text."""

    @property
    @abstractmethod
    def bos_token(self) -> int | None:
        """The token that the tokeniser puts before every document, if any."""

    @abstractmethod
    def logits(self, tree: PrefixTree, nodes: Sequence[int]) -> Iterator[NDArray[np.float32]]:
        """Yield the next-token logits at each of the nodes, which are in ascending order."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def nll(self, pairs: Sequence[tuple[str | Sequence[str], str]]) -> list[TextNLL]:
        """Score the text of each (context, text), as plain prose with no chat template.

        A context may be in parts, which are encoded one by one. Each part and text must bring its own
        leading space or line break.
        """
        encode = cache(self.encode)
        bos = encode("\n")[-1] if self.bos_token is None else self.bos_token
        rows, lengths = [], []
        for context, text in pairs:
            parts = [context] if isinstance(context, str) else context
            targets = encode(text)[: self.max_length // 2]
            tokens = [token for part in parts for token in encode(part)] + targets
            rows.append([bos, *tokens[1 - self.max_length :]])
            lengths.append(len(targets))
        nats = [0.0] * len(rows)
        order = sorted((index for index, length in enumerate(lengths) if length), key=lambda i: rows[i][:-1])
        with progress("Reading", len(order)) as advance:
            for group in _group_rows(order, rows, self.max_length):
                tree, targets_at = PrefixTree(), dict[int, list[tuple[int, int]]]()
                for index in group:
                    # A row's last token predicts nothing, so it stays out of the tree.
                    path, count = tree.add(rows[index][:-1]), lengths[index]
                    for node, token in zip(path[-count:], rows[index][-count:], strict=True):
                        targets_at.setdefault(node, []).append((index, token))
                nodes = sorted(targets_at)
                for node, logits in zip(nodes, self.logits(tree, nodes), strict=True):
                    top = logits.max()
                    log_sum_exp = top + np.log(np.exp(logits - top).sum())
                    for index, token in targets_at[node]:
                        nats[index] += float(log_sum_exp - logits[token])
                advance(len(group))
        return [TextNLL(*each) for each in zip(nats, lengths, strict=True)]


def _group_rows(order: list[int], rows: list[list[int]], max_length: int) -> Iterator[list[int]]:
    """Group sorted rows into trees. Attention is quadratic, so a tree ends early if a row shares little."""
    group: list[int] = []
    size = 0
    for previous, index in pairwise([-1, *order]):
        length = len(rows[index]) - 1
        shared = common_prefix_length(rows[previous][:-1], rows[index][:-1]) if group else 0
        limit = max_length if 2 * shared > length else _SOFT_MAX_TOKENS
        if group and (size + length - shared > min(limit, max_length) or len(group) == MAX_BRANCHES):
            yield group
            group, size, shared = [], 0, 0
        group.append(index)
        size += length - shared
    if group:
        yield group
