"""Why a detector fails, after Hoiem et al. 2012: kinds of false positive, and AP by kind of thing."""

from bisect import bisect
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from talewright.research.metrics.detections import WRONG, Ranking
from talewright.vision.boxes import Annotation, box_iou, stack_boxes

KINDS = ("localisation", "similar class", "other class", "background")
SIZES = ("smallest", "small", "medium", "large", "largest")
ASPECTS = ("tallest", "tall", "medium", "wide", "widest")

Place = tuple[int, int]
"""The number of a picture, and that of one of its things."""

_TOUCHING = 0.1
_BINS = (0.1, 0.3, 0.7, 0.9)


def fault_kinds(
    label: str,
    ranking: Ranking,
    marked: Sequence[Sequence[Annotation]],
    are_similar: Callable[[str, str], bool],
) -> list[str]:
    """Return the kind of each false positive, the best-scored first. A duplicate is one of localisation."""
    kinds = []
    for at in np.flatnonzero(ranking.hits == WRONG):
        things = marked[ranking.pictures[at]]
        near = box_iou(ranking.boxes[at, None], stack_boxes(things))[0] >= _TOUCHING
        touched = {thing.label for thing, is_near in zip(things, near, strict=True) if is_near}
        fits = (label in touched, any(are_similar(label, each) for each in touched), bool(touched), True)
        kinds.append(KINDS[fits.index(True)])
    return kinds


def normalised_precisions(ranking: Ranking, count: float) -> dict[Place, float]:
    """Return the precision at which each thing was found, as if its class had `count` things.

    The mean over any set of things, with 0 for those that were missed, is their normalised AP.
    """
    are_right = ranking.hits != WRONG
    found = ranking.curve()[0] * count
    precision = found / (found + np.cumsum(~are_right))
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    places = zip(ranking.pictures[are_right].tolist(), ranking.hits[are_right].tolist(), strict=True)
    return dict(zip(places, envelope[are_right].tolist(), strict=True))


def binned(values: Mapping[Place, float], names: Sequence[str]) -> dict[Place, str]:
    """Name the lowest tenth, the next fifth, the middle two fifths, and so on."""
    order = sorted(values, key=values.__getitem__)
    return {place: names[bisect(_BINS, (at + 0.5) / len(order))] for at, place in enumerate(order)}
