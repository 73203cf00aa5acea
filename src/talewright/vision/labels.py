"""Class labels and words: which label a user's word means, and captions from labels and detections."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain, pairwise

from talewright.reading.lexicon import hypernyms, noun_class
from talewright.story.phrases import count_phrase, join_with_and, plural_of
from talewright.vision.boxes import Detection, box_area
from talewright.vision.pictures import Picture

_MAX_ADDED_LABELS = 3
_MIN_ADDED_AREA = 0.01
"""As a share of the photo's area."""
_PREPOSITION = re.compile(r"\s(?:on|in|at|by|with|under|near|behind|beside|next to|from)\s")
_SUPERCATEGORIES = {"animal", "conveyance", "furniture", "food", "equipment", "home appliance", "tableware"}
# COCO's labels, with VOC's names and children's words for them.
_SYNONYMS = {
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
_CANONICAL_LABELS = {
    other: canonical
    for canonical, others in _SYNONYMS.items()
    for other in (*others.split(), canonical.replace(" ", ""))
}


def normalise_label(label: str) -> str:
    """Return the same for "Potted plant" and "pottedplant"."""
    return re.sub(r"[\s_-]+", "", label.casefold())


def canonical_label(label: str) -> str:
    """Return the same for "sofa" and "couch" too."""
    return _CANONICAL_LABELS.get(normalise_label(label), normalise_label(label))


def are_similar(one: str, other: str) -> bool:
    """Whether both are animals or people, vehicles, furniture, food, or the like, by WordNet."""
    return bool(_supercategories(one) & _supercategories(other))


def _supercategories(label: str) -> set[str]:
    names = (label, canonical_label(label), _last_word(label))
    known = next((name for name in names if noun_class(name)), label)
    category = "animal" if noun_class(known) == "person" else noun_class(known)
    return _SUPERCATEGORIES & {*hypernyms(known), category}


def match_labels(words: str, labels: Collection[str]) -> list[str]:
    """Return the labels that fit best: "my teddy" is a teddy bear, a puppy a dog, and a girl a person."""
    tokens = re.findall(r"\w+", _PREPOSITION.split(words.casefold())[0])
    # The head noun comes last, as in "red ball" and "Mia's teddy bear".
    suffixes = [words, *(" ".join(tokens[i:]) for i in range(len(tokens)))]
    names = [form for e in suffixes for form in (e, e.removesuffix("s"), e.removesuffix("es"), plural_of(e))]
    categories = [kind for each in names for kind in (*hypernyms(each), noun_class(each) or each)]
    candidates = chain(
        ((name, key) for name in names for key in (normalise_label, canonical_label)),
        ((name, lambda label: canonical_label(_last_word(label))) for name in names if " " not in name),
        ((kind, canonical_label) for kind in categories),
    )
    for name, key in candidates:
        if matches := [label for label in labels if key(label) == key(name)]:
            return matches
    return []


def _last_word(label: str) -> str:
    return re.split(r"[\s_]", label)[-1]


def _list_objects(detections: Sequence[Detection], max_labels: int) -> str:
    """Return "two dogs and a kite", with whatever fills most of the picture first."""
    areas, counts = Counter[str](), Counter(each.label for each in detections)
    for each in detections:
        areas[each.label] += round(box_area(each.box))
    labels = [label for label, _ in areas.most_common(max_labels)]
    return join_with_and([count_phrase(label.replace("_", " "), counts[label]) for label in labels])


def caption_label(label: str) -> str:
    return f"{'An' if label[:1] in 'aeiouAEIOU' else 'A'} {label}."


def caption_detections(detections: Sequence[Detection]) -> str:
    words = _list_objects(detections, 2 * _MAX_ADDED_LABELS)
    return f"{words[0].upper()}{words[1:]}." if detections else ""


def extend_caption(caption: str, picture: Picture, detections: Sequence[Detection]) -> str:
    """Add the larger objects that a caption has missed. People are not added: a story has its own cast."""
    words, labels = re.findall(r"\w+", caption), {each.label for each in detections}
    pairs = map(" ".join, pairwise(["", *words]))
    mentioned = {"person", *(label for pair in pairs for label in match_labels(pair, labels))}
    min_area = _MIN_ADDED_AREA * picture.size[0] * picture.size[1]
    missed = [each for each in detections if box_area(each.box) >= min_area and each.label not in mentioned]
    if not missed:
        return caption
    if not caption:
        return caption_detections(missed)
    return f"{caption.rstrip('.!?')}, with {_list_objects(missed, _MAX_ADDED_LABELS)}."


@cache
def imagenet_classes() -> dict[str, str]:
    """Return the name of each of ImageNet's 1,000 synsets, in the order of pretrained models' classes."""
    lines = files("talewright.vision").joinpath("imagenet.tsv").read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines if not line.startswith("#"))


def class_name(label: str) -> str:
    """Return "goldfish" for "n01443537" and for "goldfish, Carassius auratus"."""
    return imagenet_classes().get(label, label).partition(", ")[0]
