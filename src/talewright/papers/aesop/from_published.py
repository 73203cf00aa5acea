"""The published AESOP stories as panels, with limb angles sorted into clusters."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from talewright.errors import StoryWarning
from talewright.files.books import Book
from talewright.papers.aesop.clip_art import BACKGROUNDS, as_book, nouns_for
from talewright.papers.aesop.clip_table import clip_table
from talewright.papers.aesop.from_books import PLACE_PREFIX
from talewright.papers.aesop.panels import Board, Item, Panel, Picture, Word
from talewright.reading.corpus.aesop import AesopPanel, AesopStory, Clip
from talewright.research.layers.vocabulary import split_words
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH
from talewright.story.phrases import plural_of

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


def boards_of(
    stories: Sequence[AesopStory], centres: Centres, known: Iterable[str] | None = None
) -> list[Board]:
    """`known` has the objects that words can mean. It must not come from a picture that is masked."""
    words = _lexicon(identities(stories) if known is None else known)
    table = np.array(centres)
    people = {clip.identity: _names(clip.name) for clip in _clips(stories) if clip.kind == "human"}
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


def identities(stories: Iterable[AesopStory]) -> set[str]:
    return {clip.identity for clip in _clips(stories)}


def name_of(story: AesopStory) -> str:
    return f"aesop {story.id}"


def _book(story: AesopStory) -> Book:
    with warnings.catch_warnings(action="ignore", category=StoryWarning):
        return Book(as_book(story))


def _clips(stories: Iterable[AesopStory]) -> Iterable[Clip]:
    return (clip for story in stories for panel in story.panels for clip in panel.clips)


def _on_circles(poses: Sequence[Sequence[float]]) -> NDArray[np.float64]:
    return np.concatenate([np.cos(poses), np.sin(poses)], axis=1)


def _names(doll: str) -> tuple[str, ...]:
    person = clip_table().people.get(doll)
    return (person and person.names) or (f"the {nouns_for(doll)[0]}",)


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


def _lexicon(known: Iterable[str]) -> dict[str, Word]:
    words = {name: Word(name, (PLACE_PREFIX + name,)) for name in BACKGROUNDS.values()}

    def add(word: Word) -> None:
        before = words.get(word.text, Word(""))
        words[word.text] = word._replace(means=tuple(dict.fromkeys(before.means + word.means)))

    for id in sorted(id for id in known if not id.startswith(PLACE_PREFIX)):
        name = id.partition("--")[0]
        person = clip_table().people.get(name)
        for noun in (noun for noun in nouns_for(name) if " " not in noun):
            add(Word(noun, (id,), "name" if person and person.names else "noun"))
            if not person:
                add(Word(plural_of(noun), (id,), "plural"))
    return words


def _words(text: str, lexicon: Mapping[str, Word]) -> tuple[Word, ...]:
    words = split_words(text.replace("“", '"').replace("”", '"'))
    parts = (part for word in words for part in ((word[:-2], "'s") if word.endswith("'s") else (word,)))
    return tuple(lexicon.get(part) or Word(part) for part in parts)
