"""Counts of right and wrong answers, turned into rates with intervals."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

Ratio = tuple[float, float]
"""A sum, and how many it is over."""


@dataclass(frozen=True)
class Scores:
    examples: int
    metrics: Mapping[str, float]
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    left_out: int = 0
    """Examples that were not scored because the model was trained on them."""


class MatchCounts(NamedTuple):
    """How one example came out."""

    document: str
    right: int
    found: int = 1
    wanted: int = 1


def sum_by_document(marks: Iterable[tuple[str, Hashable, Ratio]]) -> dict[str, list[Ratio]]:
    """Add up each metric's shares by document, for `ratio_scores`. A mark names the metric and the document."""
    totals: dict[str, dict[Hashable, Ratio]] = defaultdict(dict)
    for metric, document, (top, bottom) in marks:
        before = totals[metric].get(document, (0, 0))
        totals[metric][document] = before[0] + top, before[1] + bottom
    return {metric: list(documents.values()) for metric, documents in totals.items()}


def ratio_scores(examples: int, ratios: Mapping[str, Sequence[Ratio]], left_out: int = 0) -> Scores:
    """Score each metric from its (top, bottom) pairs, one for each document. A rate of nothing is 0."""
    metrics, intervals = {}, {}
    for name, parts in ratios.items():
        bottom = sum(part[1] for part in parts)
        metrics[name] = sum(part[0] for part in parts) / bottom if bottom else 0.0
        if interval := ratio_interval(parts):
            intervals[name] = interval
    return Scores(examples, metrics, intervals, left_out)


def perplexity_scores(examples: int, ratios: Mapping[str, Sequence[Ratio]]) -> Scores:
    """As `ratio_scores`, from pairs of (-log p, tokens)."""
    means = ratio_scores(examples, ratios)
    return Scores(
        examples,
        {name: math.exp(value) for name, value in means.metrics.items()},
        {name: (math.exp(low), math.exp(high)) for name, (low, high) in means.intervals.items()},
    )


def f1_scores(tallies: Sequence[MatchCounts]) -> Scores:
    """Return F1, precision and recall over all the examples together."""
    totals = _by_document(tallies)
    return ratio_scores(
        len(tallies),
        {
            "f1": [(2 * total.right, total.found + total.wanted) for total in totals],
            "precision": [(total.right, total.found) for total in totals],
            "recall": [(total.right, total.wanted) for total in totals],
        },
    )


def accuracy_scores(tallies: Sequence[MatchCounts]) -> Scores:
    return ratio_scores(
        len(tallies), {"accuracy": [(total.right, total.wanted) for total in _by_document(tallies)]}
    )


def _by_document(tallies: Iterable[MatchCounts]) -> list[MatchCounts]:
    groups = defaultdict(list)
    for document, *counts in tallies:
        groups[document].append(counts)
    return [MatchCounts(document, *map(sum, zip(*rows, strict=True))) for document, rows in groups.items()]


# MERGED Confidence intervals by the bootstrap.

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
