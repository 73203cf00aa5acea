"""Hit rate and NDCG, where one right item is ranked among wrong ones."""

import random
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from talewright.research.metrics.scores import Ratio

MAX_K = 15


def hit_and_ndcg(right: float, wrong: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return (2, CUTOFFS): hit@k and ndcg@k from k = 1. Ties count as if they were broken at random."""
    better, equal = int((wrong > right).sum()), int((wrong == right).sum())
    chances = np.zeros(MAX_K)
    chances[better : better + equal + 1] = 1 / (equal + 1)
    return np.cumsum([chances, chances / np.log2(np.arange(MAX_K) + 2)], axis=1)


# MERGED Shuffling, and how well an order was restored.


def seeded_permutation(parts: Sequence[str]) -> list[int]:
    """Return the true place of each part as shuffled. The text decides, so all methods meet the same."""
    return random.Random("\n".join(parts)).sample(range(len(parts)), len(parts))


def order_ratios(
    true_places: Sequence[Sequence[int]], ranks: Sequence[Sequence[float]]
) -> dict[str, list[Ratio]]:
    """Score each story, whose parts are sorted by rank, highest first. Equals stay as they were shuffled."""
    orders = [
        [place for _, place in sorted(zip(scores, places, strict=True), key=lambda pair: -pair[0])]
        for places, scores in zip(true_places, ranks, strict=True)
    ]
    return {
        "kendall_tau": [(_tau(order), 1) for order in orders],
        "accuracy": [(sum(map(int.__eq__, order, range(len(order)))), len(order)) for order in orders],
        "exact": [(order == sorted(order), 1) for order in orders],
    }


def _tau(order: Sequence[int]) -> float:
    signs = [1 if before < after else -1 for before, after in combinations(order, 2)]
    return sum(signs) / len(signs)
