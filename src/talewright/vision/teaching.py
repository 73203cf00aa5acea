"""`see --teach`: knowing one's own dog or toy from a few photos of it."""

from collections.abc import Mapping, Sequence

from talewright.errors import StoryError
from talewright.files import limits
from talewright.files.albums import PhotoPaths, photo_files
from talewright.vision.few_shot.settings import DEFAULT_ENCODER, LIKENESS_METHODS
from talewright.vision.pictures import LabelledImage, Picture, drop_unreadable

LEAST_LIKENESS = 0.35
"""A photo whose cosine with the mean of a name's photos is less shows something else."""


def read_lessons(teach: Mapping[str, PhotoPaths]) -> list[LabelledImage]:
    lessons = []
    for typed, places in teach.items():
        if not (name := " ".join(typed.split())) or len(name) > limits.NAME_CHARACTERS:
            raise StoryError(
                f"A name to teach needs 1 to {limits.NAME_CHARACTERS} characters, as in Rex=rex.jpg."
            )
        if not (files := photo_files(places)):
            raise StoryError(f"There is no photo to learn {name} from. Give one or more.")
        lessons += drop_unreadable(
            [LabelledImage(Picture(file), name) for file in files], lambda each: each.picture
        )
    return lessons


def recognised(
    lessons: Sequence[LabelledImage], pictures: Sequence[Picture]
) -> list[list[tuple[str, float]]]:
    """Return for each picture the name that fits it best with its likeness, or nothing if none fits."""
    if not lessons:
        return [[] for _ in pictures]
    import torch

    from talewright.vision.features import Features
    from talewright.vision.few_shot.likeness import marks

    features, names = Features(DEFAULT_ENCODER), [each.label for each in lessons]
    supports, asked = features.fresh([each.picture for each in lessons]), features.fresh(pictures)
    likeness = marks("prototypes", supports, names, asked)
    chances = marks(LIKENESS_METHODS[0], supports, names, asked) if len(likeness) > 1 else likeness
    best = [list(chances)[number] for number in torch.stack([*chances.values()]).argmax(0).tolist()]
    scored = [(name, float(likeness[name][at])) for at, name in enumerate(best)]
    return [[each] if each[1] >= LEAST_LIKENESS else [] for each in scored]
