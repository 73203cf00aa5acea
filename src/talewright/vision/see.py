"""`see`: what is in each photo."""

from collections.abc import Mapping, Sequence
from os import fspath
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from talewright.errors import StoryError
from talewright.files.atomic import write_bytes
from talewright.files.reading import StrPath
from talewright.runtime.extras import require_models

if TYPE_CHECKING:
    from talewright.papers.overfeat.model import Overfeat
    from talewright.papers.swin.classifier import Classifier
    from talewright.vision.boxes import Detection
    from talewright.vision.labels import Detector
    from talewright.vision.methods import Captioner
    from talewright.vision.pictures import Picture

_Named = Sequence[tuple[str, float]]
"""Labels of a whole picture, with their scores."""

_MOST_LABELS, _LEAST_SCORE = 3, 0.1


class Seen(BaseModel, frozen=True):
    label: str
    score: float
    """From 0 to 1."""
    box: tuple[float, float, float, float] | None = None
    """Left, top, right and bottom in the upright photo's pixels, or None for a label of the whole."""


class Sight(BaseModel, frozen=True):
    file: str
    caption: str
    objects: tuple[Seen, ...]
    """A name that was taught comes first, and then the likeliest."""


def see(
    pictures: StrPath | Sequence[StrPath],
    *,
    teach: Mapping[str, StrPath | Sequence[StrPath]] | None = None,
    method: str = "default",
    model: StrPath | None = None,
    output: StrPath | None = None,
    force: bool = False,
) -> list[Sight]:
    """Caption and label photos, and find the things in them. One that cannot be read is left out.

    Args:
        pictures: Files, or folders of them.
        teach: A few photos of each thing to know by name.
        method: vlm or frozen writes the captions. Quicker are swin, for labels alone, and detr, rcnn or
            overfeat, for boxes alone.
        model: For that method. A classifier gives the labels, whatever writes the captions.
        output: A folder for copies of the photos, with the boxes drawn.
        force: Replace the copies that are there.
    """
    from talewright.vision import methods
    from talewright.vision.labels import caption_detections, detect_objects
    from talewright.vision.marking import marked, places_for
    from talewright.vision.teaching import read_lessons, recognised

    name = None if model is None else fspath(model)
    methods.method_for(method, None, (*methods.CAPTIONERS, *methods.DETECTORS))
    shown, lessons = given_pictures(pictures), read_lessons(teach or {})
    copies = [] if output is None else places_for(shown, Path(output), force=force)
    require_models("Looking at photos")
    labeller, writer, detector = _models(method, name)
    if copies and not detector:
        raise StoryError(f"{name or method} finds no boxes to draw. Leave out --method or --output.")
    taught = recognised(lessons, shown)
    labels = _labels(labeller, shown) if labeller else [[] for _ in shown]
    found = detect_objects(detector, shown) if detector else [[] for _ in shown]
    if writer:
        captions = writer.caption(shown)
    else:
        captions = [
            f"{own[0][0]}." if own else methods.naming(named[0][0]) if named else caption_detections(things)
            for own, named, things in zip(taught, labels, found, strict=True)
        ]
    for file, picture, things in zip(copies, shown, found, strict=False):
        write_bytes(file, marked(picture, things))
    return list(map(_sight, shown, captions, taught, labels, found))


def _models(
    method: str, name: str | None
) -> tuple["Classifier | Overfeat | None", "Captioner | None", "Detector | None"]:
    """Return what labels, what captions and what finds."""
    from talewright.vision import methods

    if method in methods.DETECTORS or (method == "default" and methods.finds_boxes(name)):
        if method == "overfeat" and methods.labels_pictures(name):
            return methods.open_labeller(name), None, None
        return None, None, methods.load_detector(method, name)
    if method == "swin":
        return methods.load_swin(name), None, None
    labeller, writer = (name, None) if methods.labels_pictures(name) else (None, name)
    return (
        methods.open_labeller(labeller),
        methods.load_answerer(method, writer),
        methods.load_detector("default", None),
    )


def _labels(classifier: "Classifier | Overfeat", pictures: Sequence["Picture"]) -> list[_Named]:
    from talewright.vision.labels import class_name

    best = classifier.chances(pictures).topk(min(_MOST_LABELS, len(classifier.labels)))
    rows = (
        [(class_name(classifier.labels[at]), score) for at, score in zip(numbers, scores, strict=True)]
        for scores, numbers in zip(best.values.tolist(), best.indices.tolist(), strict=True)
    )
    return [[first, *(each for each in rest if each[1] >= _LEAST_SCORE)] for first, *rest in rows]


def _sight(
    picture: "Picture", caption: str, taught: _Named, labels: _Named, found: Sequence["Detection"]
) -> Sight:
    import numpy as np

    own, others = (
        [Seen(label=label, score=round(score, 3)) for label, score in part] for part in (taught, labels)
    )
    others += [
        Seen(label=each.label, score=round(each.score, 3), box=np.round(each.box, 1).tolist())
        for each in found
    ]
    objects = (*own, *sorted(others, key=lambda each: -each.score))
    return Sight(file=str(picture.file), caption=caption, objects=objects)


def given_pictures(places: StrPath | Sequence[StrPath]) -> list["Picture"]:
    from talewright.files.albums import photo_files
    from talewright.vision.pictures import Picture, drop_unreadable

    if not (files := photo_files(places)):
        raise StoryError("There is no picture to look at. Give a photo, or a folder of them.")
    return drop_unreadable([Picture(file) for file in files], lambda picture: picture)
