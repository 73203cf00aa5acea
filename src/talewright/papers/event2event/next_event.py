"""What event2event and the count model share: their lessons, and how their events become a story's own."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel

from talewright.errors import StoryError
from talewright.papers.event2event.corpus import Stories
from talewright.papers.event2event.lessons import (
    ANY,
    ENDING,
    NEVER,
    Lesson,
    Wishes,
    by_number,
    placeholders,
    swapped,
    usual_words,
    vocabulary_of,
    with_stand_ins,
)
from talewright.papers.event2event.settings import EventCountSettings, VariantName
from talewright.papers.event2event.taste import appeal, sense_of, thing_wishes
from talewright.papers.event2event.variants import VARIANTS, Variant, lessons_of, question_after, tokens_in
from talewright.reading.event_stories import (
    CHARACTER_PREFIX,
    EMPTY_SLOT,
    EventStory,
    Tokens,
    head_token,
    renumber_characters,
)
from talewright.reading.lexicon import hypernyms, verb_class
from talewright.research.layers.vocabulary import Vocabulary
from talewright.suggesting.memory import Memory
from talewright.suggesting.steps import Idea, Planner, dull_verbs

_DRAWS = 256
_WHIM = 0.7


class Scheme(BaseModel, frozen=True, extra="forbid"):
    variant: VariantName
    words: tuple[str, ...]
    usual: dict[str, str]
    leanings: dict[str, dict[int, float]]

    @classmethod
    def of(cls, stories: Stories, settings: EventCountSettings, **more: object) -> Self:
        variant, leanings = VARIANTS[settings.variant], {}
        if variant.genre:
            from talewright.reading.representations import GenreModel

            texts = [" ".join(telling.text for telling in story.sentences) for story in stories.training]
            leanings = GenreModel(texts).topic_shares()
        genres = sorted({f"<GENRE>{topic}" for shares in leanings.values() for topic in shares})
        tokens = (token for story in stories.training for token in tokens_in(story, variant))
        return cls(
            variant=settings.variant,
            words=vocabulary_of(tokens, settings.words, genres).words,
            usual=usual_words(stories.training) if variant.form == "generalised" else {},
            leanings=leanings,
            **more,
        )


class NextEvents(Planner):
    config: Scheme
    vocabulary: Vocabulary

    @abstractmethod
    def surprises(self, lessons: Sequence[Lesson]) -> list[list[float]]:
        """Return -log p of each token of each target, and of its end."""

    @abstractmethod
    def expected(self, lessons: Sequence[Lesson]) -> list[Tokens]:
        """Return each one's target, written greedily."""

    @abstractmethod
    def drawn(
        self, lessons: Sequence[Lesson], wishes: Sequence[Wishes], seed: int
    ) -> list[tuple[Tokens, float]]:
        """Return a target for each by chance, with its score. There are wishes for each step."""

    @property
    def variant(self) -> Variant:
        return VARIANTS[self.config.variant]

    def lessons(self, story: EventStory) -> list[Lesson]:
        plain = lessons_of(story, self.variant, self.config.leanings)
        return [with_stand_ins(lesson, self.vocabulary.__contains__)[0] for lesson in plain]

    def ideas(self, memory: Memory, who: str | None, seed: int) -> Iterator[Idea]:
        if self.variant.pairing == "sentences":
            raise StoryError("This model was trained on whole sentences, and plans no events. Give another.")
        met: list[str] = []
        question = question_after(memory.outline, self.variant, self.config.leanings, met)
        question, meanings = with_stand_ins(question, self.vocabulary.__contains__)
        meanings = {token: word for token, word in meanings.items() if "+" not in token}
        # One who has to act must have a number that the model knows.
        meanings |= by_number(dict.fromkeys([*met, *filter(None, [who]), *memory.characters]))
        drawn = self.drawn([question] * _DRAWS, self._wishes(memory, who, meanings), seed)
        scores = {
            event: score + appeal(event, memory)
            for tokens, score in drawn
            if score > NEVER and (event := memory.refilled(swapped(tokens, meanings), self.config.usual))
        }
        chance = np.random.default_rng(seed)
        marks = (
            np.array([*scores.values()])
            + self._sense([*scores], memory)
            + chance.gumbel(0, _WHIM, len(scores))
        )
        return (Idea(event) for _, event in sorted(zip(-marks, scores, strict=True)))

    def _sense(self, events: Sequence[Tokens], memory: Memory) -> list[float]:
        """Copying lets any of the story's things follow any verb, so score them with nothing to copy."""
        in_form = (memory.outline.events(memory.telling_of(event), self.variant.form)[0] for event in events)
        lessons = [Lesson((), tuple(map(self._nearest, renumber_characters(event, [])))) for event in in_form]
        places = [self.vocabulary.to_ids(lesson.target) for lesson in lessons]
        return [
            sum(
                sense_of(surprise, place)
                for token, surprise, place in zip(lesson.target[2:], row[2:], numbers[2:], strict=False)
                if token != EMPTY_SLOT and not token.startswith(CHARACTER_PREFIX)
            )
            for lesson, row, numbers in zip(lessons, self.surprises(lessons), places, strict=True)
        ]

    def _nearest(self, token: str) -> str:
        return next((each for each in (token, *hypernyms(token)) if each in self.vocabulary), token)

    def _wishes(self, memory: Memory, who: str | None, meanings: dict[str, str]) -> list[Wishes]:
        actors = [who] if who else memory.characters
        if self.variant.form == "words":
            actors = [head_token(memory.spelled(token)) for token in actors]
            meanings = {
                token: word for token, word in meanings.items() if not token.startswith(CHARACTER_PREFIX)
            }
        able = [token for token, meaning in meanings.items() if meaning in actors]
        able += [token for token in actors if not token.startswith(CHARACTER_PREFIX)]
        never = placeholders(self.vocabulary) | {ENDING: NEVER}
        other = never | dict.fromkeys(meanings, 0.0) | thing_wishes(memory)
        subject = {ANY: NEVER} | dict.fromkeys(able, 0.0) if actors else other | {EMPTY_SLOT: NEVER}
        dull = (token for verb in dull_verbs() for token in (verb, verb_class(verb) or EMPTY_SLOT))
        return [subject, never | dict.fromkeys(dull, NEVER), other, other]
