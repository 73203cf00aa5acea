"""DSSM (Huang et al., CIKM 2013): one tower for the context and one for the ending, over letter trigrams."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import torch
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn

from talewright.papers.story_cloze.examples import Marks, paired, with_endings
from talewright.papers.story_cloze.settings import DssmSettings
from talewright.reading.corpus.formats import ClozeStory
from talewright.research.datasets.stories import prepare_stories
from talewright.research.layers.vocabulary import split_words
from talewright.research.training.loop import train_loop
from talewright.research.training.objective import Objective
from talewright.research.training.run import Run

Bag = list[int]
"""A text's trigrams."""


class Config(BaseModel, frozen=True, extra="forbid"):
    hidden: PositiveInt
    width: PositiveInt
    trigrams: tuple[str, ...]


def trigrams_of(text: str) -> list[str]:
    return [f"#{word}#"[start : start + 3] for word in split_words(text) for start in range(len(word))]


class _Tower(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.first = nn.EmbeddingBag(len(config.trigrams), config.hidden, mode="sum")
        nn.init.xavier_uniform_(self.first.weight)
        self.bias = nn.Parameter(torch.zeros(config.hidden))
        self.second = nn.Linear(config.hidden, config.width)

    def forward(self, bags: Sequence[Bag]) -> Tensor:
        """Return unit vectors, [texts, width]."""
        trigrams, offsets = (
            torch.tensor(numbers, dtype=torch.long, device=self.bias.device)
            for numbers in ([each for bag in bags for each in bag], [0, *accumulate(map(len, bags[:-1]))])
        )
        return nn.functional.normalize(self.second((self.first(trigrams, offsets) + self.bias).tanh()).tanh())


class Dssm(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.context, self.ending = _Tower(config), _Tower(config)
        # Towers that start alike give shared words a high cosine from the first step.
        self.ending.load_state_dict(self.context.state_dict())
        self._numbers = {trigram: number for number, trigram in enumerate(config.trigrams)}

    def bag(self, text: str) -> Bag:
        return [self._numbers[trigram] for trigram in trigrams_of(text) if trigram in self._numbers]

    @torch.inference_mode()
    def marks(self, stories: Sequence[ClozeStory]) -> Marks:
        contexts, endings = ([*map(self.bag, texts)] for texts in zip(*with_endings(stories), strict=True))
        return paired((self.context(contexts) * self.ending(endings)).sum(-1).tolist())


class _EndingLoss(Objective[int]):
    """An example is the number of a story. Its false endings are other stories'."""

    def __init__(
        self, model: Dssm, stories: Sequence[Sequence[str]], training: int, settings: DssmSettings
    ) -> None:
        super().__init__()
        self.model, self._settings, self._training = model, settings, training
        self._contexts = [model.bag(" ".join(story[:-1])) for story in stories]
        self._endings = [model.bag(story[-1]) for story in stories]

    def forward(self, examples: Sequence[int]) -> Tensor:
        own, count = torch.tensor(examples)[:, None], self._settings.false_endings
        # Validation must meet the same false endings every time.
        steps = (
            torch.randint(1, self._training, (len(own), count)) if self.training else torch.arange(count) + 1
        )
        choices = torch.cat([own, (own + steps) % self._training], dim=1)
        contexts = self.model.context([self._contexts[story] for story in examples])
        endings = self.model.ending([self._endings[story] for story in choices.flatten().tolist()])
        cosines = torch.einsum("sw,scw->sc", contexts, endings.view(*choices.shape, -1))
        return -(self._settings.sharpness * cosines).log_softmax(-1)[:, 0].sum()


build = Dssm


def fit(data: Path, settings: DssmSettings, run: Run) -> Dssm:
    training, validation = prepare_stories(data, settings.held_out, run)
    counts = Counter(trigram for story in training for trigram in trigrams_of(" ".join(story)))
    trigrams = tuple(sorted(trigram for trigram in counts if counts[trigram] > 1))
    model = Dssm(Config(hidden=settings.hidden, width=settings.width, trigrams=trigrams))
    loss = _EndingLoss(model, training + validation, len(training), settings)
    checks = range(len(training), len(training) + len(validation))
    train_loop(run, "endings", loss, range(len(training)), checks, settings, on_best=run.checkpointer(model))
    return model
