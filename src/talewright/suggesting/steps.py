"""A story's next step: a planner proposes events, a realiser words them, and the reader checks the result."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, ClassVar, NamedTuple

from pydantic import BaseModel, Field

from talewright.checking.unfit import find_unfit
from talewright.reading.event_stories import EMPTY_SLOT, EventSentence, Tokens, tokenise
from talewright.reading.lexicon import verb_class
from talewright.story import Event
from talewright.suggesting.memory import StoryMemory
from talewright.writing.words import word_list

MAX_SUGGESTIONS = 3

_RECENT_VERBS = 3


class Neighbour(BaseModel, frozen=True):
    """A similar character from the training stories."""

    name: str
    story: str
    likeness: float
    """The cosine of the two characters' vectors."""


class Action(BaseModel, frozen=True):
    verb: str
    chance: float


class CharacterSummary(BaseModel, frozen=True):
    """A character's nearest neighbours and likeliest actions, according to the character model."""

    name: str
    neighbours: tuple[Neighbour, ...]
    actions: tuple[Action, ...]


def _omitted_if_none() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class Suggestion(BaseModel, frozen=True):
    """One result of `suggest`."""

    event: Event
    text: str
    speaker: str | None = _omitted_if_none()
    """The name of whoever says a reply."""
    why: str | None = _omitted_if_none()
    character: CharacterSummary | None = _omitted_if_none()


class Candidate(NamedTuple):
    """A planner's proposal: an event, sentences, or both. Characters are numbered by their cast index."""

    event: Tokens | None = None
    texts: Sequence[str] = ()
    """Alternative wordings, the best first."""
    why: str | None = None
    verb: str | None = None
    """If it has no event, the verb that its sentence must have."""


class Step(NamedTuple):
    """A candidate that passed the filter."""

    event: Event
    text: str
    why: str | None
    plan: str
    """The event in the story's own words."""


class Planner(ABC):
    """Proposes what happens next. A paper's `inference.load_planner(method, folder)` returns one."""

    @abstractmethod
    def propose(self, memory: StoryMemory, actor: str | None, seed: int) -> Iterable[Candidate]:
        """Return candidates, the best first. `actor` is the token of a character who must be the subject."""

    def summarise(self, memory: StoryMemory, actor: str) -> CharacterSummary | None:
        return None

    def warn_of_unknown(self, words: Tokens) -> None:  # noqa: B027 (most planners read no description)
        """Warn of the words in a character's description that the model cannot use."""


class Realiser(ABC):
    """Turns events into sentences. A paper's `inference.load_realiser(method, folder)` returns one."""

    batch_size: ClassVar[int] = 8
    """How many events it words in about the time of one."""

    @abstractmethod
    def realise(self, sentences: Sequence[EventSentence], memory: StoryMemory, seed: int) -> list[list[str]]:
        """Return alternative wordings of each sentence's first event, the best first."""


def same_event(event: Tokens, other: Tokens, *, verb_by_class: bool = False) -> bool:
    """Whether the two have the same subject, verb (or VerbNet class) and object."""
    verbs = {(verb_by_class and verb_class(verb)) or verb for verb in (event[1], other[1])}
    return len(verbs) == 1 and (event[0], event[2]) == (other[0], other[2])


def uneventful_verbs() -> frozenset[str]:
    """Return the verbs, such as "be" and "have", that do not move a story on."""
    return word_list("no_step")


def next_steps(
    planner: Planner, realiser: Realiser | None, memory: StoryMemory, actor: str | None, seed: int
) -> Iterator[Step]:
    """Yield steps that are new to the story and fit for a child, each with a different verb."""
    history = [event for sentence in memory.story.sentences for event in sentence.events]
    seen = {event[:3] for event in history}
    used_verbs = {event[1] for event in history[-_RECENT_VERBS:]}
    proposed = planner.propose(memory, actor, seed)
    candidates = (each for each in proposed if not each.event or each.event[1] not in used_verbs)
    for candidate in _realise(candidates, realiser, memory, seed) if realiser else candidates:
        for text in candidate.texts:
            if text in memory.text or _is_malformed(text) or find_unfit(text, memory.text):
                continue
            if not (found := _read_back(candidate, text, memory, actor)):
                continue
            event, tokens = found
            if tokens[:3] not in seen and tokens[1] not in used_verbs:
                used_verbs.add(tokens[1])
                plan = ", ".join(memory.name_of(token) for token in tokens if token != EMPTY_SLOT)
                yield Step(event, text, candidate.why, plan)
                break


def _realise(
    candidates: Iterator[Candidate], realiser: Realiser, memory: StoryMemory, seed: int
) -> Iterator[Candidate]:
    """Give each candidate the realiser's sentences. One that has only text is first parsed for its event."""

    def with_event(candidate: Candidate) -> Candidate:
        found = filter(None, (_read_back(candidate, text, memory, None) for text in candidate.texts))
        return candidate._replace(event=next((tokens for _, tokens in found), candidate.event))

    planned = (each for each in map(with_event, candidates) if each.event)
    while batch := list(islice(planned, realiser.batch_size)):
        sentences = [memory.event_sentence(each.event) for each in batch if each.event]
        for candidate, texts in zip(batch, realiser.realise(sentences, memory, seed), strict=True):
            yield candidate._replace(texts=texts)


def _read_back(
    candidate: Candidate, text: str, memory: StoryMemory, actor: str | None
) -> tuple[Event, Tokens] | None:
    """Parse the text, and return its event if that is the one that was planned."""
    for event, tokens in memory.extract_events(text):
        if candidate.event:
            matches = same_event(candidate.event, tokens, verb_by_class=True)
        else:
            matches = candidate.verb in (None, tokens[1])
        if matches and actor in (None, tokens[0]) and tokens[0] != tokens[2]:
            return event, tokens
    return None


def _is_malformed(text: str) -> bool:
    """Whether the sentence breaks off, or repeats a content word."""
    words = [word for word in tokenise(text) if word.isalpha()]
    content = [word for word in words if word not in word_list("stop_words")]
    return not words or words[-1] in word_list("no_last_word") or len({*content}) < len(content)
