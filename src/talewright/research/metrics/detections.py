"""Average precision at an overlap of 0.5, by the rules of PASCAL VOC and by those of COCO."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from talewright.research.metrics.intervals import RESAMPLES
from talewright.research.metrics.scores import Scores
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

ENOUGH_OVERLAP = 0.5
WRONG = -1

_COCO_RECALLS = np.linspace(0, 1, 101)
_COCO_MOST = 100


class Ranking(NamedTuple):
    """The detections of one class that count, best first."""

    scores: Floats
    pictures: Indices
    boxes: Floats
    hits: Indices
    """Which of its picture's things each one found, or WRONG."""
    wanted: Indices
    """How many things there are to find in each picture."""

    def curve(self, weights: Indices | None = None) -> tuple[Floats, Floats]:
        """Return recall and precision after each detection. `weights` is how often each picture counts."""
        weights = np.ones_like(self.wanted) if weights is None else weights
        counts = weights[self.pictures]
        right = np.cumsum(counts * (self.hits != WRONG))
        return right / (weights @ self.wanted), right / np.maximum(np.cumsum(counts), 1)


def rankings(
    found: Sequence[Sequence[Detection]], marked: Sequence[Sequence[Annotation]], rules: Rules = "voc"
) -> dict[str, Ranking]:
    """Judge each picture's detections. A class that has nothing to find is left out."""
    labels = sorted({thing.label for things in marked for thing in things if not thing.is_difficult})
    return {label: _ranking(label, found, marked, rules) for label in labels}


def _ranking(
    label: str, found: Sequence[Sequence[Detection]], marked: Sequence[Sequence[Annotation]], rules: Rules
) -> Ranking:
    rows = []
    for picture, (detections, things) in enumerate(zip(found, marked, strict=True)):
        own = sorted((each for each in detections if each.label == label), key=lambda each: -each.score)
        own = own[:_COCO_MOST] if rules == "coco" else own
        hits = zip(own, _hits(own, things, rules), strict=True)
        rows += [(each.score, picture, hit, *each.box) for each, hit in hits if hit is not None]
    table = np.array(sorted(rows, key=lambda row: -row[0])).reshape(-1, 7)
    wanted = [sum(each.label == label and not each.is_difficult for each in things) for things in marked]
    pictures, hit_things = table[:, 1:3].astype(np.intp).T
    return Ranking(table[:, 0], pictures, table[:, 3:], hit_things, np.array(wanted))


def _hits(detections: Sequence[Detection], things: Sequence[Annotation], rules: Rules) -> list[int | None]:
    """Return the thing that each found, or WRONG, or None for a hard one. They are of one class."""
    if not detections:
        return []
    boxes, truths = stack_boxes(detections), stack_boxes(things)
    inside = intersection_areas(boxes, truths) / np.maximum(box_areas(boxes), 1e-12)[:, None]
    table = np.where([each.is_crowd for each in things], inside, box_iou(boxes, truths))
    taken, hits = set[int](), list[int | None]()
    for row in table:
        near = [int(at) for at in np.flatnonzero(row >= ENOUGH_OVERLAP)]
        near = [at for at in near if things[at].label == detections[0].label]
        if rules == "coco":
            # COCO looks on for a thing that is still free, where VOC calls the detection a duplicate.
            free = [at for at in reversed(near) if at not in taken or things[at].is_crowd]
            best = max(free, key=lambda at: (not things[at].is_difficult, row[at]), default=WRONG)
        else:
            best = max(near, key=lambda at: (not things[at].is_crowd, row[at]), default=WRONG)
        hits.append(None if best != WRONG and things[best].is_difficult else WRONG if best in taken else best)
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
    voc, coco = rankings(found, marked), rankings(found, marked, "coco")
    if not voc:
        return Scores(0, {})

    def measured(weights: Indices) -> list[float]:
        by_voc, by_coco = (
            [
                average_precision(*each.curve(weights), rules) if weights @ each.wanted else np.nan
                for each in judged.values()
            ]
            for judged, rules in by_rules
        )
        return [float(np.nanmean(by_voc)), float(np.nanmean(by_coco)), *by_voc]

    by_rules: list[tuple[dict[str, Ranking], Rules]] = [(voc, "voc"), (coco, "coco")]
    names, count = ["map50", "map50_coco", *(f"ap50_{label.lower()}" for label in voc)], len(marked)
    metrics = dict(zip(names, measured(np.ones(count, np.intp)), strict=True))
    if count < 2:
        return Scores(count, metrics)
    random, wanted = np.random.default_rng(0), sum(each.wanted for each in voc.values())
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    ends = np.nanpercentile([measured(each) for each in draws if each @ wanted], [2.5, 97.5], axis=0)
    return Scores(count, metrics, dict(zip(names, map(tuple, ends.T.tolist()), strict=True)))
