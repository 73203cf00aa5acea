"""The shared seq2seq with its vocabulary, so that it is spoken to in tokens, and its training."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor

from talewright.papers.event2event.corpus import require_examples
from talewright.papers.event2event.lessons import Lesson, Wishes, leaning_of
from talewright.papers.event2event.settings import NetworkSettings
from talewright.reading.representations.outlines import Tokens
from talewright.research.layers.search import Written, beam_search, sample
from talewright.research.layers.seq2seq import Encoded, Example, Seq2Seq
from talewright.research.layers.shape import LstmShape
from talewright.research.layers.vocabulary import END, Vocabulary
from talewright.research.training.loop import train_loop
from talewright.research.training.objective import Objective
from talewright.research.training.run import Run
from talewright.runtime.batches import batches
from talewright.runtime.word_vectors import start_from_meanings

AT_ONCE = 64
_CLASS_NUMBER = re.compile(r"\.n\.\d+$|-\d.*")


class Config(BaseModel, frozen=True, extra="forbid"):
    words: tuple[str, ...]
    shape: LstmShape


class Translator(torch.nn.Module):
    def __init__(self, config: Config, condition_width: int = 0) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(config.words)
        self.network = Seq2Seq(len(self.vocabulary), config.shape, condition_width)

    def example(self, lesson: Lesson) -> Example:
        return Example(*map(self.vocabulary.numbers, lesson))

    @torch.inference_mode()
    def surprises(self, lessons: Sequence[Lesson]) -> list[list[float]]:
        """Return -log p of each token of each target, and of its end."""
        groups = batches([*map(self.example, lessons)], AT_ONCE)
        rows = (row for batch in groups for row in self.network.surprises(batch).tolist())
        return [row[: len(lesson.target) + 1] for row, lesson in zip(rows, lessons, strict=True)]

    @torch.inference_mode()
    def likeliest(
        self,
        lessons: Sequence[Lesson],
        longest: int,
        *,
        beam: int = 1,
        wishes: Sequence[Wishes] | None = None,
        opening: Sequence[Wishes] = (),
        encoded: Encoded | None = None,
    ) -> list[list[Tokens]]:
        """Return versions of each lesson's target, the best first.

        Each lesson has its own `wishes`, for all steps. `opening` adds some to each of the first steps.
        """
        found: list[list[Written]] = []
        steps = self._leanings([*opening, {}])
        for rows in batches(range(len(lessons)), AT_ONCE):
            examples = [self.example(lessons[row]) for row in rows]
            extra = self._leanings([wishes[row] if wishes else {} for row in rows])
            found += beam_search(
                self.network,
                encoded.rows(torch.tensor(rows)) if encoded else self._encoded(examples),
                [each.prefix for each in examples],
                beam=beam,
                longest=longest,
                leaning=lambda step, extra=extra: extra + steps[min(step, len(opening))],  # type: ignore[misc]
            )
        return [[tuple(self.vocabulary.decode(each.tokens)) for each in versions] for versions in found]

    @torch.inference_mode()
    def drawn(
        self, lessons: Sequence[Lesson], wishes: Sequence[Wishes], seed: int
    ) -> list[tuple[Tokens, float]]:
        """Return a target for each by chance, with its score. There are wishes for each step."""
        examples, extra = [*map(self.example, lessons)], self._leanings(wishes)
        found = sample(
            self.network,
            self._encoded(examples),
            [each.prefix for each in examples],
            seed=seed,
            longest=len(wishes),
            leaning=extra.__getitem__,
        )
        return [(tuple(self.vocabulary.decode(each.tokens)), each.score) for each in found]

    @torch.no_grad()
    def prime(self, targets: Sequence[Sequence[int]], settings: NetworkSettings, run: Run) -> None:
        """Start from how common each word is, and from what it means: a small corpus teaches that slowly."""
        counts = Counter(token for target in targets for token in (*target, END))
        seen = torch.tensor([counts[number] + 0.5 for number in range(len(self.vocabulary))])
        self.network.word_bias.copy_((seen / seen.sum()).log())
        if not settings.vectors:
            return
        words = self.vocabulary.decode(range(len(self.vocabulary)))
        with run.downloading():
            start_from_meanings(
                self.network.embedding.weight, [_CLASS_NUMBER.sub("", word) for word in words]
            )

    def learn(
        self, training: Sequence[Lesson], validation: Sequence[Lesson], settings: NetworkSettings, run: Run
    ) -> None:
        require_examples(training, validation)
        examples, checks = ([*map(self.example, part)] for part in (training, validation))
        self.prime([each.target for each in examples], settings, run)
        train_loop(
            run, "tokens", TargetLoss(self.network), examples, checks, settings, keep=run.keeping(self)
        )

    def _encoded(self, examples: Sequence[Example]) -> Encoded:
        return self.network.encode([each.source for each in examples])

    def _leanings(self, wishes: Sequence[Wishes]) -> Tensor:
        return torch.tensor(np.array([leaning_of(each, self.vocabulary) for each in wishes]))


class TargetLoss(Objective[Example]):
    def __init__(self, network: Seq2Seq) -> None:
        super().__init__()
        self.network = network

    def terms(self, example: Example) -> int:
        return len(example.target) + 1

    def cost(self, example: Example) -> float:
        return self.terms(example)

    def forward(self, examples: Sequence[Example]) -> Tensor:
        return self.network.surprises(examples).sum()
