"""What each part of a detector adds: mAP, and its change from the first model's on the same pictures.

python benchmarks/detector_parts.py DATA MODEL[,KEY=VALUE...]...

The keys are those of `eval detect --set`. Every model is scored on the same draws of the pictures, so
the interval of a change is narrower than those of the two scores would suggest.
"""

import argparse
from pathlib import Path

import numpy as np

from talewright.papers.rcnn.model import CACHE, Rcnn
from talewright.research.datasets.boxes import AnnotatedImage, clip_annotations, read_boxes
from talewright.research.datasets.picture_sets import eval_examples
from talewright.research.metrics.detection import average_precision, match_detections
from talewright.research.metrics.scores import RESAMPLES
from talewright.runtime.memo import ArrayCache
from talewright.vision.methods import load_detector


def means(variant: str, examples: list[AnnotatedImage], draws: np.ndarray) -> np.ndarray:
    model, *changes = variant.split(",")
    detector = load_detector("default", model, dict(each.split("=") for each in changes))
    if isinstance(detector, Rcnn):
        detector.cache = ArrayCache(CACHE)
    found = [detector.find(each.picture) for each in examples]
    judged = match_detections(found, [each.objects for each in examples]).values()
    return np.array(
        [np.mean([average_precision(*e.pr_curve(draw)) for e in judged if draw @ e.num_gt]) for draw in draws]
    )


def shown(values: np.ndarray, sign: str = "") -> str:
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return f"{values[0]:{sign}.3f} ({low:{sign}.2f} to {high:{sign}.2f})"


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("variants", nargs="+")
    given = parser.parse_args()
    examples = clip_annotations(eval_examples(read_boxes(given.data), None))
    count = len(examples)
    draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, 1 + RESAMPLES)
    draws[0] = 1
    first = None
    for variant in given.variants:
        values = means(variant, examples, draws)
        change = "" if first is None else f", change {shown(values - first, '+')}"
        first = values if first is None else first
        print(f"{variant}: {shown(values)}{change}", flush=True)


if __name__ == "__main__":
    main()
