"""Words as numbers, for models that are trained from nothing. It needs no torch."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

PAD, UNK, BOS, EOS, MASK = range(5)
_SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")

# Tokenised corpora spell "don't" as "don ’ t" too.
_SPACED_CONTRACTION = re.compile(r"(?<=\w) ?' ?(?=(?:s|t|m|d|re|ve|ll)\b)")
_WORD = re.compile(r"\w+(?:'\w+)*|[^\w\s]")


def split_words(text: str) -> list[str]:
    """Return the words and marks, in lower case."""
    return _WORD.findall(_SPACED_CONTRACTION.sub("'", text.lower().replace("’", "'")))


def first_words(text: str, count: int) -> str:
    """Return the text as far as its first so many words and marks."""
    ends = [found.end() for found in _WORD.finditer(text)]
    return text if len(ends) <= count else text[: ends[count - 1]]


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = tuple(words)
        self._spellings = (*_SPECIAL, *words)
        self._numbers = {word: number for number, word in enumerate(words, len(_SPECIAL))}

    @classmethod
    def from_texts(cls, texts: Iterable[str], size: int) -> Self:
        return cls.from_tokens((word for text in texts for word in split_words(text)), size)

    @classmethod
    def from_tokens(cls, words: Iterable[str], size: int) -> Self:
        """Keep the commonest words that occur twice, so that a model also learns what an unknown one is."""
        counts = Counter(words)
        ranked = sorted((word for word in counts if counts[word] > 1), key=lambda word: (-counts[word], word))
        return cls(ranked[:size])

    def __len__(self) -> int:
        return len(self._spellings)

    def encode(self, text: str) -> list[int]:
        return self.to_ids(split_words(text))

    def to_ids(self, words: Iterable[str]) -> list[int]:
        return [self._numbers.get(word, UNK) for word in words]

    def __contains__(self, word: str) -> bool:
        return word in self._numbers

    def decode(self, numbers: Iterable[int]) -> list[str]:
        return [self._spellings[number] for number in numbers]
