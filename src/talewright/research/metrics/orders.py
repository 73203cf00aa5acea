"""Shuffling, and how well an order was restored."""

import random
from collections.abc import Sequence
from itertools import combinations

from talewright.research.metrics.scores import Share


def shuffle_of(parts: Sequence[str]) -> list[int]:
    """Return the true place of each part as shuffled. The text decides, so all methods meet the same."""
    return random.Random("\n".join(parts)).sample(range(len(parts)), len(parts))


def order_ratios(
    true_places: Sequence[Sequence[int]], ranks: Sequence[Sequence[float]]
) -> dict[str, list[Share]]:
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
