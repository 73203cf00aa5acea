"""What a classifier learns from."""

from collections.abc import Sequence
from pathlib import Path

from talewright.errors import StoryError, warn
from talewright.research.datasets.labelled import read_labelled
from talewright.research.datasets.picture_sets import train_examples
from talewright.research.splits import split_for_training
from talewright.research.training.learners import Settings
from talewright.research.training.run import Run
from talewright.story.fingerprints import fingerprint
from talewright.vision.pictures import LabelledImage, drop_unreadable

_MOST_FOR_VALIDATION = 5000


def begin_labelling(
    data: Path, settings: Settings, run: Run
) -> tuple[list[LabelledImage], list[LabelledImage], tuple[str, ...]]:
    """Return the examples to train on, those to validate on, and their labels."""
    examples, held_out = train_examples(read_labelled(data), settings.held_out)
    examples = drop_unreadable(examples, lambda each: each.picture)
    # The boxes of one photo stay together.
    photos = split_for_training((each.picture.name for each in examples), str, held_out, _MOST_FOR_VALIDATION)
    training, validation = (
        sorted((each for each in examples if each.picture.name in names), key=_known_by)
        for names in map(set, photos)
    )
    used = training + validation
    labels = _labels(training, used, examples, data)
    run.register_data(
        len(training), map(fingerprint, photos[0] + photos[1]), repr(list(map(_known_by, used)))
    )
    return training, validation, labels


def _known_by(example: LabelledImage) -> tuple[object, ...]:
    return example.picture.name, example.picture.box or (), example.label


def _labels(
    training: Sequence[LabelledImage],
    used: Sequence[LabelledImage],
    given: Sequence[LabelledImage],
    data: Path,
) -> tuple[str, ...]:
    learnt = {each.label for each in training}
    if len(learnt) < 2:
        raise StoryError(
            f"{data} has pictures of only one label to learn from. Give two folders of pictures at least."
        )
    if unlearnt := sorted({each.label for each in given} - learnt):
        warn(f"No picture of {', '.join(unlearnt[:10])} is left to learn from. Give more of each.")
    return tuple(sorted({each.label for each in used}))
