"""Counts of right and wrong answers, turned into rates with intervals."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from talewright.research.metrics.intervals import ratio_interval

Share = tuple[float, float]
"""A sum, and how many it is over."""


@dataclass(frozen=True)
class Scores:
    examples: int
    metrics: Mapping[str, float]
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    left_out: int = 0
    """Examples that were not scored because the model was trained on them."""


class Tally(NamedTuple):
    """How one example came out."""

    document: str
    right: int
    found: int = 1
    wanted: int = 1


def totalled(marks: Iterable[tuple[str, Hashable, Share]]) -> dict[str, list[Share]]:
    """Add up each metric's shares by document, for `rates`. A mark names the metric and the document."""
    totals: dict[str, dict[Hashable, Share]] = defaultdict(dict)
    for metric, document, (top, bottom) in marks:
        before = totals[metric].get(document, (0, 0))
        totals[metric][document] = before[0] + top, before[1] + bottom
    return {metric: list(documents.values()) for metric, documents in totals.items()}


def rates(examples: int, ratios: Mapping[str, Sequence[Share]], left_out: int = 0) -> Scores:
    """Score each metric from its (top, bottom) pairs, one for each document. A rate of nothing is 0."""
    metrics, intervals = {}, {}
    for name, parts in ratios.items():
        bottom = sum(part[1] for part in parts)
        metrics[name] = sum(part[0] for part in parts) / bottom if bottom else 0.0
        if interval := ratio_interval(parts):
            intervals[name] = interval
    return Scores(examples, metrics, intervals, left_out)


def perplexities(examples: int, ratios: Mapping[str, Sequence[Share]]) -> Scores:
    """As `rates`, from pairs of (-log p, tokens)."""
    means = rates(examples, ratios)
    return Scores(
        examples,
        {name: math.exp(value) for name, value in means.metrics.items()},
        {name: (math.exp(low), math.exp(high)) for name, (low, high) in means.intervals.items()},
    )


def f1_scores(tallies: Sequence[Tally]) -> Scores:
    """Return F1, precision and recall over all the examples together."""
    totals = _by_document(tallies)
    return rates(
        len(tallies),
        {
            "f1": [(2 * total.right, total.found + total.wanted) for total in totals],
            "precision": [(total.right, total.found) for total in totals],
            "recall": [(total.right, total.wanted) for total in totals],
        },
    )


def accuracy_scores(tallies: Sequence[Tally]) -> Scores:
    return rates(len(tallies), {"accuracy": [(total.right, total.wanted) for total in _by_document(tallies)]})


def _by_document(tallies: Iterable[Tally]) -> list[Tally]:
    groups = defaultdict(list)
    for document, *counts in tallies:
        groups[document].append(counts)
    return [Tally(document, *map(sum, zip(*rows, strict=True))) for document, rows in groups.items()]
