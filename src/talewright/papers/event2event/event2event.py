"""event2event (Martin et al., AAAI 2018): a seq2seq from the last events to the next."""

from collections.abc import Sequence
from pathlib import Path

from talewright.papers.event2event import translator
from talewright.papers.event2event.corpus import stories_to_learn
from talewright.papers.event2event.lessons import Lesson
from talewright.papers.event2event.next_event import NextEvents, Scheme
from talewright.papers.event2event.settings import Event2EventSettings
from talewright.papers.event2event.variants import LONGEST_SENTENCE, VARIANTS
from talewright.reading.event_stories import Tokens
from talewright.research.training.run import Run


class Config(Scheme, translator.Config, frozen=True):
    pass


class Event2Event(translator.Translator, NextEvents):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.config = config

    def expected(self, lessons: Sequence[Lesson]) -> list[Tokens]:
        return [versions[0] for versions in self.likeliest(lessons, self.variant.length or LONGEST_SENTENCE)]


build = Event2Event


def fit(data: Path, settings: Event2EventSettings, run: Run) -> Event2Event:
    stories = stories_to_learn(data, VARIANTS[settings.variant].cut, settings.held_out, run)
    model = Event2Event(Config.of(stories, settings, shape=settings.lstm_config))
    training, validation = (
        [lesson for story in part for lesson in model.lessons(story)]
        for part in (stories.training, stories.validation)
    )
    model.learn(training, validation, settings, run)
    return model
