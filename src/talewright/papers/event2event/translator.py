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
from talewright.reading.event_stories import Tokens
from talewright.research.layers.config import LSTMConfig
from talewright.research.layers.seq2seq import (
    EncoderOutput,
    Hypothesis,
    Seq2Seq,
    Seq2SeqExample,
    beam_search,
    sample,
)
from talewright.research.layers.vocabulary import EOS, Vocabulary
from talewright.research.layers.word_vectors import init_from_word_vectors
from talewright.research.training.loop import train_loop
from talewright.research.training.objective import Objective
from talewright.research.training.run import Run
from talewright.runtime.progress import batches

AT_ONCE = 64
_CLASS_NUMBER = re.compile(r"\.n\.\d+$|-\d.*")


class Config(BaseModel, frozen=True, extra="forbid"):
    words: tuple[str, ...]
    shape: LSTMConfig


class Translator(torch.nn.Module):
    def __init__(self, config: Config, condition_width: int = 0) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(config.words)
        self.network = Seq2Seq(len(self.vocabulary), config.shape, condition_width)

    def example(self, lesson: Lesson) -> Seq2SeqExample:
        return Seq2SeqExample(*map(self.vocabulary.to_ids, lesson))

    @torch.inference_mode()
    def surprises(self, lessons: Sequence[Lesson]) -> list[list[float]]:
        """Return -log p of each token of each target, and of its end."""
        groups = batches([*map(self.example, lessons)], AT_ONCE)
        rows = (row for batch in groups for row in self.network.nll(batch).tolist())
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
        encoded: EncoderOutput | None = None,
    ) -> list[list[Tokens]]:
        """Return versions of each lesson's target, the best first.

        Each lesson has its own `wishes`, for all steps. `opening` adds some to each of the first steps.
        """
        found: list[list[Hypothesis]] = []
        steps = self._leanings([*opening, {}])
        for rows in batches(range(len(lessons)), AT_ONCE):
            examples = [self.example(lessons[row]) for row in rows]
            extra = self._leanings([wishes[row] if wishes else {} for row in rows])
            found += beam_search(
                self.network,
                encoded.select(torch.tensor(rows)) if encoded else self._encoded(examples),
                [each.prefix for each in examples],
                beam_size=beam,
                max_len=longest,
                logit_bias=lambda step, extra=extra: extra + steps[min(step, len(opening))],  # type: ignore[misc]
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
            max_len=len(wishes),
            logit_bias=extra.__getitem__,
        )
        return [(tuple(self.vocabulary.decode(each.tokens)), each.score) for each in found]

    @torch.no_grad()
    def prime(self, targets: Sequence[Sequence[int]], settings: NetworkSettings, run: Run) -> None:
        """Start from how common each word is, and from what it means: a small corpus teaches that slowly."""
        counts = Counter(token for target in targets for token in (*target, EOS))
        seen = torch.tensor([counts[number] + 0.5 for number in range(len(self.vocabulary))])
        self.network.output_bias.copy_((seen / seen.sum()).log())
        if not settings.vectors:
            return
        words = self.vocabulary.decode(range(len(self.vocabulary)))
        with run.downloading():
            init_from_word_vectors(
                self.network.embedding.weight, [_CLASS_NUMBER.sub("", word) for word in words]
            )

    def learn(
        self, training: Sequence[Lesson], validation: Sequence[Lesson], settings: NetworkSettings, run: Run
    ) -> None:
        require_examples(training, validation)
        examples, checks = ([*map(self.example, part)] for part in (training, validation))
        self.prime([each.target for each in examples], settings, run)
        train_loop(
            run,
            "tokens",
            TargetLoss(self.network),
            examples,
            checks,
            settings,
            on_best=run.checkpointer(self),
        )

    def _encoded(self, examples: Sequence[Seq2SeqExample]) -> EncoderOutput:
        return self.network.encode([each.source for each in examples])

    def _leanings(self, wishes: Sequence[Wishes]) -> Tensor:
        return torch.tensor(np.array([leaning_of(each, self.vocabulary) for each in wishes]))


class TargetLoss(Objective[Seq2SeqExample]):
    def __init__(self, network: Seq2Seq) -> None:
        super().__init__()
        self.network = network

    def num_terms(self, example: Seq2SeqExample) -> int:
        return len(example.target) + 1

    def cost(self, example: Seq2SeqExample) -> float:
        return self.num_terms(example)

    def forward(self, examples: Sequence[Seq2SeqExample]) -> Tensor:
        return self.network.nll(examples).sum()
