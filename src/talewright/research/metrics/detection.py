"""Average precision at an overlap of 0.5, by the rules of PASCAL VOC and by those of COCO."""

from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from talewright.research.metrics.scores import RESAMPLES, Scores
from talewright.vision.boxes import (
    Annotation,
    Detection,
    Floats,
    Indices,
    box_areas,
    box_iou,
    intersection_areas,
    stack_boxes,
)

Rules = Literal["voc", "coco"]

IOU_THRESHOLD = 0.5
FALSE_POSITIVE = -1

_COCO_RECALLS = np.linspace(0, 1, 101)
_COCO_MOST = 100


class ClassMatches(NamedTuple):
    """The detections of one class that count, best first."""

    scores: Floats
    pictures: Indices
    boxes: Floats
    hits: Indices
    """Which of its picture's things each one found, or WRONG."""
    num_gt: Indices
    """How many things there are to find in each picture."""

    def pr_curve(self, weights: Indices | None = None) -> tuple[Floats, Floats]:
        """Return recall and precision after each detection. `weights` is how often each picture counts."""
        weights = np.ones_like(self.num_gt) if weights is None else weights
        counts = weights[self.pictures]
        right = np.cumsum(counts * (self.hits != FALSE_POSITIVE))
        return right / (weights @ self.num_gt), right / np.maximum(np.cumsum(counts), 1)


def match_detections(
    found: Sequence[Sequence[Detection]], marked: Sequence[Sequence[Annotation]], rules: Rules = "voc"
) -> dict[str, ClassMatches]:
    """Judge each picture's detections. A class that has nothing to find is left out."""
    labels = sorted({thing.label for things in marked for thing in things if not thing.is_difficult})
    return {label: _ranking(label, found, marked, rules) for label in labels}


def _ranking(
    label: str, found: Sequence[Sequence[Detection]], marked: Sequence[Sequence[Annotation]], rules: Rules
) -> ClassMatches:
    rows = []
    for picture, (detections, things) in enumerate(zip(found, marked, strict=True)):
        own = sorted((each for each in detections if each.label == label), key=lambda each: -each.score)
        own = own[:_COCO_MOST] if rules == "coco" else own
        hits = zip(own, _hits(own, things, rules), strict=True)
        rows += [(each.score, picture, hit, *each.box) for each, hit in hits if hit is not None]
    table = np.array(sorted(rows, key=lambda row: -row[0])).reshape(-1, 7)
    wanted = [sum(each.label == label and not each.is_difficult for each in things) for things in marked]
    pictures, hit_things = table[:, 1:3].astype(np.intp).T
    return ClassMatches(table[:, 0], pictures, table[:, 3:], hit_things, np.array(wanted))


def _hits(detections: Sequence[Detection], things: Sequence[Annotation], rules: Rules) -> list[int | None]:
    """Return the thing that each found, or WRONG, or None for a hard one. They are of one class."""
    if not detections:
        return []
    boxes, truths = stack_boxes(detections), stack_boxes(things)
    inside = intersection_areas(boxes, truths) / np.maximum(box_areas(boxes), 1e-12)[:, None]
    table = np.where([each.is_crowd for each in things], inside, box_iou(boxes, truths))
    taken, hits = set[int](), list[int | None]()
    for row in table:
        near = [int(at) for at in np.flatnonzero(row >= IOU_THRESHOLD)]
        near = [at for at in near if things[at].label == detections[0].label]
        if rules == "coco":
            # COCO looks on for a thing that is still free, where VOC calls the detection a duplicate.
            free = [at for at in reversed(near) if at not in taken or things[at].is_crowd]
            best = max(free, key=lambda at: (not things[at].is_difficult, row[at]), default=FALSE_POSITIVE)
        else:
            best = max(near, key=lambda at: (not things[at].is_crowd, row[at]), default=FALSE_POSITIVE)
        hits.append(
            None
            if best != FALSE_POSITIVE and things[best].is_difficult
            else FALSE_POSITIVE
            if best in taken
            else best
        )
        taken.add(best)
    return hits


def average_precision(recall: Floats, precision: Floats, rules: Rules = "voc") -> float:
    """VOC, since 2010, takes the whole area under the curve's upper envelope; COCO samples it 101 times."""
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    if rules == "coco":
        return float(np.append(envelope, 0)[np.searchsorted(recall, _COCO_RECALLS)].mean())
    return float(np.diff(recall, prepend=0) @ envelope)


def detection_scores(found: Sequence[Sequence[Detection]], marked: Sequence[Sequence[Annotation]]) -> Scores:
    """Return the mean and each class's AP. The intervals are by drawing the pictures again."""
    voc, coco = match_detections(found, marked), match_detections(found, marked, "coco")
    if not voc:
        return Scores(0, {})

    def measured(weights: Indices) -> list[float]:
        by_voc, by_coco = (
            [
                average_precision(*each.pr_curve(weights), rules) if weights @ each.num_gt else np.nan
                for each in judged.values()
            ]
            for judged, rules in by_rules
        )
        return [float(np.nanmean(by_voc)), float(np.nanmean(by_coco)), *by_voc]

    by_rules: list[tuple[dict[str, ClassMatches], Rules]] = [(voc, "voc"), (coco, "coco")]
    names, count = ["map50", "map50_coco", *(f"ap50_{label.lower()}" for label in voc)], len(marked)
    metrics = dict(zip(names, measured(np.ones(count, np.intp)), strict=True))
    if count < 2:
        return Scores(count, metrics)
    random, wanted = np.random.default_rng(0), sum(each.num_gt for each in voc.values())
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    ends = np.nanpercentile([measured(each) for each in draws if each @ wanted], [2.5, 97.5], axis=0)
    return Scores(count, metrics, dict(zip(names, map(tuple, ends.T.tolist()), strict=True)))


# MERGED Why a detector fails, after Hoiem et al. 2012: kinds of false positive, and AP by kind of thing.

FALSE_POSITIVE_TYPES = ("localisation", "similar class", "other class", "background")
SIZE_BINS = ("smallest", "small", "medium", "large", "largest")
ASPECT_BINS = ("tallest", "tall", "medium", "wide", "widest")

ObjectId = tuple[int, int]
"""The number of a picture, and that of one of its things."""

_TOUCHING = 0.1
_BINS = (0.1, 0.3, 0.7, 0.9)


def false_positive_types(
    label: str,
    ranking: ClassMatches,
    marked: Sequence[Sequence[Annotation]],
    are_similar: Callable[[str, str], bool],
) -> list[str]:
    """Return the kind of each false positive, the best-scored first. A duplicate is one of localisation."""
    kinds = []
    for at in np.flatnonzero(ranking.hits == FALSE_POSITIVE):
        things = marked[ranking.pictures[at]]
        near = box_iou(ranking.boxes[at, None], stack_boxes(things))[0] >= _TOUCHING
        touched = {thing.label for thing, is_near in zip(things, near, strict=True) if is_near}
        fits = (label in touched, any(are_similar(label, each) for each in touched), bool(touched), True)
        kinds.append(FALSE_POSITIVE_TYPES[fits.index(True)])
    return kinds


def normalised_precisions(ranking: ClassMatches, count: float) -> dict[ObjectId, float]:
    """Return the precision at which each thing was found, as if its class had `count` things.

    The mean over any set of things, with 0 for those that were missed, is their normalised AP.
    """
    are_right = ranking.hits != FALSE_POSITIVE
    found = ranking.pr_curve()[0] * count
    precision = found / (found + np.cumsum(~are_right))
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    places = zip(ranking.pictures[are_right].tolist(), ranking.hits[are_right].tolist(), strict=True)
    return dict(zip(places, envelope[are_right].tolist(), strict=True))


def percentile_bins(values: Mapping[ObjectId, float], names: Sequence[str]) -> dict[ObjectId, str]:
    """Name the lowest tenth, the next fifth, the middle two fifths, and so on."""
    order = sorted(values, key=values.__getitem__)
    return {place: names[bisect(_BINS, (at + 0.5) / len(order))] for at, place in enumerate(order)}
