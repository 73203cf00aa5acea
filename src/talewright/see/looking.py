"""`see`: what is in each photo."""

from collections.abc import Mapping, Sequence
from os import fspath
from typing import TYPE_CHECKING

from pydantic import BaseModel

from talewright.errors import StoryError
from talewright.files.reading import Place
from talewright.runtime.extras import require_models

if TYPE_CHECKING:
    from talewright.corpora.pictures import Picture


_MOST_LABELS, _LEAST_SCORE = 3, 0.1


class Seen(BaseModel, frozen=True):
    label: str
    score: float
    """From 0 to 1."""
    box: tuple[float, float, float, float] | None = None
    """None if the label is of the whole picture."""


class Sight(BaseModel, frozen=True):
    file: str
    caption: str
    objects: tuple[Seen, ...]
    """A name that was taught comes first, and then the likeliest."""


def see(
    pictures: Place | Sequence[Place],
    *,
    teach: Mapping[str, Place | Sequence[Place]] | None = None,
    method: str = "default",
    model: Place | None = None,
) -> list[Sight]:
    """Caption and label photos. One that cannot be read is left out, with a warning.

    Args:
        pictures: Files, or folders of them.
        teach: A few photos of each thing to know by name.
        method: What writes the captions: vlm, frozen, or swin, which is quick and gives only the first label.
        model: For that method. A Swin model gives the labels, whatever writes the captions.
    """
    from talewright.corpora.labelled import spoken
    from talewright.see import methods
    from talewright.see.teaching import read_lessons, recognised

    name = None if model is None else fspath(model)
    methods.method_for(method, None, methods.CAPTIONERS)
    shown, lessons = given_pictures(pictures), read_lessons(teach or {})
    require_models("Looking at photos")
    labeller, writer = (name, None) if method == "swin" or methods.is_swin(name) else (None, name)
    classifier = methods.open_classifier(labeller)
    captioner = None if method == "swin" else methods.open_answerer(method, writer)
    taught = recognised(lessons, shown)
    best = classifier.chances(shown).topk(min(_MOST_LABELS, len(classifier.labels)))
    objects = []
    for own, scores, numbers in zip(taught, best.values.tolist(), best.indices.tolist(), strict=True):
        labels = [(spoken(classifier.labels[at]), score) for at, score in zip(numbers, scores, strict=True)]
        objects.append([*own, labels[0], *(each for each in labels[1:] if each[1] >= _LEAST_SCORE)])
    if captioner:
        captions = captioner.captions(shown)
    else:
        captions = [
            f"{own[0][0]}." if own else methods.naming(each[0][0])
            for own, each in zip(taught, objects, strict=True)
        ]
    return [
        Sight(
            file=str(picture.file),
            caption=caption,
            objects=tuple(Seen(label=label, score=round(score, 3)) for label, score in seen),
        )
        for picture, caption, seen in zip(shown, captions, objects, strict=True)
    ]


def given_pictures(places: Place | Sequence[Place]) -> list["Picture"]:
    from talewright.corpora.pictures import Picture, readable
    from talewright.files.albums import photo_files

    if not (files := photo_files(places)):
        raise StoryError("There is no picture to look at. Give a photo, or a folder of them.")
    return readable([Picture(file) for file in files], lambda picture: picture)
