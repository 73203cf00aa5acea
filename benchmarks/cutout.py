"""Measure `cutout`: its time beside decoding, and its masks beside known ones.

python benchmarks/cutout.py [--photos 100] [--first-seed 20000]
"""

import argparse
import sys
import tempfile
import time
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from vision.sketches import child, encode, iou, monster, random_photo

from talewright import StoryWarning, cutout
from talewright.files.photos import read_photo
from talewright.vision.cutout.figure import NoDrawing, find_figure

TIMED = {
    "plain paper on a table": {"subject": child, "ruling": None, "table": "wood", "scan": False},
    "squared paper": {"subject": monster, "ruling": "squared", "table": None, "scan": False},
    "clean scan, lined": {"subject": monster, "ruling": "lined", "crayon": False, "scan": True},
}


def decode(path):
    with Image.open(path) as picture:
        picture.load()


def cpu_seconds(work, path):
    start = time.process_time()
    work(path)
    return time.process_time() - start


def speed(path):
    print("12 megapixels; median CPU time of 5 alternating runs, on one thread")
    for name, conditions in TIMED.items():
        photo = random_photo(1, size=(4032, 3024), **conditions)[0]
        files = {
            "JPEG": encode(photo),
            "PNG": encode(photo, "PNG", compress_level=1),
            "greyscale PNG": encode(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), "PNG", compress_level=1),
        }
        for kind, content in files.items():
            path.write_bytes(content)
            decoding, cutting = np.median(
                [(cpu_seconds(decode, path), cpu_seconds(cutout, path)) for _ in range(5)], axis=0
            )
            print(
                f"  {name}, {kind}: decode {decoding * 1000:.0f} ms, cutout {cutting * 1000:.0f} ms, "
                f"ratio {cutting / decoding:.2f}; {len(cutout(path)) // 1000} kB"
            )


def found_mask(path, photo):
    path.write_bytes(encode(photo))
    try:
        return cv2.resize(find_figure(read_photo(path)).mask, photo.shape[1::-1])
    except NoDrawing:
        return np.zeros(photo.shape[:2], np.uint8)


def otsu_mask(photo):
    """The textbook recipe: Otsu's threshold, then all contours filled."""
    ink = cv2.threshold(
        cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU
    )[1]
    contours, _ = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(ink, contours, -1, 255, cv2.FILLED)


def box(mask):
    return cv2.rectangle(np.zeros_like(mask), cv2.boundingRect(mask), 255, cv2.FILLED)


def quality(path, seeds):
    scores = {"cutout": [], "threshold and fill": []}
    for seed in seeds:
        photo, truth, _ = random_photo(seed)
        for pairs, mask in zip(scores.values(), (found_mask(path, photo), otsu_mask(photo)), strict=True):
            pairs.append((iou(mask, truth), iou(box(mask), box(truth))))
    print(f"{len(seeds)} synthetic photos")
    for name, pairs in scores.items():
        good = np.mean(np.min(pairs, axis=1) > 0.9)
        print(
            f"  {name}: mean IoU {np.mean(pairs, axis=0)[0]:.3f}; mask and box both above 0.9 in {good:.0%}"
        )
    blanks = seeds[::4]
    refused = sum(not found_mask(path, random_photo(seed, blank=True)[0]).any() for seed in blanks)
    print(f"  blank pages refused: {refused} of {len(blanks)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=20_000, help="Lower seeds were used in tuning.")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore", StoryWarning)
    with tempfile.TemporaryDirectory() as folder:
        speed(Path(folder) / "photo")
        quality(Path(folder) / "photo", range(options.first_seed, options.first_seed + options.photos))


if __name__ == "__main__":
    main()
