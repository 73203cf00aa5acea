"""The baseline for the next event: counts of each slot's token, with interpolated Kneser-Ney smoothing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeInt, PositiveInt

from talewright.papers.event2event.corpus import Stories, require_examples, stories_to_learn
from talewright.papers.event2event.lessons import Lesson, Wishes, leaning_of
from talewright.papers.event2event.next_event import NextEvents, Scheme
from talewright.papers.event2event.settings import EventCountSettings
from talewright.papers.event2event.variants import LONGEST_SENTENCE, SLOTS, VARIANTS
from talewright.reading.event_stories import Tokens
from talewright.research.kneser_ney import Context, KneserNey
from talewright.research.layers.vocabulary import BOS, EOS, PAD, UNK, Vocabulary
from talewright.research.training.learners import Learner
from talewright.runtime.checkpoints import read_config, report_model_errors, write_config

if TYPE_CHECKING:
    from talewright.research.training.run import Run


class Counts(Scheme, frozen=True):
    seen: list[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt, PositiveInt]]
    """A context, a token, and how often."""


class EventCounts(NextEvents):
    config: Counts

    def __init__(self, config: Counts) -> None:
        self.config, self.vocabulary = config, Vocabulary(config.words)
        self.ngrams = KneserNey(config.seen, np.full(len(self.vocabulary), 1 / len(self.vocabulary)))

    @classmethod
    def learn(cls, stories: Stories, settings: EventCountSettings) -> "EventCounts":
        blank = cls(Counts.of(stories, settings, seen=[]))
        lessons = [lesson for story in stories.training for lesson in blank.lessons(story)]
        require_examples(lessons)
        seen = Counter((*context, token) for lesson in lessons for context, token in blank.steps(lesson))
        return cls(blank.config.model_copy(update={"seen": [(*key, seen[key]) for key in sorted(seen)]}))

    def steps(self, lesson: Lesson) -> Iterator[tuple[Context, int]]:
        source, target = map(self.vocabulary.to_ids, (lesson.source, lesson.target))
        for at, token in enumerate([*target, EOS]):
            yield self._context(source, target[:at]), token

    def surprises(self, lessons: Sequence[Lesson]) -> list[list[float]]:
        return [
            [-float(np.log(self.ngrams.probs(context)[token])) for context, token in self.steps(lesson)]
            for lesson in lessons
        ]

    def expected(self, lessons: Sequence[Lesson]) -> list[Tokens]:
        leanings = [leaning_of({}, self.vocabulary)] * (self.variant.length or LONGEST_SENTENCE)
        return [self._written(lesson, leanings, None)[0] for lesson in lessons]

    def drawn(
        self, lessons: Sequence[Lesson], wishes: Sequence[Wishes], seed: int
    ) -> list[tuple[Tokens, float]]:
        leanings, chance = [leaning_of(each, self.vocabulary) for each in wishes], np.random.default_rng(seed)
        return [self._written(lesson, leanings, chance) for lesson in lessons]

    def _written(
        self, lesson: Lesson, leanings: Sequence[NDArray[np.float32]], chance: np.random.Generator | None
    ) -> tuple[Tokens, float]:
        source, written, score = self.vocabulary.to_ids(lesson.source), list[int](), 0.0
        for leaning in leanings:
            scores = np.log(self.ngrams.probs(self._context(source, written))) + leaning
            scores[[PAD, UNK, BOS]] = -np.inf
            token = int((scores + chance.gumbel(size=len(scores)) if chance else scores).argmax())
            score += scores[token]
            if token == EOS:
                break
            written.append(token)
        return tuple(self.vocabulary.decode(written)), score

    def _context(self, source: Sequence[int], written: Sequence[int]) -> Context:
        """Return the slot and two earlier tokens, the more informative first."""
        if self.variant.pairing == "sentences":
            *_, earlier, last = [BOS, BOS, *written]
            return 0, last, earlier
        width, at = SLOTS + self.variant.genre, len(written)
        slot = at % SLOTS
        before = written[at - slot - SLOTS : at - slot] if at >= SLOTS else source[-width:] or [BOS] * SLOTS
        now = written[at - slot :]
        match slot:
            case 0:
                return at, before[0], before[1]
            case 1:
                return slot, now[0], before[1]
            case 2:
                return slot, now[1], now[0]
        return slot, now[1], now[2]


@dataclass(frozen=True)
class EventCounter(Learner[EventCounts, EventCountSettings]):
    def fit(self, data: Path, settings: EventCountSettings, run: "Run") -> EventCounts:
        stories = stories_to_learn(data, VARIANTS[settings.variant].cut, settings.held_out, run)
        model = EventCounts.learn(stories, settings)
        run.num_params = len(model.config.seen)
        return model

    def save(self, model: EventCounts, folder: Path) -> None:
        write_config(model.config, folder)

    def load(self, folder: Path) -> EventCounts:
        config = read_config(Counts, folder)
        with report_model_errors(folder):
            return EventCounts(config)
