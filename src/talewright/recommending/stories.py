"""A library built from the text of stories, whose characters, things, places and themes are its facts."""

import hashlib
import json
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from talewright.drawing.staging.vocabulary import word_set
from talewright.reading.corpus.loading import load_corpus
from talewright.reading.lexicon import is_common_word, is_first_name, noun_class
from talewright.reading.reader import read_pages, reader_version
from talewright.reading.records import Reading
from talewright.recommending.library import Library, Volume, make_fact, title_key, without_suffix
from talewright.runtime import parser
from talewright.runtime.memo import cached_map
from talewright.story import Character
from talewright.story.phrases import count_phrase, fold_text

_SUBJECTS = Path(__file__).with_name("subjects.toml")
_CONCRETE_CLASSES = ("animal", "artifact", "food", "plant", "object")
_MAX_FACTS = {"character": 2, "name": 3, "kind": 5, "thing": 4, "scene": 2, "theme": 4}
_TITLE_WEIGHT = 5
"""The number of mentions that a word in the title counts as."""
_FULL_WEIGHT = 8
"""The number of mentions at which a fact has its full strength."""


class LibraryStory(NamedTuple):
    key: str
    title: str
    pages: Sequence[str]
    author: str = ""
    id: str = ""
    cast: Sequence[Character] = ()


def read_stories(folder: Path) -> Library:
    """Stories of one title are versions of one book."""
    corpus = load_corpus(folder, tables=False)
    corpus.warn_of_unread()
    stories = []
    for each in corpus.stories:
        title = each.title or re.sub(r"[_-]+", " ", Path(each.id).stem)
        key = book_key(title, title_key(title))
        stories.append(LibraryStory(key, title, each.pages, each.author, each.id, each.cast))
    return build_library(stories)


def book_key(title: str, disambiguator: str) -> str:
    return f"{title_key(without_suffix(title))}|{disambiguator}"


def build_library(stories: Sequence[LibraryStory]) -> Library:
    parser.model_location()  # Fetched here, so that the worker processes do not each fetch it.
    source = _SUBJECTS.read_bytes() + Path(__file__).read_bytes()
    version = reader_version() + hashlib.sha256(source).hexdigest()
    texts = [(story.title, tuple(story.pages), tuple(story.cast)) for story in stories]
    found = cached_map(_extract_facts, texts, name="subjects", version=version, label="Reading the stories")
    shares: dict[tuple[str, str, str], float] = {}
    versions, spellings = defaultdict(list), dict[str, str]()
    for story, subjects in zip(stories, map(json.loads, found), strict=True):
        versions[story.key].append(story)
        for relation, name, share in [*subjects, *([("author", story.author, 0.3)] if story.author else [])]:
            fact = (story.key, relation, spellings.setdefault(fold_text(name), name))
            shares[fact] = max(share, shares.get(fact, 0))
    volumes = [
        Volume(key, same[0].title, same[0].author, tuple(story.id for story in same))
        for key, same in versions.items()
    ]
    return Library(volumes, [make_fact(*fact, share) for fact, share in shares.items()])


def _extract_facts(story: tuple[str, Sequence[str], Sequence[Character]]) -> str:
    """Return JSON: the relation, name and share of each fact."""
    title, pages, cast = story
    reading = read_pages(pages, cast)
    words = Counter(word.lemma.lower() for sentence in reading.sentences for word in sentence.words)
    title_words = {
        form
        for word in fold_text(title).split()
        for form in (word, word.removesuffix("'s").removesuffix("s"))
    }
    weights: dict[str, Counter[str]] = defaultdict(Counter)
    for relation, name, weight in [
        *_cast_facts(reading, title_words),
        *_thing_facts(reading, title_words),
        *_topic_facts(words, title_words),
    ]:
        weights[relation][name] += weight
    for name in weights["kind"]:
        del weights["thing"][name]
    return json.dumps(
        [
            (relation, name, min(weight / _FULL_WEIGHT, 1))
            for relation, limit in _MAX_FACTS.items()
            for name, weight in weights[relation].most_common(limit)
        ]
    )


def _cast_facts(reading: Reading, title_words: set[str]) -> Iterator[tuple[str, str, int]]:
    mentions = Counter(mention.character for sentence in reading.sentences for mention in sentence.mentions)
    for member in reading.cast:
        name = member.name.lower()
        weight = mentions[member.id] + _TITLE_WEIGHT * bool(
            title_words & {*fold_text(name).split(), member.kind}
        )
        if weight < 2:
            continue
        # Hare is only a hare, and Amma anyone's mother.
        is_proper_name = member.named and name not in {member.kind, *_too_common()}
        if is_proper_name and (is_first_name(member.name) or not is_common_word(name)):
            is_hero = member is reading.cast[0] or fold_text(name) in title_words
            yield "character" if is_hero else "name", member.name, weight
        if member.kind and member.kind not in _too_common():
            yield "kind", _with_article(member.kind), weight


def _thing_facts(reading: Reading, title_words: set[str]) -> Iterator[tuple[str, str, int]]:
    excluded = _too_common().union(*_subject_lists()["places"].values())
    nouns = Counter(thing.name.lower() for sentence in reading.sentences for thing in sentence.things)
    for noun, count in nouns.items():
        weight = count + _TITLE_WEIGHT * (noun in title_words)
        if weight > 2 and noun_class(noun) in _CONCRETE_CLASSES and noun not in excluded:
            yield "thing", _with_article(noun), weight


def _topic_facts(words: Counter[str], title_words: set[str]) -> Iterator[tuple[str, str, int]]:
    for relation, section in (("theme", "themes"), ("scene", "places")):
        for name, cues in _subject_lists()[section].items():
            used, in_title = [words[cue] for cue in cues if words[cue]], not title_words.isdisjoint(cues)
            is_clear = len(used) > 1 and sum(used) > 2 if relation == "theme" else sum(used) > 1
            if in_title or is_clear:
                yield relation, name, sum(min(count, 3) for count in used) + _TITLE_WEIGHT * in_title


def _with_article(noun: str) -> str:
    if noun in ("sun", "moon"):
        return f"the {noun}"
    return count_phrase(noun, 1, word_set("things", "uncountable")).removeprefix("some ")


@cache
def _subject_lists() -> dict[str, dict[str, list[str]]]:
    sections = tomllib.loads(_SUBJECTS.read_text(encoding="utf-8"))
    return {name: {key: text.split() for key, text in lists.items()} for name, lists in sections.items()}


@cache
def _too_common() -> frozenset[str]:
    return frozenset(_subject_lists()["other"]["too_common"])
