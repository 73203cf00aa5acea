"""Greedy merging: where other detectors suppress, OverFeat lets boxes that agree add up."""

import numpy as np

from talewright.vision.boxes import Boxes, Floats, box_areas, box_centres, intersection_areas


def mismatches(these: Boxes, those: Boxes) -> Floats:
    """Return (these, those): the distance between centres in box sides, plus the share that is not shared."""
    mean_areas = np.maximum(box_areas(these)[:, None] + box_areas(those), 1e-12) / 2
    apart = box_centres(these)[:, None] - box_centres(those)
    distances = np.sqrt((apart[..., 0] ** 2 + apart[..., 1] ** 2) / mean_areas)
    return np.asarray(distances + 1 - intersection_areas(these, those) / mean_areas)


def merged(boxes: Boxes, confidences: Floats, limit: float) -> tuple[Boxes, Floats]:
    """Join the best-matched pair again and again: their mean by confidence, with the sum of both."""
    boxes, confidences = boxes.copy(), confidences.copy()
    table, gone = mismatches(boxes, boxes), np.zeros(len(boxes), bool)
    np.fill_diagonal(table, np.inf)
    # Each row's least is kept, so that a join does not search the whole table.
    least = table.min(1, initial=np.inf)
    while least.min(initial=np.inf) <= limit:
        one = least.argmin()
        other = table[one].argmin()
        stale = (np.minimum(table[one], table[other]) == least) & ~gone
        total = confidences[one] + confidences[other]
        boxes[one] += (boxes[other] - boxes[one]) * confidences[other] / total
        confidences[one], gone[other] = total, True
        row = np.where(gone, np.inf, mismatches(boxes[one, None], boxes)[0])
        row[one] = np.inf
        table[one] = table[:, one] = row
        table[other] = table[:, other] = np.inf
        least = np.minimum(least, row)
        least[stale] = table[stale].min(1)
    return boxes[~gone], confidences[~gone]
