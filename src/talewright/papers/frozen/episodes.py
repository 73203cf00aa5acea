"""Frozen's tasks: Open-Ended and Real-Name from any labelled pictures, and Fast-VQA from boxes."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from talewright.errors import StoryError
from talewright.research.datasets.boxes import AnnotatedImage
from talewright.vision.boxes import Annotation
from talewright.vision.few_shot.settings import EpisodeSettings
from talewright.vision.labels import class_name
from talewright.vision.pictures import LabelledImage, Picture

# The first five are the paper's.
NONSENSE = ("dax", "blicket", "shously", "slation", "perpo", "wug", "fep", "toma", "zorb", "modi")

_SHORTEST_SIDE = 32
_CLEARLY_BIGGER = 2

_Album = Mapping[str, Mapping[str, Sequence[Picture]]]
"""For each label, the pictures of it in each photo."""


class Episode(NamedTuple):
    supports: tuple[LabelledImage, ...]
    """In the order that they are shown, with the names that they have here."""
    picture: Picture
    answer: str
    question: str | None = None

    @property
    def names(self) -> list[str]:
        return sorted({each.label for each in self.supports})


def naming_episodes(examples: Sequence[LabelledImage], settings: EpisodeSettings) -> list[Episode]:
    """No two pictures of a class in an episode come from the same photo."""
    album, chance = _album(examples), random.Random(settings.seed)
    labels = sorted(label for label, photos in album.items() if len(photos) > settings.inner_shots)
    if len(labels) < settings.ways:
        raise StoryError(
            f"{settings.ways} ways need as many labels with {settings.inner_shots + 1} photos each, and the "
            f"data has {len(labels)}. Give more, or --set fewer ways or inner_shots."
        )
    episodes = []
    for _ in range(settings.episodes):
        names = _named(chance.sample(labels, settings.ways), settings, chance)
        label = chance.choice(list(names))
        picture = chance.choice(chance.choice(list(album[label].values())))
        episodes.append(Episode(_supports(album, names, picture, settings, chance), picture, names[label]))
    return episodes


def question_episodes(scenes: Sequence[AnnotatedImage], settings: EpisodeSettings) -> list[Episode]:
    """Each asks which of two things in a photo is further to one side, or bigger. None is asked twice."""
    crops = [
        LabelledImage(Picture(scene.picture.file, thing.box), thing.label)
        for scene in scenes
        for thing in filter(_is_plain_to_see, scene.objects)
    ]
    album, chance, episodes = _album(crops), random.Random(settings.seed), []
    for picture, things, *_ in scenes:
        counts = Counter(thing.label for thing in things)
        alone = [thing for thing in things if counts[thing.label] == 1 and _is_plain_to_see(thing)]
        known = [thing for thing in alone if len(album[class_name(thing.label)]) > settings.inner_shots]
        for pair in combinations(known, 2):
            for opposites in _comparisons(*pair):
                names = _named(chance.sample([class_name(each.label) for each in pair], 2), settings, chance)
                how, which = chance.choice(opposites)
                question = "Which is {}, the {} or the {}?".format(how, *chance.sample([*names.values()], 2))
                supports = _supports(album, names, picture, settings, chance)
                episodes.append(Episode(supports, picture, names[class_name(which.label)], question))
    if not episodes:
        raise StoryError(
            f"No photo has two things that {settings.inner_shots} other photos show too. "
            "Give more, or --set fewer inner_shots."
        )
    return chance.sample(episodes, min(settings.episodes, len(episodes)))


def _is_plain_to_see(thing: Annotation) -> bool:
    left, top, right, bottom = thing.box
    return not thing.is_difficult and min(right - left, bottom - top) >= _SHORTEST_SIDE


def _comparisons(
    one: Annotation, other: Annotation
) -> Iterator[tuple[tuple[str, Annotation], tuple[str, Annotation]]]:
    """Yield each clear difference, put both ways."""

    def area(thing: Annotation) -> float:
        return (thing.box[2] - thing.box[0]) * (thing.box[3] - thing.box[1])

    for first, second in ((one, other), (other, one)):
        if first.box[2] <= second.box[0]:
            yield ("on the left", first), ("on the right", second)
        if first.box[3] <= second.box[1]:
            yield ("higher up", first), ("lower down", second)
        if area(first) >= _CLEARLY_BIGGER * area(second):
            yield ("bigger", first), ("smaller", second)


def _album(examples: Sequence[LabelledImage]) -> _Album:
    album: dict[str, dict[str, list[Picture]]] = {}
    for picture, label in examples:
        album.setdefault(class_name(label), {}).setdefault(picture.name, []).append(picture)
    return album


def _named(labels: Sequence[str], settings: EpisodeSettings, chance: random.Random) -> dict[str, str]:
    if len(labels) > len(NONSENSE) and not settings.task.startswith("real"):
        raise StoryError(f"There are {len(NONSENSE)} nonsense names. For more ways, --set task=real-name.")
    # Drawn for real names too, so that both tasks have the same episodes.
    names = list(NONSENSE[: len(labels)])
    chance.shuffle(names)
    return dict(zip(labels, labels if settings.task.startswith("real") else names, strict=True))


def _supports(
    album: _Album, names: Mapping[str, str], asked: Picture, settings: EpisodeSettings, chance: random.Random
) -> tuple[LabelledImage, ...]:
    """The classes take turns."""
    shown = []
    for label, name in names.items():
        photos = [pictures for photo, pictures in album[label].items() if photo != asked.name]
        shown.append(
            [LabelledImage(chance.choice(each), name) for each in chance.sample(photos, settings.inner_shots)]
        )
    return tuple(each for turn in zip(*shown, strict=True) for each in turn) * settings.repeats
