"""event2event (Martin et al., AAAI 2018): a seq2seq from the last events to the next."""

from collections.abc import Sequence
from pathlib import Path

from talewright.read.representations.outlines import Tokens
from talewright.runtime.training.run import Run
from talewright.write.plot import translator
from talewright.write.plot.corpus import stories_to_learn
from talewright.write.plot.lessons import Lesson
from talewright.write.plot.next_event import NextEvents, Scheme
from talewright.write.plot.settings import Event2EventSettings
from talewright.write.plot.variants import LONGEST_SENTENCE, VARIANTS


class Description(Scheme, translator.Description, frozen=True):
    pass


class Event2Event(translator.Translator, NextEvents):
    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self.description = description

    def expected(self, lessons: Sequence[Lesson]) -> list[Tokens]:
        return [versions[0] for versions in self.likeliest(lessons, self.variant.length or LONGEST_SENTENCE)]


build = Event2Event


def fit(data: Path, settings: Event2EventSettings, run: Run) -> Event2Event:
    stories = stories_to_learn(data, VARIANTS[settings.variant].cut, settings.held_out, run)
    model = Event2Event(Description.of(stories, settings, shape=settings.shape))
    training, validation = (
        [lesson for story in part for lesson in model.lessons(story)]
        for part in (stories.training, stories.validation)
    )
    model.learn(training, validation, settings, run)
    return model
