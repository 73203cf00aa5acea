"""The published AESOP stories as panels, with limb angles sorted into clusters."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from talewright.corpora.aesop import AesopPanel, AesopStory, Clip
from talewright.draw.aesop.clip_art import BACKGROUNDS, as_book, nouns_for
from talewright.draw.aesop.clip_table import clip_table
from talewright.draw.aesop.from_books import PLACE_PREFIX
from talewright.draw.aesop.panels import Board, Item, Panel, Picture, Word
from talewright.draw.staging.english import plural_of
from talewright.errors import StoryWarning
from talewright.files.books import Book
from talewright.nn.vocabulary import split_words
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH

Centres = tuple[tuple[float, ...], ...]
"""Each pose cluster's cosines and sines of the limb angles."""

_CLUSTERS = 20


def pose_clusters(stories: Iterable[AesopStory]) -> Centres:
    """Angles go round, so they are clustered as points on circles. The seed is fixed, for scores to agree."""
    from sklearn.cluster import KMeans

    poses = sorted(clip.angles for clip in _clips(stories) if clip.angles)
    if not poses:
        return ()
    clusters = KMeans(min(_CLUSTERS, len(set(poses))), n_init=3, random_state=0)
    return tuple(map(tuple, clusters.fit(_on_circles(poses)).cluster_centers_.round(4).tolist()))


def boards_of(stories: Sequence[AesopStory], centres: Centres) -> list[Board]:
    kinds = {clip.identity: clip for clip in _clips(stories)}
    words, table = _lexicon(kinds), np.array(centres)
    people = {id: _names(clip) for id, clip in sorted(kinds.items()) if clip.kind == "human"}
    return [
        Board(
            name_of(story),
            "published",
            [Panel(each.text, _words(each.text, words), _picture(each, table)) for each in story.panels],
            people,
            partial(_book, story),
        )
        for story in stories
    ]


def name_of(story: AesopStory) -> str:
    return f"aesop {story.id}"


def _book(story: AesopStory) -> Book:
    with warnings.catch_warnings(action="ignore", category=StoryWarning):
        return Book(as_book(story))


def _clips(stories: Iterable[AesopStory]) -> Iterable[Clip]:
    return (clip for story in stories for panel in story.panels for clip in panel.clips)


def _on_circles(poses: Sequence[Sequence[float]]) -> NDArray[np.float64]:
    return np.concatenate([np.cos(poses), np.sin(poses)], axis=1)


def _names(person: Clip) -> tuple[str, ...]:
    return _first_names(person) or (f"the {nouns_for(person.name)[0]}",)


def _first_names(clip: Clip) -> tuple[str, ...]:
    person = clip_table().people.get(clip.name)
    return person.names if person else ()


def _picture(panel: AesopPanel, centres: NDArray[np.float64]) -> Picture:
    def item(clip: Clip) -> Item:
        pose = None if clip.pose is None else f"animal {clip.pose}"
        if clip.angles and len(centres):
            pose = f"cluster {((centres - _on_circles([clip.angles])) ** 2).sum(1).argmin()}"
        x, y = min(max(clip.x / SCENE_WIDTH, 0), 1), min(max(clip.y / SCENE_HEIGHT, 0), 1)
        expression = None if clip.expression is None else str(clip.expression)
        return Item(clip.identity, nouns_for(clip.name)[0], x, y, clip.depth, clip.flip, pose, expression)

    place = Item(PLACE_PREFIX + BACKGROUNDS.get(panel.background, str(panel.background)))
    return Picture(place, tuple(map(item, panel.clips)))


def _lexicon(kinds: Mapping[str, Clip]) -> dict[str, Word]:
    words = {name: Word(name, (PLACE_PREFIX + name,)) for name in BACKGROUNDS.values()}

    def add(word: Word) -> None:
        before = words.get(word.text, Word(""))
        words[word.text] = word._replace(means=tuple(dict.fromkeys(before.means + word.means)))

    for id, clip in sorted(kinds.items()):
        for noun in (noun for noun in nouns_for(clip.name) if " " not in noun):
            add(Word(noun, (id,), "name" if _first_names(clip) else "noun"))
            if clip.kind != "human":
                add(Word(plural_of(noun), (id,), "plural"))
    return words


def _words(text: str, lexicon: Mapping[str, Word]) -> tuple[Word, ...]:
    words = split_words(text.replace("“", '"').replace("”", '"'))
    parts = (part for word in words for part in ((word[:-2], "'s") if word.endswith("'s") else (word,)))
    return tuple(lexicon.get(part) or Word(part) for part in parts)
