"""The stages that learn from cached features: an SVM and a box regressor for each class.

Features are read a picture at a time, and no table of them grows past a fixed size.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from talewright.papers.rcnn.shifts import shifts
from talewright.research.datasets.boxes import AnnotatedImage
from talewright.vision.boxes import Boxes, Floats, best_iou, stack_boxes

Rows = NDArray[np.float32]

NEAR_ENOUGH_TO_SHIFT = 0.6

_MEAN_LENGTH = 20
_NEGATIVE = 0.3
_HARD, _EASY = -1.0001, -1.2
_NEW_BEFORE_RETRAINING = 2000
_POSITIVE_WEIGHT, _BIAS_SCALE = 2, 10
_MOST_VALUES = 24_000_000
_PICTURES_FOR_LENGTH = 50


class Pool(NamedTuple):
    """A picture's regions to learn from. Its things come first, in their order."""

    boxed: AnnotatedImage
    regions: Boxes

    def positives(self, label: str) -> list[int]:
        return [
            at for at, each in enumerate(self.boxed.objects) if each.label == label and not each.is_difficult
        ]

    def negatives(self, label: str) -> NDArray[np.bool_]:
        """Other classes' things are among them. What lies between the two is not used."""
        own = [each for each in self.boxed.objects if each.label == label]
        are_apart = best_iou(self.regions, stack_boxes(own))[0] < _NEGATIVE
        for left, top, right, bottom in (each.box for each in own if each.is_crowd):
            are_apart &= ~(
                (self.regions[:, :2] >= (left, top)) & (self.regions[:, 2:] <= (right, bottom))
            ).all(1)
        return are_apart


class Line(NamedTuple):
    weights: Floats
    bias: Floats


class Reader:
    """Gives features scaled to the mean length that the paper's cost and ridge were chosen for."""

    def __init__(self, pools: Sequence[Pool], read: Callable[[Pool], Rows]) -> None:
        self.pools, self._read = pools, read
        lengths = [np.linalg.norm(read(each), axis=1).mean() for each in pools[:_PICTURES_FOR_LENGTH]]
        self.scale = _MEAN_LENGTH / max(float(np.mean(lengths)), 1e-6)
        self.width = read(pools[0]).shape[1]
        self.most_rows = _MOST_VALUES // self.width

    def __call__(self, pool: Pool) -> Rows:
        return self._read(pool) * np.float32(self.scale)


def fit_svm(label: str, read: Reader, cost: float) -> Line:
    """One pass of hard negative mining: keep what the SVM so far gets wrong, and retrain as that grows."""
    own = (read(each)[places] for each in read.pools if (places := each.positives(label)))
    positives = np.vstack([np.zeros((0, read.width), np.float32), *_up_to(read.most_rows // 3, own)])
    line = Line(np.zeros(read.width), np.array(0.0 if len(positives) else 2 * _HARD))
    kept, new = [positives[:0]], 0
    for pool in read.pools:
        rows = read(pool)[pool.negatives(label)]
        kept.append(rows[rows @ line.weights + line.bias > _HARD])
        new += len(kept[-1])
        if new and (new >= min(_NEW_BEFORE_RETRAINING, read.most_rows // 3) or pool is read.pools[-1]):
            negatives = np.vstack(kept)
            line = _svm(positives, negatives, cost)
            margins = negatives @ line.weights + line.bias
            hardest = np.argsort(-margins)[: read.most_rows // 3]
            kept, new = [negatives[hardest[margins[hardest] > _EASY]]], 0
    return Line(line.weights * read.scale, line.bias)


def _svm(positives: Rows, negatives: Rows, cost: float) -> Line:
    svm = LinearSVC(
        C=cost,
        loss="hinge",
        class_weight={1: _POSITIVE_WEIGHT},
        intercept_scaling=_BIAS_SCALE,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm.set_params(tol=0.01).fit(
            np.vstack([positives, negatives]), [1] * len(positives) + [0] * len(negatives)
        )
    return Line(svm.coef_[0], svm.intercept_[0])


def fit_regression(label: str, read: Reader, ridge: float) -> Line:
    """Learn from each region whose nearest thing is of this class, and near enough."""

    def pairs() -> Iterator[Rows]:
        for pool in read.pools:
            if places := pool.positives(label):
                things = stack_boxes(pool.boxed.objects)
                overlap, nearest = best_iou(pool.regions, things)
                near = (overlap >= NEAR_ENOUGH_TO_SHIFT) & np.isin(nearest, places)
                wanted = shifts(pool.regions[near], things[nearest[near]])
                yield np.hstack([read(pool)[near], wanted], dtype=np.float32)

    if not (parts := list(_up_to(read.most_rows, pairs()))):
        return Line(np.zeros((4, read.width)), np.zeros(4))
    table = np.vstack(parts)
    fitted = Ridge(ridge).fit(table[:, :-4], table[:, -4:])
    return Line(fitted.coef_ * read.scale, fitted.intercept_)


def _up_to(most: int, parts: Iterable[Rows]) -> Iterator[Rows]:
    for part in parts:
        yield part[:most]
        if (most := most - len(part)) <= 0:
            return
