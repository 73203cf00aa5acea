"""OverFeat's dense evaluation beside window by window, and its time for a picture beside R-CNN's.

python benchmarks/detectors.py [--data PATH --rcnn DIR --overfeat DIR] [--limit N]

The detectors take turns on each picture, from its file to its boxes, with nothing cached.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import torch

from talewright.papers.overfeat.config import NetworkConfig
from talewright.papers.overfeat.model import OverFeatNet, flatten_windows
from talewright.research.datasets.boxes import read_boxes
from talewright.research.datasets.picture_sets import eval_examples
from talewright.vision.methods import load_detector

HEIGHT, WIDTH = 480, 640
BATCH_SIZE = 16


@torch.no_grad()
def compare_dense_with_windows(backbone: str, narrowing: int) -> None:
    torch.manual_seed(0)
    network = OverFeatNet(
        NetworkConfig(backbone=backbone, width_divisor=narrowing, padded=False), 1000, 0
    ).eval()
    pixels = torch.randn(1, HEIGHT, WIDTH, 3).permute(0, 3, 1, 2)
    network.classifier(network.features(pixels))
    start = time.perf_counter()
    dense = network.classifier(network.features(pixels))
    middle = time.perf_counter()
    crops = [
        pixels[..., top:bottom, left:right] for left, top, right, bottom in network.windows(dense).astype(int)
    ]
    batches = (torch.cat(crops[at : at + BATCH_SIZE]) for at in range(0, len(crops), BATCH_SIZE))
    alone = torch.cat([network.classifier(network.features(each)).flatten(1) for each in batches])
    ratio = (time.perf_counter() - middle) / (middle - start)
    gap = (flatten_windows(dense) - alone).abs().max()
    print(f"{backbone}: {len(crops)} windows, dense is {ratio:.0f} times as fast, and differs by {gap:.1e}")


def compare_detectors(data: Path, models: dict[str, str], limit: int) -> None:
    pictures = [each.picture for each in eval_examples(read_boxes(data), None)]
    pictures = pictures[:: max(len(pictures) // limit, 1)][:limit]
    detectors, seconds = {name: load_detector(name, model) for name, model in models.items()}, Counter[str]()
    for number, picture in enumerate([pictures[0], *pictures]):
        for name, detector in detectors.items():
            start = time.perf_counter()
            detector.detect(picture)
            seconds[name] += (time.perf_counter() - start) * bool(number)
    print(", ".join(f"{name} {total / len(pictures):.2f} s a picture" for name, total in seconds.items()))
    print(f"OverFeat is {seconds['rcnn'] / seconds['overfeat']:.1f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path)
    parser.add_argument("--rcnn")
    parser.add_argument("--overfeat")
    parser.add_argument("--limit", type=int, default=10)
    parser.add_argument("--narrowing", type=int, default=1)
    options = parser.parse_args()
    if options.data:
        compare_detectors(options.data, {"rcnn": options.rcnn, "overfeat": options.overfeat}, options.limit)
    else:
        for backbone in ("fast", "accurate"):
            compare_dense_with_windows(backbone, options.narrowing)


if __name__ == "__main__":
    main()
