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


def spearman_interval(marks: Sequence[float], ratings: Sequence[float]) -> tuple[float, float] | None:
    """Return the 95% interval of their rank correlation, or None if there are too few to have one."""
    import numpy as np
    from scipy.stats import rankdata

    picks = np.random.default_rng(0).integers(len(marks), size=(RESAMPLES, len(marks)))
    ours, theirs = (
        rankdata(np.array(side)[picks], axis=1) - (len(marks) + 1) / 2 for side in (marks, ratings)
    )
    lengths = np.sqrt((ours**2).sum(1) * (theirs**2).sum(1))
    if not lengths.any():
        return None
    low, high = np.percentile((ours * theirs).sum(1)[lengths > 0] / lengths[lengths > 0], [2.5, 97.5])
    return float(low), float(high)
