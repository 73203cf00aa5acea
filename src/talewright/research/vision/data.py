"""Training and validation splits for image classifiers and detectors, and their augmentation."""

import math
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import torch
from PIL import Image, ImageEnhance

from talewright.errors import StoryError, warn
from talewright.research.datasets.boxes import AnnotatedImage, clip_annotations, read_boxes
from talewright.research.datasets.labelled import read_labelled
from talewright.research.datasets.picture_sets import train_examples
from talewright.research.splits import split_for_training
from talewright.research.training.learners import Settings
from talewright.research.training.run import Run
from talewright.story.fingerprints import fingerprint
from talewright.vision.boxes import Annotation
from talewright.vision.pictures import LabelledImage, drop_unreadable

Example = TypeVar("Example")

IGNORE = -1
"""The class index of an object that counts as neither a positive nor a negative."""

_MAX_CLASSIFIER_VALIDATION = 5000
_MIN_DETECTOR_VALIDATION, _MAX_DETECTOR_VALIDATION = 4, 64
_VALIDATION_SAMPLES = 48


class Splits(NamedTuple, Generic[Example]):
    training: list[Example]
    validation: list[Example]
    labels: tuple[str, ...]


def classification_splits(data: Path, settings: Settings, run: Run) -> Splits[LabelledImage]:
    """Read labelled images, split them by photo, and register them with the run."""
    examples, held_out = train_examples(read_labelled(data), settings.held_out)
    examples = drop_unreadable(examples, lambda each: each.picture)
    digests = (each.picture.digest for each in examples)
    photos = split_for_training(digests, str, held_out, _MAX_CLASSIFIER_VALIDATION)
    training, validation = (
        sorted((each for each in examples if each.picture.digest in part), key=_example_key)
        for part in map(set, photos)
    )
    if len(trained_labels := {each.label for each in training}) < 2:
        raise StoryError(
            f"{data} has pictures of only one label to learn from. Give two folders of pictures at least."
        )
    _warn_untrained({each.label for each in examples} - trained_labels)
    used = training + validation
    content = repr(list(map(_example_key, used)))
    run.register_data(len(training), map(fingerprint, photos[0] + photos[1]), content)
    return Splits(training, validation, tuple(sorted({each.label for each in used})))


def _example_key(example: LabelledImage) -> tuple[object, ...]:
    return example.picture.digest, example.picture.box or (), example.label


def detection_splits(data: Path, settings: Settings, run: Run) -> Splits[AnnotatedImage]:
    """Read images with boxes, split them, and register them with the run."""
    examples, held_out = train_examples(read_boxes(data), settings.held_out)
    examples = clip_annotations(drop_unreadable(examples, lambda each: each.picture))
    if not (all_labels := _box_labels(examples)):
        raise StoryError(f"{data} has no box to learn from. Mark the things in a labelling tool first.")
    training, validation = split_for_training(
        examples, lambda each: each.picture.digest, held_out, _MAX_DETECTOR_VALIDATION
    )
    # The validation loss of a single image is too noisy to choose a checkpoint by.
    extra = max(min(_MIN_DETECTOR_VALIDATION, (len(training) + len(validation)) // 5) - len(validation), 0)
    training, validation = training[extra:], validation + training[:extra]
    if not (labels := _box_labels(training)):
        raise StoryError(
            f"All the boxes of {data} are in the pictures that are held out. Mark more pictures."
        )
    _warn_untrained(all_labels - labels)
    if not labels & _box_labels(validation):
        # Empty images alone would reward a detector for finding nothing.
        validation.append(next(each for each in training if _box_labels([each])))
    used = [(each.picture.digest, each.objects) for each in training + validation]
    run.register_data(len(training), (fingerprint(digest) for digest, _ in used), repr(used))
    return Splits(training, validation, tuple(sorted(labels)))


def _box_labels(examples: Sequence[AnnotatedImage]) -> set[str]:
    return {obj.label for each in examples for obj in each.objects if not obj.is_difficult}


def _warn_untrained(labels: set[str]) -> None:
    if labels:
        warn(f"No picture of {', '.join(sorted(labels)[:10])} is left to learn from. Give more of each.")


def class_index(obj: Annotation, labels: Sequence[str]) -> int:
    """Return the index of an object's label, or IGNORE if it is difficult or its label is not trained."""
    return labels.index(obj.label) if not obj.is_difficult and obj.label in labels else IGNORE


def step_rng() -> random.Random:
    """Return a generator seeded from torch's, which the training loop seeds at each step."""
    return random.Random(int(torch.randint(2**62, ())))


class Sample(NamedTuple, Generic[Example]):
    """One random augmentation of an example."""

    example: Example
    seed: int

    def rng(self, training: bool) -> random.Random:
        """Return the augmentation's generator. In validation it gives the same draws each time."""
        return step_rng() if training else random.Random(self.seed)


def repeat_examples(
    splits: Splits[Example], settings: Settings
) -> tuple[list[Sample[Example]], list[Sample[Example]]]:
    """Return training and validation samples, repeating a small data set so that its epochs are not tiny."""

    def repeat(examples: Sequence[Example], min_count: int) -> list[Sample[Example]]:
        copies = max(math.ceil(min_count / len(examples)), 1)
        return [Sample(each, seed) for seed, each in enumerate([*examples] * copies)]

    between_validations = min(settings.steps, settings.validate_every) * settings.batch_size
    return (
        repeat(splits.training, min(settings.steps * settings.batch_size, 10**6)),
        repeat(splits.validation, min(_VALIDATION_SAMPLES, between_validations // 4)),
    )


def colour_jitter(image: Image.Image, rng: random.Random) -> Image.Image:
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast):
        image = enhancer(image).enhance(rng.uniform(0.8, 1.2))
    return image
