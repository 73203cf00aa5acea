"""Word-level tokenisation and a vocabulary, for models trained from scratch. It needs no torch."""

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
    """Return the words and punctuation marks, in lower case."""
    return _WORD.findall(_SPACED_CONTRACTION.sub("'", text.lower().replace("’", "'")))


def first_words(text: str, count: int) -> str:
    """Truncate the text to its first `count` tokens."""
    ends = [match.end() for match in _WORD.finditer(text)]
    return text if len(ends) <= count else text[: ends[count - 1]]


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = tuple(words)
        self._tokens = (*_SPECIAL, *words)
        self._ids = {word: index for index, word in enumerate(words, len(_SPECIAL))}

    @classmethod
    def from_texts(cls, texts: Iterable[str], size: int) -> Self:
        return cls.from_tokens((word for text in texts for word in split_words(text)), size)

    @classmethod
    def from_tokens(cls, words: Iterable[str], size: int) -> Self:
        """Keep the `size` commonest words. Those seen once are dropped, so that UNK is trained too."""
        counts = Counter(words)
        ranked = sorted((word for word in counts if counts[word] > 1), key=lambda word: (-counts[word], word))
        return cls(ranked[:size])

    def __len__(self) -> int:
        return len(self._tokens)

    def encode(self, text: str) -> list[int]:
        return self.to_ids(split_words(text))

    def to_ids(self, words: Iterable[str]) -> list[int]:
        return [self._ids.get(word, UNK) for word in words]

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self._tokens[index] for index in ids]
