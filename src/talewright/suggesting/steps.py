"""What `suggest` returns."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, ClassVar, NamedTuple

from pydantic import BaseModel, Field

from talewright.checking.unfit import find_unfit
from talewright.reading.event_stories import EMPTY_SLOT, EventSentence, Tokens, tokenise
from talewright.reading.lexicon import verb_class
from talewright.story import Event
from talewright.suggesting.memory import Memory
from talewright.writing.words import word_list

MAX_SUGGESTIONS = 3


def _optional() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class Neighbour(BaseModel, frozen=True):
    name: str
    story: str
    likeness: float
    """The cosine of the two characters' vectors."""


class Action(BaseModel, frozen=True):
    verb: str
    chance: float


class Portrait(BaseModel, frozen=True):
    """A character as the character model sees them."""

    name: str
    neighbours: tuple[Neighbour, ...]
    actions: tuple[Action, ...]


class Suggestion(BaseModel, frozen=True):
    event: Event
    text: str
    speaker: str | None = _optional()
    """The name of whoever says a reply."""
    why: str | None = _optional()
    character: Portrait | None = _optional()


_VERBS_IN_MIND = 3


class Idea(NamedTuple):
    """Characters are numbered by their place in the cast. It has an event, or texts, or both."""

    event: Tokens | None = None
    texts: Sequence[str] = ()
    """Versions of a sentence, the best first."""
    why: str | None = None
    verb: str | None = None
    """If it has no event, the verb that its sentence must have."""


class Step(NamedTuple):
    event: Event
    text: str
    why: str | None
    plan: str
    """The event in the story's own words."""


class Planner(ABC):
    @abstractmethod
    def ideas(self, memory: Memory, who: str | None, seed: int) -> Iterable[Idea]:
        """Return the best first. `who` is the token of the one who must act."""

    def portrait(self, memory: Memory, who: str) -> Portrait | None:
        return None

    def warn_of_unknown(self, words: Tokens) -> None:  # noqa: B027 (most planners read no description)
        """Say which words of a character's description are of no use."""


class Realiser(ABC):
    at_once: ClassVar[int] = 8
    """How many events it words in about the time of one."""

    @abstractmethod
    def sentences(self, tellings: Sequence[EventSentence], memory: Memory, seed: int) -> list[list[str]]:
        """Return versions of a sentence for each one's first event, the best first."""


def keeps(event: Tokens, told: Tokens, *, verb_by_class: bool = False) -> bool:
    """Whether the two have the same subject, verb and object."""
    verbs = {(verb_by_class and verb_class(verb)) or verb for verb in (event[1], told[1])}
    return len(verbs) == 1 and (event[0], event[2]) == (told[0], told[2])


def next_steps(
    planner: Planner, realiser: Realiser | None, memory: Memory, who: str | None, seed: int
) -> Iterator[Step]:
    """Yield steps that are new to the story and fit for a child, each with a verb of its own."""
    past = [event for telling in memory.outline.sentences for event in telling.events]
    done = {event[:3] for event in past}
    verbs = {event[1] for event in past[-_VERBS_IN_MIND:]}
    ideas = (
        idea for idea in planner.ideas(memory, who, seed) if not idea.event or idea.event[1] not in verbs
    )
    for idea in _worded(ideas, realiser, memory, seed) if realiser else ideas:
        for text in idea.texts:
            if text in memory.text or is_clumsy(text) or find_unfit(text, memory.text):
                continue
            found = _told(idea, text, memory, who)
            if found and found[1][:3] not in done and found[1][1] not in verbs:
                verbs.add(found[1][1])
                plan = ", ".join(memory.spelled(token) for token in found[1] if token != EMPTY_SLOT)
                yield Step(found[0], text, idea.why, plan)
                break


def dull_verbs() -> frozenset[str]:
    return word_list("no_step")


def _told(idea: Idea, text: str, memory: Memory, who: str | None) -> tuple[Event, Tokens] | None:
    """Return the sentence's event, if it is the one that was meant."""
    for event, tokens in memory.events_in(text):
        is_meant = (
            keeps(idea.event, tokens, verb_by_class=True) if idea.event else idea.verb in (None, tokens[1])
        )
        if is_meant and who in (None, tokens[0]) and tokens[0] != tokens[2]:
            return event, tokens
    return None


def _worded(ideas: Iterator[Idea], realiser: Realiser, memory: Memory, seed: int) -> Iterator[Idea]:
    def with_event(idea: Idea) -> Idea:
        read = (told[1] for text in idea.texts if (told := _told(idea, text, memory, None)))
        return idea._replace(event=next(read, idea.event))

    planned = (idea for idea in map(with_event, ideas) if idea.event)
    while batch := list(islice(planned, realiser.at_once)):
        tellings = [memory.telling_of(idea.event) for idea in batch if idea.event]
        for idea, texts in zip(batch, realiser.sentences(tellings, memory, seed), strict=True):
            yield idea._replace(texts=texts)


def is_clumsy(text: str) -> bool:
    """Whether it breaks off, or says a word twice."""
    words = [word for word in tokenise(text) if word.isalpha()]
    telling = [word for word in words if word not in word_list("stop_words")]
    return not words or words[-1] in word_list("no_last_word") or len({*telling}) < len(telling)
