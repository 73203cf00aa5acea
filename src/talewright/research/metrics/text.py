"""How much of their wording written texts share with their references."""

import math
import re
import string
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

Words = Sequence[str]

TEXT_METRIC_LIBRARIES = ("sacrebleu", "nltk")
_NIST_ORDER = 5


def bleu_and_nist(written: Sequence[Words], references: Sequence[Words]) -> dict[str, float]:
    """Return BLEU-4, from 0 to 1, and NIST-5, each over the whole set with one reference a text."""
    from nltk.translate.nist_score import corpus_nist

    # NLTK divides by the count of each order's n-grams, which may be none.
    order = min(_NIST_ORDER, max(map(len, written)))
    nist = corpus_nist([[list(words)] for words in references], [*map(list, written)], order) if order else 0
    return {"bleu": bleu(written, references), "nist": float(nist)}


def bleu(written: Sequence[Words], references: Sequence[Words], order: int = 4) -> float:
    return multi_reference_bleu(written, [[each] for each in references], order)


def multi_reference_bleu(
    written: Sequence[Words], references: Sequence[Sequence[Words]], order: int = 4
) -> float:
    """Each text has any number of references."""
    from sacrebleu.metrics.bleu import BLEU

    theirs: list[Any] = list(zip_longest(*([" ".join(words) for words in each] for each in references)))
    scorer = BLEU(tokenize="none", force=True, max_ngram_order=order)
    return float(scorer.corpus_score([" ".join(words) for words in written], theirs).score) / 100


# MERGED The measures of captioning: how near a written text is to its references, each worked out text by text.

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


def cider_d(written: Sequence[Words], references: Sequence[Sequence[Words]]) -> list[float]:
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


# MERGED VQA's accuracy (Antol et al. 2015) and SQuAD's token F1, each with its normal form for answers.

_MARKS = ';/[]"{}()=+\\_-><@`,?!'
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_CONTRACTIONS = """
    ain't aren't can't could've couldn't couldn't've didn't doesn't don't hadn't hadn't've hasn't haven't he'd
    he'd've he's how'd how'll how's isn't it'd it'd've it'll ma'am mightn't mightn't've might've mustn't
    must've needn't not've o'clock oughtn't 'ow's'at shan't she'd've should've shouldn't shouldn't've
    somebody'd somebody'd've somebody'll somebody's someone'd someone'd've someone'll someone's something'd
    something'd've something'll that's there'd there'd've there're there's they'd they'd've they'll they're
    they've 'twas wasn't we'd've we've weren't what'll what're what's what've when's where'd where's where've
    who'd who'd've who'll who's who've why'll why're why's won't would've wouldn't wouldn't've y'all y'all'll
    y'all'd've you'd you'd've you'll you're you've
"""
_SPELLINGS = (
    {name: str(number) for number, name in enumerate(_NUMBERS)}
    | {"none": "0", "a": "", "an": "", "the": ""}
    | {
        word[: mark.start()] + word[mark.end() :]: word
        for word in _CONTRACTIONS.split()
        for mark in re.finditer("'", word)
    }
)
_AGREEING = 3
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def normalise_answer(answer: str) -> str:
    text = " ".join(answer.lower().split())
    # A mark that stands by a space anywhere is deleted everywhere, as are all in an answer with "1,000".
    has_thousands = re.search(r"\d,\d", text)
    swaps = {ord(m): "" if has_thousands or f"{m} " in text or f" {m}" in text else " " for m in _MARKS}
    words = re.sub(r"\.(?!\d)", "", text.translate(swaps)).split()
    return " ".join(filter(None, (_SPELLINGS.get(word, word) for word in words)))


def vqa_accuracies(answers: Sequence[str]) -> dict[str, float]:
    """Return what each answer scores: 1 if three people gave it, averaged over leaving each person out."""
    people = len(answers)
    return {
        answer: (count * min((count - 1) / _AGREEING, 1) + (people - count) * min(count / _AGREEING, 1))
        / people
        for answer, count in Counter(map(normalise_answer, answers)).most_common()
    }


def token_f1(answer: str, wanted: str) -> float:
    ours, theirs = (
        Counter(re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split())
        for text in (answer, wanted)
    )
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)
