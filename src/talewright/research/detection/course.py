"""What a detector learns from, and how its scores are set once it has."""

import math
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch

from talewright.errors import StoryError, warn
from talewright.research.datasets.boxes import AnnotatedImage, clip_annotations, read_boxes
from talewright.research.datasets.picture_sets import train_examples
from talewright.research.metrics.detection import FALSE_POSITIVE, match_detections
from talewright.research.splits import split_for_training
from talewright.research.training.learners import Settings
from talewright.research.training.run import Run
from talewright.story.fingerprints import fingerprint
from talewright.vision.boxes import Annotation, Detection
from talewright.vision.pictures import Picture, drop_unreadable

Example = TypeVar("Example")

_FEWEST_FOR_VALIDATION, _MOST_FOR_VALIDATION = 4, 64
_VALIDATION_DRAWS = 48
_PICTURES_FOR_SCORES = 12


class Course(NamedTuple):
    training: list[AnnotatedImage]
    validation: list[AnnotatedImage]
    labels: tuple[str, ...]


class Draw(NamedTuple, Generic[Example]):
    """One of the many looks that training takes at an example."""

    example: Example
    number: int

    def chance(self, is_training: bool) -> random.Random:
        """Validation sees the same each time."""
        return random.Random(int(torch.randint(2**62, ())) if is_training else self.number)


def begin_course(data: Path, settings: Settings, run: Run) -> Course:
    examples, held_out = train_examples(read_boxes(data), settings.held_out)
    examples = clip_annotations(drop_unreadable(examples, lambda each: each.picture))
    if not (given := _labels(examples)):
        raise StoryError(f"{data} has no box to learn from. Mark the things in a labelling tool first.")
    training, validation = split_for_training(
        examples, lambda each: each.picture.name, held_out, _MOST_FOR_VALIDATION
    )
    # One picture would say little of how training goes.
    more = max(min(_FEWEST_FOR_VALIDATION, (len(training) + len(validation)) // 5) - len(validation), 0)
    training, validation = training[more:], validation + training[:more]
    if not (labels := _labels(training)):
        raise StoryError(
            f"All the boxes of {data} are in the pictures that are held out. Mark more pictures."
        )
    if unlearnt := sorted({*given} - {*labels}):
        warn(f"No picture of {', '.join(unlearnt[:10])} is left to learn from. Give more of each.")
    if not {*labels} & {*_labels(validation)}:
        # Empty pictures alone would reward a detector for finding nothing.
        validation.append(next(each for each in training if _labels([each])))
    used = [(each.picture.name, each.objects) for each in training + validation]
    run.register_data(len(training), (fingerprint(name) for name, _ in used), repr(used))
    return Course(training, validation, labels)


def _labels(examples: Sequence[AnnotatedImage]) -> tuple[str, ...]:
    return tuple(
        sorted({thing.label for each in examples for thing in each.objects if not thing.is_difficult})
    )


def to_learn(things: Sequence[Annotation], labels: Sequence[str]) -> list[Annotation]:
    return [each for each in things if not each.is_difficult and each.label in labels]


def draws(
    training: Sequence[Example], validation: Sequence[Example], settings: Settings
) -> tuple[list[Draw[Example]], list[Draw[Example]]]:
    """Repeat the examples, since each look differs: an epoch of a small set would be over in a moment."""

    def repeated(examples: Sequence[Example], least: int) -> list[Draw[Example]]:
        rounds = max(math.ceil(least / len(examples)), 1)
        return [Draw(each, number) for number, each in enumerate([*examples] * rounds)]

    between_validations = min(settings.steps, settings.validate_every) * settings.batch_size
    looks = min(_VALIDATION_DRAWS, between_validations // 4)
    return repeated(training, min(settings.steps * settings.batch_size, 10**6)), repeated(validation, looks)


def even_odds(find: Callable[[Picture], list[Detection]], course: Course, run: Run) -> float:
    """Return the odds above which detections give the best F1 on the validation pictures.

    A detector divides its odds by this, so that a score of 0.5 is where to draw the line.
    """
    found, marked, rows = [], [], list[tuple[float, bool]]()
    validation = course.validation[:_PICTURES_FOR_SCORES]
    # Until something has been found there is no line to draw, so training pictures may have to stand in.
    for number, each in enumerate([*validation, *course.training[:_FEWEST_FOR_VALIDATION]]):
        if any(is_right for _, is_right in rows) and (
            number >= len(validation) or run.elapsed() > run.budget
        ):
            break
        found.append(find(each.picture))
        marked.append(each.objects)
        judged = match_detections(found, marked).values()
        rows = sorted(
            (row for e in judged for row in zip(e.scores, e.hits != FALSE_POSITIVE, strict=True)),
            reverse=True,
        )
    if not any(is_right for _, is_right in rows):
        warn("The detector finds nothing yet, even in its training pictures. Give more minutes or steps.")
        return 1.0
    scores, are_right = np.array(rows).T
    f1 = are_right.cumsum() / (np.arange(1, len(rows) + 1) + sum(each.wanted.sum() for each in judged))
    # Between the last that is taken and the first that is not.
    pair = np.append(scores, scores[-1] / 2)[f1.argmax() :][:2].clip(1e-9, 1 - 1e-9)
    return float(np.sqrt((pair / (1 - pair)).prod()))
