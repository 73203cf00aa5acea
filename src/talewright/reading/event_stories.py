"""A story boiled down for the models that plan: tokens, from which each of the paper's forms follows.

A character is "<CHAR>k" throughout, where k is their place in the cast. Sentences with speech are left out.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel

from talewright.reading.corpus.loading import CorpusStory
from talewright.reading.reader import read_pages, reader_version
from talewright.reading.records import CastMember, Reading
from talewright.reading.representations import EventEncoder, Granularity, TextUnit, text_units
from talewright.runtime import parser
from talewright.runtime.memo import cached_map

Tokens = tuple[str, ...]
TokenForm = Literal["words", "numbered", "generalised"]
CUTS: tuple[Granularity, ...] = get_args(Granularity)

EMPTY_SLOT = "∅"
CHARACTER_PREFIX = "<CHAR>"

_TOKEN = re.compile(r"<[A-Z]+>\d*|[\w'.-]*\w\.n\.\d\d|'s\b|\w+(?:-\w+)*(?:'(?!s\b)\w+)?|[^\w\s\"“”]")
_MOST_EVENTS = 4


class EventSentence(NamedTuple):
    """A sentence or clause that has an event."""

    text: str
    numbered: Tokens
    generalised: Tokens
    events: tuple[Tokens, ...]
    """Subject, verb, object and modifier."""
    generalised_events: tuple[Tokens, ...]


class CastEntry(NamedTuple):
    name: str
    pronouns: str | None = None
    is_group: bool = False
    kind: Tokens = ()
    described: Tokens = ()


class EventStory(BaseModel, frozen=True):
    title: str = ""
    cast: tuple[CastEntry, ...]
    sentences: tuple[EventSentence, ...]
    things: dict[str, str] = {}
    """The story's own words for each token of a thing or place, the last mentioned last."""
    past: bool = True
    """Whether it is mostly told in the past tense."""

    def tokens(self, telling: EventSentence, form: TokenForm) -> Tokens:
        if form == "words":
            return tokenise(telling.text)
        return telling.numbered if form == "numbered" else telling.generalised

    def events(self, telling: EventSentence, form: TokenForm) -> tuple[Tokens, ...]:
        if form == "generalised":
            return telling.generalised_events
        if form == "numbered":
            return telling.events
        return tuple(tuple(map(self._named, event)) for event in telling.events)

    def _named(self, token: str) -> str:
        place = character_index(token)
        return token if place is None else head_token(self.cast[place].name)


def to_event_story(reading: Reading, cut: Granularity, title: str = "") -> EventStory:
    units = [unit for _, unit in text_units(reading, cut) if _is_told(unit, cut)]
    words, numbered, general = (
        EventEncoder.of(reading, kind, units) for kind in ("words", "numbered", "generalised")
    )
    numbered.numbers = general.numbers = {f"@{member.id}": place for place, member in enumerate(reading.cast)}
    sentences = (
        EventSentence(
            words.text(unit),
            tokenise(numbered.text(unit)),
            tokenise(general.text(unit)),
            _event_tokens(numbered.events(unit)),
            _event_tokens(general.events(unit)),
        )
        for unit in units
    )
    tags = Counter(word.tag for unit in units for word in unit.words)
    return EventStory(
        title=title,
        cast=tuple(map(_role_of, reading.cast)),
        sentences=tuple(sentences),
        things=_things(reading, words.types),
        past=tags["VBD"] >= tags["VBZ"] + tags["VBP"],
    )


def _role_of(member: CastMember) -> CastEntry:
    kind = tokenise(member.kind or ("" if member.named else head_token(member.name)))
    described = tuple(dict.fromkeys(tokenise(" ".join(member.profile.described))))
    return CastEntry(member.name, member.pronouns, member.count != 1, kind, described)


def _things(reading: Reading, names: Iterable[str]) -> dict[str, str]:
    mentioned = [*names, *(thing.name for sentence in reading.sentences for thing in sentence.things)]
    things: dict[str, str] = {}
    for name in mentioned:
        things.pop(head_token(name), None)
        things[head_token(name)] = name
    return things


def tokenise(text: str) -> Tokens:
    found = _TOKEN.findall(text.replace("’", "'"))
    return tuple(token if token.startswith("<") else token.lower() for token in found)


def head_token(phrase: str) -> str:
    """Return the one token that stands for a slot's words: "bear" for "teddy bear"."""
    return phrase if phrase.startswith("<") else phrase.rpartition(" ")[2].lower()


def character_index(token: str) -> int | None:
    """Return a character's number, or None for any other token."""
    number = token.removeprefix(CHARACTER_PREFIX)
    return int(number) if number != token and number.isdigit() else None


def renumber_characters(tokens: Iterable[str], met: list[str]) -> Tokens:
    """Number the characters in the order in which they come, going on from `met`, which gains them."""
    result = []
    for token in tokens:
        if token.startswith(CHARACTER_PREFIX) and token not in met:
            met.append(token)
        result.append(
            f"{CHARACTER_PREFIX}{met.index(token)}" if token.startswith(CHARACTER_PREFIX) else token
        )
    return tuple(result)


def _is_told(unit: TextUnit, cut: Granularity) -> bool:
    if not unit.events or any(word.speech for word in unit.words[0].sent.words):
        return False
    # "Mia thought", cut from what she thought, is no model for a sentence.
    complements = (other for word in unit.words for other in word.children_by("ccomp"))
    return cut != "clauses" or all(other in unit.words for other in complements)


def _event_tokens(events: Sequence[Sequence[str | None]]) -> tuple[Tokens, ...]:
    return tuple(tuple(head_token(slot or EMPTY_SLOT) for slot in event) for event in events[:_MOST_EVENTS])


# MERGED A corpus as outlines. Each story is read once, on whichever core is free, and then comes from the cache.


def to_event_stories(stories: Sequence[CorpusStory], cut: Granularity) -> list[EventStory]:
    parser.model_location()  # Fetched here, so that the processes do not each show it.
    texts = [(story.title or "", story.pages) for story in stories]
    results = cached_map(_outlined, texts, name="outlines", version=reader_version(), label="Finding events")
    return [EventStory.model_validate_json(each.split("\n")[CUTS.index(cut)]) for each in results]


def _outlined(story: tuple[str, Sequence[str]]) -> str:
    """Return a line of JSON for each cut, since parsing takes far longer than cutting."""
    title, pages = story
    reading = read_pages(pages)
    return "\n".join(to_event_story(reading, cut, title).model_dump_json() for cut in CUTS)
