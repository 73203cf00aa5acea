"""Our Swin beside that of transformers, and its time for four times the pixels beside global attention's.

python benchmarks/swin.py PICTURES [--model NAME] [--limit N] [--batch N]

Pictures are decoded beforehand, and the models take turns on each batch.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import torch
import transformers

from talewright.files.photos import is_photo
from talewright.papers.swin.config import DEFAULT_SWIN
from talewright.papers.swin.hub import read_pretrained
from talewright.papers.swin.model import Swin
from talewright.papers.swin.quantisation import QuantisedSwin
from talewright.research.datasets.picture_sets import list_files
from talewright.runtime.model_files import checkpoint_folder
from talewright.runtime.pixels import resize_square, to_pixel_values
from talewright.vision.labels import imagenet_classes
from talewright.vision.pictures import Picture


def min_seconds(network: Callable[[torch.Tensor], object], side: int, tries: int) -> float:
    pixels, times = torch.randn(1, 3, side, side), []
    for _ in range(tries):
        start = time.perf_counter()
        network(pixels)
        times.append(time.perf_counter() - start)
    return min(times)


def compare_with_transformers(name: str, files: list[Path], batch: int) -> None:
    folder, float_model = checkpoint_folder(name), read_pretrained(name).build()
    reference = transformers.AutoModelForImageClassification.from_pretrained(folder)
    processor = transformers.ViTImageProcessorPil.from_pretrained(folder)
    models = {
        "transformers": lambda x: reference(x).logits,
        "float32": float_model,
        "default": QuantisedSwin(float_model),
    }
    seconds, logits = Counter[str](), {each: [] for each in models}
    for first in range(0, len(files), batch):
        pictures = [Picture(file).load(2 * float_model.image_size) for file in files[first : first + batch]]
        ours = to_pixel_values([resize_square(each, float_model.image_size) for each in pictures])
        published = processor(pictures, return_tensors="pt").pixel_values
        for each, network in models.items():
            pixels = published if each == "transformers" else ours
            if not first:
                network(pixels)
            start = time.perf_counter()
            logits[each].append(network(pixels))
            seconds[each] += time.perf_counter() - start

    synsets = {synset: number for number, synset in enumerate(imagenet_classes())}
    targets = torch.tensor([synsets.get(file.name[:9], synsets.get(file.parent.name, -1)) for file in files])
    reference_logits = torch.cat(logits["transformers"])
    for each in models:
        own = torch.cat(logits[each])
        top = own.argmax(1)
        print(
            f"{each:12} {1000 * seconds[each] / len(files):4.0f} ms a picture, "
            f"{seconds['transformers'] / seconds[each]:.2f} times as fast, "
            f"the same top-1 on {(top == reference_logits.argmax(1)).float().mean():.1%}, "
            f"logits within {(own - reference_logits).abs().max():.1e}"
            + (f", top-1 {(top == targets).float().mean():.3f}" if targets.min() >= 0 else "")
        )


def time_scaling(name: str) -> None:
    windows = read_pretrained(name).build()
    side, classes = windows.image_size, windows.head.out_features
    global_model = Swin(windows.config.replace(attention="global", positions="absolute"), classes).eval()
    for label, network, tries in (("windows", windows, 7), ("global attention", global_model, 3)):
        small, large = (min_seconds(network, each, tries) for each in (side, 2 * side))
        print(f"{label}: {small:.3f} s at {side}, {large:.3f} s at {2 * side}: {large / small:.1f} times")


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, help="A folder. If it is of ImageNet, top-1 is given too.")
    parser.add_argument("--model", default=DEFAULT_SWIN)
    parser.add_argument("--limit", type=int, default=200)
    parser.add_argument("--batch", type=int, default=8)
    options = parser.parse_args()
    compare_with_transformers(
        options.model, list(filter(is_photo, list_files(options.pictures)))[: options.limit], options.batch
    )
    time_scaling(options.model)


if __name__ == "__main__":
    main()
