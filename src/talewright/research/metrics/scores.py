"""`Scores`, the result of scoring a job, and the bootstrap that gives each metric its 95% interval."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

RESAMPLES = 2_000

Ratio = tuple[float, float]
"""A numerator and a denominator. A metric is the sum of the former over the sum of the latter."""


@dataclass(frozen=True)
class Scores:
    examples: int
    metrics: Mapping[str, float]
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    left_out: int = 0
    """Examples that were not scored because the model was trained on them."""


class MatchCounts(NamedTuple):
    """One example's true positives, predictions and gold items."""

    document: str
    correct: int
    predicted: int = 1
    gold: int = 1


def sum_by_document(rows: Iterable[tuple[str, Hashable, Ratio]]) -> dict[str, list[Ratio]]:
    """Sum (metric, document, ratio) rows by metric and document, for `ratio_scores`."""
    totals: dict[str, dict[Hashable, Ratio]] = defaultdict(dict)
    for metric, document, (numerator, denominator) in rows:
        before = totals[metric].get(document, (0, 0))
        totals[metric][document] = before[0] + numerator, before[1] + denominator
    return {metric: list(documents.values()) for metric, documents in totals.items()}


def ratio_scores(examples: int, ratios: Mapping[str, Sequence[Ratio]], left_out: int = 0) -> Scores:
    """Score each metric from its ratios, one for each document. A zero denominator gives 0."""
    metrics, intervals = {}, {}
    for name, parts in ratios.items():
        denominator = sum(part[1] for part in parts)
        metrics[name] = sum(part[0] for part in parts) / denominator if denominator else 0.0
        if interval := ratio_interval(parts):
            intervals[name] = interval
    return Scores(examples, metrics, intervals, left_out)


def perplexity_scores(examples: int, ratios: Mapping[str, Sequence[Ratio]]) -> Scores:
    """Like `ratio_scores`, but exponentiated, from pairs of (-log p, tokens)."""
    means = ratio_scores(examples, ratios)
    return Scores(
        examples,
        {name: math.exp(value) for name, value in means.metrics.items()},
        {name: (math.exp(low), math.exp(high)) for name, (low, high) in means.intervals.items()},
    )


def f1_scores(examples: Sequence[MatchCounts]) -> Scores:
    """Return micro-averaged F1, precision and recall."""
    totals = _by_document(examples)
    return ratio_scores(
        len(examples),
        {
            "f1": [(2 * total.correct, total.predicted + total.gold) for total in totals],
            "precision": [(total.correct, total.predicted) for total in totals],
            "recall": [(total.correct, total.gold) for total in totals],
        },
    )


def accuracy_scores(examples: Sequence[MatchCounts]) -> Scores:
    totals = _by_document(examples)
    return ratio_scores(len(examples), {"accuracy": [(total.correct, total.gold) for total in totals]})


def _by_document(examples: Iterable[MatchCounts]) -> list[MatchCounts]:
    groups = defaultdict(list)
    for document, *counts in examples:
        groups[document].append(counts)
    return [MatchCounts(document, *map(sum, zip(*rows, strict=True))) for document, rows in groups.items()]


def ratio_interval(parts: Sequence[Ratio], seed: int = 0) -> tuple[float, float] | None:
    """Return the 95% interval of the pooled ratio, or None if there are fewer than two parts.

    Args:
        parts: A ratio for each independent unit. Examples from one document are not
            independent, so give one for each document.
    """
    import numpy as np

    if len(parts) < 2:
        return None
    table = np.array(parts, dtype=float)
    rng = np.random.default_rng(seed)
    sums = np.array([table[rng.integers(len(table), size=len(table))].sum(axis=0) for _ in range(RESAMPLES)])
    sums = sums[sums[:, 1] > 0]
    if not len(sums):
        return None
    low, high = np.percentile(sums[:, 0] / sums[:, 1], [2.5, 97.5])
    return float(low), float(high)


def spearman_interval(scores: Sequence[float], ratings: Sequence[float]) -> tuple[float, float] | None:
    """Return the 95% interval of their rank correlation, or None if there are too few to have one."""
    import numpy as np
    from scipy.stats import rankdata

    resamples = np.random.default_rng(0).integers(len(scores), size=(RESAMPLES, len(scores)))
    x, y = (rankdata(np.array(side)[resamples], axis=1) - (len(scores) + 1) / 2 for side in (scores, ratings))
    norms = np.sqrt((x**2).sum(1) * (y**2).sum(1))
    if not norms.any():
        return None
    low, high = np.percentile((x * y).sum(1)[norms > 0] / norms[norms > 0], [2.5, 97.5])
    return float(low), float(high)
