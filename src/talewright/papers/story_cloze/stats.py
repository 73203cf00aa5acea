"""What a corpus is like: its lengths, its events and its titles."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from talewright.files.language import warn_if_not_english
from talewright.reading.corpus.loading import CorpusStory, load_corpus
from talewright.reading.lexicon import hypernyms
from talewright.reading.reader import read_pages
from talewright.reading.records import Record
from talewright.runtime.progress import progress

LONGEST_NGRAM = 5

_WORD = re.compile(r"\w+(?:['’-]\w+)*")


class Length(Record):
    sentences: int
    mean_words: float
    mean_characters: float


class PositionLength(Length):
    position: int
    """From 1."""


class Count(Record):
    text: str
    count: int


class CorpusStats(Record):
    stories: int
    sentences: int
    words: int
    vocabulary: int
    length_by_position: tuple[PositionLength, ...]
    ending_length: dict[str, Length]
    """For Story Cloze pairs with answers: "right" and "wrong"."""
    top_events: tuple[Count, ...]
    top_event_nouns: tuple[Count, ...]
    """Nouns that WordNet files under event or process, such as "trip"."""
    title_ngrams: dict[int, tuple[Count, ...]]
    unread: dict[str, str]


def corpus_stats(path: str | os.PathLike[str], *, top: int = 50) -> CorpusStats:
    """Describe a ROCStories or Story Cloze table, or a folder of drafts. `top` is the length of each list."""
    corpus = load_corpus(Path(path))
    corpus.warn_of_unread()
    stories = corpus.stories
    warn_if_not_english(" ".join(story.pages[0] for story in stories))
    by_position = defaultdict(list)
    for story in stories:
        for position, sentence in enumerate(story.sentences, 1):
            if sentence:
                by_position[position].append(sentence)
    words = Counter(word for story in stories for word in _words(" ".join(story.sentences)))
    verbs, nouns = _count_events(stories)
    titles = [_words(story.title) for story in stories if story.title]
    return CorpusStats(
        stories=len(stories),
        sentences=sum(map(len, by_position.values())),
        words=words.total(),
        vocabulary=len(words),
        length_by_position=tuple(
            PositionLength(position=position, **dict(_length(sentences)))
            for position, sentences in sorted(by_position.items())
        ),
        ending_length=_ending_lengths(stories),
        top_events=_top(verbs, top),
        top_event_nouns=_top(nouns, top),
        title_ngrams={size: _top(_ngrams(titles, size), top) for size in range(1, LONGEST_NGRAM + 1)},
        unread=corpus.unread,
    )


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def _length(sentences: Sequence[str]) -> Length:
    return Length(
        sentences=len(sentences),
        mean_words=round(fmean(len(_words(sentence)) for sentence in sentences), 2),
        mean_characters=round(fmean(map(len, sentences)), 2),
    )


def _ending_lengths(stories: Iterable[CorpusStory]) -> dict[str, Length]:
    endings = defaultdict(list)
    for story in stories:
        if story.pair and story.pair.right is not None:
            endings["right"].append(story.pair.endings[story.pair.right])
            endings["wrong"].append(story.pair.endings[1 - story.pair.right])
    return {side: _length(sentences) for side, sentences in endings.items()}


def _count_events(stories: Sequence[CorpusStory]) -> tuple[Counter[str], Counter[str]]:
    verbs: Counter[str] = Counter()
    nouns: Counter[str] = Counter()
    with progress("Reading the stories", len(stories)) as advance:
        for story in stories:
            for sentence in read_pages(story.pages).sentences:
                # "Mia and Ben ran" is two events, but one use of the verb.
                verbs.update({event.verb for event in sentence.events} - {"be"})
                nouns.update({thing.noun for thing in sentence.things})
            advance(1)
    return verbs, Counter({noun: n for noun, n in nouns.items() if {"event", "process"} & {*hypernyms(noun)}})


def _ngrams(titles: Iterable[list[str]], size: int) -> Counter[str]:
    return Counter(
        " ".join(title[start : start + size]) for title in titles for start in range(len(title) - size + 1)
    )


def _top(counts: Counter[str], top: int) -> tuple[Count, ...]:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return tuple(Count(text=text, count=count) for text, count in ranked[:top])
