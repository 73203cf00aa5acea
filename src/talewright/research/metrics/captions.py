"""The measures of captioning: how near a written text is to its references, each worked out text by text."""

import math
from collections import Counter
from collections.abc import Sequence

from talewright.research.metrics.overlap import Words

# The constants of the COCO caption evaluation.
_RECALL_WEIGHT, _CIDER_ORDER, _CIDER_SIGMA, _CIDER_SCALE = 1.2, 4, 6.0, 10.0

_Grams = Counter[tuple[str, ...]]


class _NoSynonyms:
    def synsets(self, word: str) -> list[object]:
        return []


def meteor(written: Words, references: Sequence[Words]) -> float:
    """By whole words and stems. Synonyms would need all of WordNet."""
    from nltk.translate.meteor_score import meteor_score

    return float(meteor_score(references, written, wordnet=_NoSynonyms()))


def rouge_l(written: Words, references: Sequence[Words]) -> float:
    shared = [_longest_common(written, reference) for reference in references]
    if not any(shared):
        return 0.0
    precision = max(shared) / len(written)
    recall = max(count / max(len(words), 1) for count, words in zip(shared, references, strict=True))
    return (1 + _RECALL_WEIGHT**2) * precision * recall / (recall + _RECALL_WEIGHT**2 * precision)


def ciders(written: Sequence[Words], references: Sequence[Sequence[Words]]) -> list[float]:
    """Return CIDEr-D (Vedantam et al. 2015), from 0 to 10. Rarity is judged by these references alone."""
    orders = range(1, _CIDER_ORDER + 1)
    holding = Counter(
        gram
        for texts in references
        for gram in {g for text in texts for n in orders for g in _grams(text, n)}
    )

    def weighted(words: Words, order: int) -> dict[tuple[str, ...], float]:
        grams = _grams(words, order)
        return {gram: grams[gram] * math.log(len(references) / max(holding[gram], 1)) for gram in grams}

    def likeness(one: Words, other: Words, order: int) -> float:
        ours, theirs = weighted(one, order), weighted(other, order)
        shared = sum(min(ours[gram], theirs[gram]) * theirs[gram] for gram in ours.keys() & theirs.keys())
        lengths = math.hypot(*ours.values()) * math.hypot(*theirs.values())
        return lengths and shared / lengths * math.exp(
            -((len(one) - len(other)) ** 2) / (2 * _CIDER_SIGMA**2)
        )

    return [
        _CIDER_SCALE
        * sum(likeness(text, each, n) for each in texts for n in orders)
        / len(texts)
        / len(orders)
        for text, texts in zip(written, references, strict=True)
    ]


def _grams(words: Words, order: int) -> _Grams:
    return Counter(tuple(words[first : first + order]) for first in range(len(words) - order + 1))


def _longest_common(one: Words, other: Words) -> int:
    lengths = [0] * (len(other) + 1)
    for word in one:
        before = lengths[:]
        for place, theirs in enumerate(other):
            lengths[place + 1] = (
                before[place] + 1 if word == theirs else max(before[place + 1], lengths[place])
            )
    return lengths[-1]
