"""Things that were found, in words: which one a word means, and how to tell of them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain, pairwise
from typing import Protocol

import numpy as np

from talewright.reading.lexicon import hypernyms, noun_class
from talewright.runtime.progress import track
from talewright.story.phrases import count_phrase, join_with_and, plural_of
from talewright.vision.boxes import Detection, box_areas, nms, stack_boxes
from talewright.vision.pictures import Picture

SCORE_THRESHOLD = 0.5
"""The score from which a detection is shown."""

_SAME_PLACE = 0.7
_MOST_TOLD = 3
_SMALLEST_TOLD = 0.01
_WHEREABOUTS = re.compile(r"\s(?:on|in|at|by|with|under|near|behind|beside|next to|from)\s")
_FAMILIES = {"animal", "conveyance", "furniture", "food", "equipment", "home appliance", "tableware"}
# VOC's names for COCO's things, and children's.
_OTHER_NAMES = {
    "airplane": "aeroplane plane",
    "bicycle": "bike",
    "boat": "ship",
    "cat": "kitty kitten pussycat",
    "cell phone": "phone mobile",
    "couch": "sofa",
    "cow": "calf calves",
    "cup": "mug",
    "dining table": "table",
    "dog": "doggy doggie puppy puppies pup",
    "donut": "doughnut",
    "horse": "foal ponies",
    "motorcycle": "motorbike",
    "person": "people kid",
    "potted plant": "houseplant",
    "refrigerator": "fridge",
    "sheep": "lamb",
    "teddy bear": "teddy teddies",
    "truck": "lorry van",
    "tv": "tvmonitor television telly",
}
_USUAL_NAMES = {
    other: usual
    for usual, others in _OTHER_NAMES.items()
    for other in (*others.split(), usual.replace(" ", ""))
}


class Detector(Protocol):
    @property
    def labels(self) -> Sequence[str]: ...

    def find(self, picture: Picture) -> list[Detection]:
        """Return all that may be there, the likeliest first, in the pixels of the upright file."""


def normalise_label(label: str) -> str:
    """Return the same for "Potted plant" and "pottedplant"."""
    return re.sub(r"[\s_-]+", "", label.casefold())


def canonical_label(label: str) -> str:
    """Return the same for "sofa" and "couch" too."""
    return _USUAL_NAMES.get(normalise_label(label), normalise_label(label))


def are_similar(one: str, other: str) -> bool:
    """Whether both are living things, vehicles, furniture, food, or the like, by WordNet."""
    return bool(_families(one) & _families(other))


def _families(label: str) -> set[str]:
    names = (label, canonical_label(label), _last_word(label))
    known = next((name for name in names if noun_class(name)), label)
    broad = "animal" if noun_class(known) == "person" else noun_class(known)
    return _FAMILIES & {*hypernyms(known), broad}


def match_labels(words: str, labels: Collection[str]) -> list[str]:
    """Return the labels that fit best: "my teddy" is a teddy bear, a puppy a dog, and a girl a person."""
    tokens = re.findall(r"\w+", _WHEREABOUTS.split(words.casefold())[0])
    # "red ball" and "Mia's teddy bear" end with what they are.
    endings = [words, *(" ".join(tokens[at:]) for at in range(len(tokens)))]
    names = [form for e in endings for form in (e, e.removesuffix("s"), e.removesuffix("es"), plural_of(e))]
    kinds = [kind for each in names for kind in (*hypernyms(each), noun_class(each) or each)]
    tries = chain(
        ((name, key) for name in names for key in (normalise_label, canonical_label)),
        ((name, lambda label: canonical_label(_last_word(label))) for name in names if " " not in name),
        ((kind, canonical_label) for kind in kinds),
    )
    for name, key in tries:
        if meant := [label for label in labels if key(label) == key(name)]:
            return meant
    return []


def _last_word(label: str) -> str:
    return re.split(r"[\s_]", label)[-1]


def detect_objects(detector: Detector, pictures: Sequence[Picture]) -> list[list[Detection]]:
    """Return what to show a person: the likely things, with one label for each."""
    shown = []
    for picture in track("Finding things", pictures):
        found = [each for each in detector.find(picture) if each.score >= SCORE_THRESHOLD]
        scores = np.array([each.score for each in found])
        shown.append([found[at] for at in nms(stack_boxes(found), scores, _SAME_PLACE, len(found))])
    return shown


def _listed(found: Sequence[Detection], most: int) -> str:
    """Return "two dogs and a kite", with whatever fills most of the picture first."""
    room = Counter[str]()
    for each, area in zip(found, box_areas(stack_boxes(found)), strict=True):
        room[each.label] += round(area)
    counts = Counter(each.label for each in found)
    return join_with_and(
        [count_phrase(label.replace("_", " "), counts[label]) for label, _ in room.most_common(most)]
    )


def caption_detections(found: Sequence[Detection]) -> str:
    words = _listed(found, 2 * _MOST_TOLD)
    return f"{words[0].upper()}{words[1:]}." if found else ""


def extend_caption(caption: str, picture: Picture, found: Sequence[Detection]) -> str:
    """Add the larger things that a caption has missed. People are not added: a story has its own cast."""
    words, labels = re.findall(r"\w+", caption), {each.label for each in found}
    pairs = map(" ".join, pairwise(["", *words]))
    told = {"person", *(label for pair in pairs for label in match_labels(pair, labels))}
    least = _SMALLEST_TOLD * picture.size[0] * picture.size[1]
    missed = [e for e, area in zip(found, box_areas(stack_boxes(found)), strict=True) if area >= least]
    if not (missed := [each for each in missed if each.label not in told]):
        return caption
    return (
        f"{caption.rstrip('.!?')}, with {_listed(missed, _MOST_TOLD)}."
        if caption
        else caption_detections(missed)
    )


class ThingCaptioner:
    """Says only what a detector finds."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    def caption(self, pictures: Sequence[Picture]) -> list[str]:
        return list(map(caption_detections, detect_objects(self._detector, pictures)))


@cache
def imagenet_classes() -> dict[str, str]:
    """Return the name of each of the thousand synsets, in the order that pretrained models number them."""
    lines = files("talewright.vision").joinpath("imagenet.tsv").read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines if not line.startswith("#"))


def class_name(label: str) -> str:
    """Return "goldfish" for "n01443537" and for "goldfish, Carassius auratus"."""
    return imagenet_classes().get(label, label).partition(", ")[0]
