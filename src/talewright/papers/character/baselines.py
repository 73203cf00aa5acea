"""The paper's baselines. Each is the shared seq2seq, shown a turn in another way."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from talewright.papers.character.continuer import Config, Continuer
from talewright.papers.character.turns import LONGEST, Turn, tokens_in, turns_of
from talewright.papers.event2event.corpus import stories_to_learn
from talewright.papers.event2event.lessons import ENDING, NEVER, Lesson, vocabulary_of
from talewright.papers.event2event.settings import ContinueSettings
from talewright.papers.event2event.variants import SLOTS
from talewright.reading.event_stories import EMPTY_SLOT, Tokens
from talewright.research.training.run import Run
from talewright.suggesting.memory import Memory
from talewright.suggesting.steps import Idea

_PLAN, _WRITE = "<PLAN>", "<WRITE>"
_PLAN_LENGTHS = {"plan-and-write": 1, "events": SLOTS}
_DRAWS = 32


class Baseline(Continuer):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.config = config
        self._plan_length = _PLAN_LENGTHS.get(config.design, 0)

    def planning(self, turn: Turn) -> Lesson:
        if self.config.design == "events":
            return Lesson((*turn.last_event, _PLAN), turn.event)
        return Lesson((*turn.title, *map(self._keyword, turn.before), _PLAN), (self._keyword(turn.sentence),))

    def writing(self, turn: Turn, plan: Tokens) -> Lesson:
        match self.config.design:
            case "conditional-lm":
                return Lesson((), turn.sentence, (*turn.title, _WRITE, *turn.context, _WRITE))
            case "seq2seq":
                return Lesson(turn.title, turn.sentence, (*turn.context, _WRITE))
            case "events":
                return Lesson((turn.title[0], *plan, _WRITE), turn.sentence)
        return Lesson((*turn.title, _WRITE, *turn.context, *plan), turn.sentence)

    def lessons(self, turn: Turn) -> list[Lesson]:
        if not self._plan_length:
            return [self.writing(turn, ())]
        planning = self.planning(turn)
        return [planning, self.writing(turn, planning.target)]

    def turn_surprises(self, turns: Sequence[Turn]) -> list[tuple[float, float]]:
        stages = [self.surprises(stage) for stage in zip(*map(self.lessons, turns), strict=True)]
        return [
            (sum(sum(plan[:-1]) for plan in plans), sum(words)) for *plans, words in zip(*stages, strict=True)
        ]

    def continuations(self, turns: Sequence[Turn]) -> list[Tokens]:
        plans: list[Tokens] = [()] * len(turns)
        if self._plan_length:
            plans = [each[0] for each in self.likeliest([*map(self.planning, turns)], self._plan_length)]
        return [each[0] for each in self.likeliest([*map(self.writing, turns, plans)], LONGEST)]

    def ideas(self, memory: Memory, who: str | None, seed: int) -> Iterator[Idea]:
        turn = self.turn_for(memory, who)
        wishes, plans = self.wishes(turn, memory), [Tokens()] * _DRAWS
        if self._plan_length:
            steps = [{**wishes, EMPTY_SLOT: 0, ENDING: NEVER}] * self._plan_length
            plans = [plan for plan, _ in self.drawn([self.planning(turn)] * _DRAWS, steps, seed)]
        drawn = self.drawn([self.writing(turn, plan) for plan in plans], [wishes] * LONGEST, seed)
        drawn.sort(key=lambda each: -each[1] / (len(each[0]) + 1))
        return (Idea(texts=[text]) for text in self.texts([tokens for tokens, _ in drawn], turn, memory))

    def _keyword(self, sentence: Tokens) -> str:
        """Return its rarest word that the model knows."""
        known = (token for token in sentence if token in self.vocabulary and token.isalpha())
        return max(known, key=lambda token: self.vocabulary.to_ids([token]), default=EMPTY_SLOT)


build = Baseline


def fit(data: Path, settings: ContinueSettings, run: Run) -> Baseline:
    stories = stories_to_learn(data, settings.cut, settings.held_out, run)
    words = vocabulary_of(tokens_in(stories.training), settings.words, (_PLAN, _WRITE)).words
    sizes = {"shape": settings.lstm_config, "cut": settings.cut, "context": settings.context}
    model = Baseline(Config.model_validate({"words": words, "design": run.recipe.method, **sizes}))
    training, validation = (
        [each for story in part for turn in turns_of(story, settings.context) for each in model.lessons(turn)]
        for part in (stories.training, stories.validation)
    )
    model.learn(training, validation, settings, run)
    return model


__all__ = ["Config", "build", "fit"]
