"""What the character model and its baselines share: each writes the sentence of a turn."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Literal

from pydantic import PositiveInt

from talewright.errors import StoryError
from talewright.papers.character.turns import Turn, turn_after
from talewright.papers.event2event import translator
from talewright.papers.event2event.lessons import NEVER, Wishes, by_number, placeholders, swapped
from talewright.reading.event_stories import EMPTY_SLOT, Tokens
from talewright.reading.representations import Granularity
from talewright.suggesting.memory import Memory
from talewright.suggesting.steps import Planner

Design = Literal[
    "character", "no-character", "conditional-lm", "seq2seq", "incremental", "plan-and-write", "events"
]


class Config(translator.Config, frozen=True):
    design: Design
    cut: Granularity
    context: PositiveInt


class Continuer(translator.Translator, Planner):
    config: Config

    @abstractmethod
    def turn_surprises(self, turns: Sequence[Turn]) -> list[tuple[float, float]]:
        """Return -log p of each turn's plan, such as its verb, and of its sentence given that plan."""

    @abstractmethod
    def continuations(self, turns: Sequence[Turn]) -> list[Tokens]:
        """Return each turn's sentence, planned and written greedily."""

    def turn_for(self, memory: Memory, who: str | None) -> Turn:
        if not memory.characters:
            raise StoryError(
                f"The method {self.config.design} plans what a character does, and this story has none "
                "yet. Bring one in, and try again."
            )
        return turn_after(memory.outline, who or memory.characters[0], self.config.context)

    def wishes(self, turn: Turn, memory: Memory) -> Wishes:
        present = dict.fromkeys(_meanings(turn, memory), 0.0)
        return placeholders(self.vocabulary) | {EMPTY_SLOT: NEVER} | present

    def texts(self, versions: Sequence[Tokens], turn: Turn, memory: Memory) -> list[str]:
        sentences = (memory.sentence(swapped(tokens, _meanings(turn, memory))) for tokens in versions)
        return [sentence for sentence in sentences if sentence]


def _meanings(turn: Turn, memory: Memory) -> dict[str, str]:
    return by_number(dict.fromkeys([*turn.met, *memory.characters]))
