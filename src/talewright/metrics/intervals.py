"""Confidence intervals by the bootstrap."""

from collections.abc import Sequence

RESAMPLES = 2_000


def ratio_interval(parts: Sequence[tuple[float, float]], seed: int = 0) -> tuple[float, float] | None:
    """Return the 95% interval of sum(tops) / sum(bottoms), or None if there are under two parts.

    Args:
        parts: A (top, bottom) pair for each independent unit. Examples from one document are not
            independent, so give a pair for each document.
    """
    import numpy as np

    if len(parts) < 2:
        return None
    table = np.array(parts, dtype=float)
    random = np.random.default_rng(seed)
    sums = np.array(
        [table[random.integers(len(table), size=len(table))].sum(axis=0) for _ in range(RESAMPLES)]
    )
    sums = sums[sums[:, 1] > 0]
    if not len(sums):
        return None
    low, high = np.percentile(sums[:, 0] / sums[:, 1], [2.5, 97.5])
    return float(low), float(high)
