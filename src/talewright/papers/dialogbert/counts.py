"""The baseline that ignores the context: word bigrams, with interpolated Kneser-Ney smoothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, NonNegativeInt, PositiveInt

from talewright.papers.dialogbert.data import (
    REPLY_TOKENS,
    Exchange,
    Lessons,
    as_reply,
    exchanges,
    read_lessons,
)
from talewright.papers.dialogbert.settings import CountSettings
from talewright.papers.dialogbert.speaker import Speaker, drawn
from talewright.research.layers.vocabulary import BOS, EOS, Vocabulary
from talewright.research.training.learners import Learner
from talewright.runtime.checkpoints import read_config, report_model_errors, write_config
from talewright.writing.words import join_words

if TYPE_CHECKING:
    from talewright.research.training.run import Run

_DISCOUNT = 0.75


class Counts(BaseModel, frozen=True, extra="forbid"):
    words: tuple[str, ...]
    pairs: list[tuple[NonNegativeInt, NonNegativeInt, PositiveInt]]
    """A word's number, the next word's, and how often."""

    @classmethod
    def of(cls, lessons: Lessons) -> "Counts":
        replies = (as_reply(lessons.vocabulary.encode(each.reply)) for each in exchanges(lessons.training))
        pairs = Counter(pair for reply in replies for pair in pairwise([BOS, *reply]))
        return cls(words=lessons.vocabulary.words, pairs=[(*pair, pairs[pair]) for pair in sorted(pairs)])


class Bigrams(Speaker):
    def __init__(self, counts: Counts) -> None:
        from scipy.sparse import csr_array

        self.counts, self.vocabulary = counts, Vocabulary(counts.words)
        size = len(self.vocabulary)
        before, after, seen = np.array(counts.pairs).reshape(-1, 3).T
        self._table = csr_array((seen, (before, after)), shape=(size, size))
        # How many different words each follows; one is added, so that no word is impossible.
        follows = np.bincount(after, minlength=size) + 1
        self._fallback: NDArray[np.float64] = follows / follows.sum()

    def chances_after(self, word: int) -> NDArray[np.float64]:
        row = slice(*self._table.indptr[word : word + 2])
        words, seen = self._table.indices[row], self._table.data[row]
        if not len(seen):
            return self._fallback
        chances: NDArray[np.float64] = self._fallback * _DISCOUNT * len(seen) / seen.sum()
        chances[words] += (seen - _DISCOUNT) / seen.sum()
        return chances

    def surprises(self, exchanges: Sequence[Exchange]) -> list[float]:
        replies = ([BOS, *as_reply(self.vocabulary.encode(each.reply))] for each in exchanges)
        return [
            -float(np.log([self.chances_after(before)[after] for before, after in pairwise(reply)]).sum())
            for reply in replies
        ]

    def generate(self, contexts: Sequence[Sequence[str]], seeds: Sequence[int] | None = None) -> list[str]:
        return [self._write(seed) for seed in seeds] if seeds else [self._write(None)] * len(contexts)

    def _write(self, seed: int | None) -> str:
        words = [BOS]
        for step in range(REPLY_TOKENS):
            if (word := drawn(np.log(self.chances_after(words[-1])), seed, step)) == EOS:
                break
            words.append(word)
        return join_words(self.vocabulary.decode(words[1:]))


@dataclass(frozen=True)
class BigramCounter(Learner[Bigrams, CountSettings]):
    def fit(self, data: Path, settings: CountSettings, run: "Run") -> Bigrams:
        lessons = read_lessons(data, settings)
        lessons.announce(run)
        counts = Counts.of(lessons)
        run.num_params = len(counts.pairs)
        return Bigrams(counts)

    def save(self, model: Bigrams, folder: Path) -> None:
        write_config(model.counts, folder)

    def load(self, folder: Path) -> Bigrams:
        counts = read_config(Counts, folder)
        with report_model_errors(folder):
            return Bigrams(counts)
