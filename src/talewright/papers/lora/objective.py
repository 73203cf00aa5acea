"""The loss that tuning lowers and perplexity reports: of a story's tokens, given the request for it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch

from talewright.errors import StoryError
from talewright.papers.lora.stories import Sample
from talewright.research.training.objective import Objective
from talewright.runtime.language_model import LanguageModel

# A later passage starts with the end of the one before, unscored, so that no story seems to start midway.
_OVERLAP = 8
# A CPU is as fast on one passage as on many, and is spared their padding and memory. A GPU is not.
_TOKENS_AT_ONCE_ON_A_CPU, _TOKENS_AT_ONCE = 400, 8192


class Passage(NamedTuple):
    prompt: list[int]
    reply: list[int]
    scored: int
    """How many of the reply's last tokens count."""

    @property
    def length(self) -> int:
        return len(self.prompt) + len(self.reply)


def passages(model: LanguageModel, story: Sample, most_tokens: int) -> Iterator[Passage]:
    """Cut a story into even passages that score each token once, its end included."""
    prompt, _ = model.ask(story.prompt)
    tokens = [*model.encode(story.text), model.tokenizer.eos_token_id]
    room = int(min(most_tokens, model.room - len(prompt) - _OVERLAP))
    if room < 1:
        raise StoryError(
            f"{model.name} has no room for a story after its title. Shorten it, or choose another writer."
        )
    count = -(-len(tokens) // room)
    for part in range(count):
        start, end = len(tokens) * part // count, len(tokens) * (part + 1) // count
        yield Passage(prompt, tokens[max(0, start - _OVERLAP) : end], end - start)


class StoryLoss(Objective[Passage]):
    def __init__(self, model: LanguageModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, examples: Sequence[Passage]) -> torch.Tensor:
        return self.model.surprises(*zip(*examples, strict=True)).sum()

    def num_terms(self, example: Passage) -> int:
        return example.scored

    def cost(self, example: Passage) -> float:
        return example.length

    def micro_batches(self, examples: Sequence[Passage]) -> Iterator[Sequence[Passage]]:
        most = _TOKENS_AT_ONCE_ON_A_CPU if self.model.network.device.type == "cpu" else _TOKENS_AT_ONCE
        left = sorted(examples, key=lambda passage: -passage.length)
        while left:
            count = max(most // left[0].length, 1)
            yield left[:count]
            left = left[count:]
