"""Ranking metrics: hit rate and NDCG for recommendation, and Kendall's tau for sentence ordering."""

import random
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from talewright.research.metrics.scores import Ratio

MAX_K = 15


def hit_and_ndcg(positive: float, negatives: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return (2, MAX_K): hit@k and ndcg@k of one positive's score. Ties count as if broken at random."""
    better, equal = int((negatives > positive).sum()), int((negatives == positive).sum())
    rank_probs = np.zeros(MAX_K)
    rank_probs[better : better + equal + 1] = 1 / (equal + 1)
    return np.cumsum([rank_probs, rank_probs / np.log2(np.arange(MAX_K) + 2)], axis=1)


def seeded_permutation(parts: Sequence[str]) -> list[int]:
    """Return a shuffle of the indices, seeded by the text so that every method gets the same one."""
    return random.Random("\n".join(parts)).sample(range(len(parts)), len(parts))


def order_ratios(
    true_positions: Sequence[Sequence[int]], ranks: Sequence[Sequence[float]]
) -> dict[str, list[Ratio]]:
    """Sort each story's sentences by score, highest first and stably, and score the resulting order."""
    orders = [
        [position for _, position in sorted(zip(scores, positions, strict=True), key=lambda pair: -pair[0])]
        for positions, scores in zip(true_positions, ranks, strict=True)
    ]
    return {
        "kendall_tau": [(_kendall_tau(order), 1) for order in orders],
        "accuracy": [(sum(map(int.__eq__, order, range(len(order)))), len(order)) for order in orders],
        "exact": [(order == sorted(order), 1) for order in orders],
    }


def _kendall_tau(order: Sequence[int]) -> float:
    signs = [1 if before < after else -1 for before, after in combinations(order, 2)]
    return sum(signs) / len(signs)
