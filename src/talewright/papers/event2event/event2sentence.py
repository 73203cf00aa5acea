"""event2sentence (Martin et al., AAAI 2018): a seq2seq from an event to a sentence, with beam search."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from pydantic import PositiveInt

from talewright.papers.event2event import translator
from talewright.papers.event2event.corpus import stories_to_learn
from talewright.papers.event2event.lessons import (
    NEVER,
    TENSES,
    Lesson,
    by_number,
    placeholders,
    swapped,
    usual_words,
    vocabulary_of,
    with_stand_ins,
)
from talewright.papers.event2event.settings import Event2SentenceSettings, EventForm
from talewright.papers.event2event.variants import LONGEST_SENTENCE
from talewright.reading.event_stories import (
    EMPTY_SLOT,
    EventSentence,
    EventStory,
    TokenForm,
    Tokens,
    renumber_characters,
)
from talewright.reading.lexicon import base_form, verb_class
from talewright.reading.representations import Granularity
from talewright.research.training.run import Run
from talewright.suggesting.memory import Memory
from talewright.suggesting.steps import Realiser

_BEAM = 5


class Config(translator.Config, frozen=True):
    events: EventForm
    cut: Granularity
    common: PositiveInt
    usual: dict[str, str]


def form_of(events: EventForm) -> TokenForm:
    return "generalised" if events == "all-generalised" else events


def plain_lesson(story: EventStory, telling: EventSentence, events: EventForm, met: list[str]) -> Lesson:
    told = story.events(telling, form_of(events))[: None if events == "all-generalised" else 1]
    source = (TENSES[story.past], *renumber_characters(chain.from_iterable(told), met))
    return Lesson(
        source, renumber_characters(story.tokens(telling, form_of(events))[:LONGEST_SENTENCE], [*met])
    )


class Event2Sentence(translator.Translator, Realiser):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.config, self.form = config, form_of(config.events)
        self._common = frozenset(config.words[: config.common])
        self._never = placeholders(self.vocabulary) | {EMPTY_SLOT: NEVER}

    def lesson(self, story: EventStory, telling: EventSentence) -> tuple[Lesson, dict[str, str]]:
        """Also return what its numbered tokens stand for."""
        met: list[str] = []
        lesson, meanings = with_stand_ins(plain_lesson(story, telling, self.config.events, met), self._knows)
        return lesson, meanings | by_number(met)

    def versions(self, story: EventStory, tellings: Sequence[EventSentence]) -> list[list[Tokens]]:
        """Return each one's beam in the model's own form. Those that leave out least of the event lead."""
        lessons, meanings = zip(*(self.lesson(story, telling) for telling in tellings), strict=True)
        wishes = [
            self._never | {token: 0.0 for token in (*each, *lesson.source[1:]) if token != EMPTY_SLOT}
            for lesson, each in zip(lessons, meanings, strict=True)
        ]
        beams = self.likeliest(lessons, LONGEST_SENTENCE, beam=_BEAM, wishes=wishes)
        return [
            _fullest_first([swapped(tokens, each) for tokens in beam], story.events(telling, self.form)[0])
            for telling, beam, each in zip(tellings, beams, meanings, strict=True)
        ]

    def filled(self, versions: Sequence[Tokens], telling: EventSentence, memory: Memory) -> list[str]:
        sentences = []
        for tokens in versions:
            own = _own_words(tokens, telling) if self.form == "generalised" else tokens
            whole = own if self.form == "numbered" else memory.refilled(own, self.config.usual)
            sentences.append(whole and memory.sentence(whole))
        return [sentence for sentence in sentences if sentence]

    def sentences(self, tellings: Sequence[EventSentence], memory: Memory, seed: int) -> list[list[str]]:
        beams = self.versions(memory.outline, tellings)
        return [self.filled(beam, telling, memory) for beam, telling in zip(beams, tellings, strict=True)]

    def _knows(self, token: str) -> bool:
        # A class has no inflections to stand in for, and a numbered token is a stand-in already.
        return token in self._common or not token.replace("-", "").isalpha()


def _fullest_first(versions: Sequence[Tokens], event: Tokens) -> list[Tokens]:
    def left_out(tokens: Tokens) -> tuple[int, bool]:
        verbs = [base_form(token, "verb") or token for token in tokens]
        present = {
            EMPTY_SLOT,
            *tokens,
            *verbs,
            *map(verb_class, verbs),
            *(base_form(t, "noun") for t in tokens),
        }
        return sum(slot not in present for slot in event[:3]), event[3] not in present

    return sorted(versions, key=left_out)


def _own_words(tokens: Tokens, telling: EventSentence) -> Tokens:
    """Put the events' own nouns back, in their order where several are of one class."""
    slots = [*zip(chain(*telling.generalised_events), chain(*telling.events), strict=True)]
    words = []
    for token in tokens:
        slot = next((slot for slot in slots if slot[0] == token), None)
        if slot:
            slots.remove(slot)
        words.append(slot[1] if slot else token)
    return tuple(words)


build = Event2Sentence


def fit(data: Path, settings: Event2SentenceSettings, run: Run) -> Event2Sentence:
    stories = stories_to_learn(data, settings.cut, settings.held_out, run)
    plain = (
        plain_lesson(story, telling, settings.events, [])
        for story in stories.training
        for telling in story.sentences
    )
    tokens = (token for each in plain for token in (*each.target, *{*each.source} - {*each.target}))
    model = Event2Sentence(
        Config(
            words=vocabulary_of(tokens, settings.words).words,
            shape=settings.lstm_config,
            events=settings.events,
            cut=settings.cut,
            common=settings.common,
            usual=usual_words(stories.training) if form_of(settings.events) == "generalised" else {},
        )
    )
    training, validation = (
        [model.lesson(story, telling)[0] for story in part for telling in story.sentences]
        for part in (stories.training, stories.validation)
    )
    model.learn(training, validation, settings, run)
    return model
