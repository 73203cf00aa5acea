"""Cut-outs from COCO's true boxes beside its masks, for things larger than 96 x 96.

python benchmarks/lifting.py COCO... [--limit N]

The peer is the box itself, filled. The intervals are by drawing the photos again.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from pycocotools.coco import COCO

from talewright.research.datasets.boxes import box_files
from talewright.research.datasets.picture_sets import PictureIndex
from talewright.research.metrics.scores import ratio_interval
from talewright.vision.cutout.lifting import close_up, mask_of
from talewright.vision.cutout.outlining import OUTLINERS, open_outliner
from talewright.vision.pictures import Picture


def things(folders: list[Path]) -> Iterator[tuple[Picture, tuple, np.ndarray]]:
    """A photo that two sets have is taken once."""
    seen = set()
    for folder in folders:
        for file in box_files(folder):
            coco, album = COCO(file), PictureIndex(folder)
            for each in coco.loadAnns(coco.getAnnIds(areaRng=[96**2, np.inf], iscrowd=False)):
                left, top, width, height = each["bbox"]
                if each["id"] not in seen:
                    seen.add(each["id"])
                    picture = album.find(coco.imgs[each["image_id"]]["file_name"])
                    yield picture, (left, top, left + width, top + height), coco.annToMask(each) > 0


def filled_box(pixels: np.ndarray, box: tuple) -> np.ndarray:
    left, top, right, bottom = map(round, box)
    mask = np.zeros(pixels.shape[:2], np.uint8)
    mask[top:bottom, left:right] = 255
    return mask


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--limit", type=int)
    given = parser.parse_args()
    outliners = {"the box": filled_box} | {name: open_outliner(name) for name in OUTLINERS}
    seconds, overlaps = Counter[str](), {name: {} for name in outliners}
    examples = list(things(given.folders))[: given.limit]
    for picture, box, truth in examples:
        pixels, inside, place = close_up(picture, box)
        left, top, right, bottom = map(round, place)
        for name, outliner in outliners.items():
            start = time.perf_counter()
            mask = mask_of(pixels, inside, outliner)
            seconds[name] += time.perf_counter() - start
            whole = np.zeros_like(truth)
            small = cv2.resize(mask, (right - left, bottom - top), interpolation=cv2.INTER_AREA)
            whole[top:bottom, left:right] = small > 127
            overlaps[name].setdefault(picture.name, []).append((whole & truth).sum() / (whole | truth).sum())
    print(f"{len(examples)} things")
    for name, photos in overlaps.items():
        parts = [(sum(each), len(each)) for each in photos.values()]
        low, high = ratio_interval(parts) or (np.nan, np.nan)
        mean, each = (total / len(examples) for total in (sum(top for top, _ in parts), seconds[name]))
        print(f"{name:8} IoU {mean:.3f} ({low:.2f} to {high:.2f}), {each:.2f} s a thing")


if __name__ == "__main__":
    main()
