"""How much of their wording written texts share with their references."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

Words = Sequence[str]

LIBRARIES = ("sacrebleu", "nltk")
_NIST_ORDER = 5


def overlap_scores(written: Sequence[Words], references: Sequence[Words]) -> dict[str, float]:
    """Return BLEU-4, from 0 to 1, and NIST-5, each over the whole set with one reference a text."""
    from nltk.translate.nist_score import corpus_nist

    # NLTK divides by the count of each order's n-grams, which may be none.
    order = min(_NIST_ORDER, max(map(len, written)))
    nist = corpus_nist([[list(words)] for words in references], [*map(list, written)], order) if order else 0
    return {"bleu": bleu(written, references), "nist": float(nist)}


def bleu(written: Sequence[Words], references: Sequence[Words], order: int = 4) -> float:
    return bleu_of_several(written, [[each] for each in references], order)


def bleu_of_several(written: Sequence[Words], references: Sequence[Sequence[Words]], order: int = 4) -> float:
    """Each text has any number of references."""
    from sacrebleu.metrics.bleu import BLEU

    theirs: list[Any] = list(zip_longest(*([" ".join(words) for words in each] for each in references)))
    scorer = BLEU(tokenize="none", force=True, max_ngram_order=order)
    return float(scorer.corpus_score([" ".join(words) for words in written], theirs).score) / 100
