"""A story as sentences, and which of them bear on a question."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from textwrap import wrap
from typing import NamedTuple

from talewright.reading.lexicon import base_form, frequency, hypernyms, noun_class
from talewright.story.phrases import fold_text
from talewright.story.sentences import find_sentences

_MAX_SENTENCE_CHARS = 600
_PASSAGE_WORDS = 70
# BM25's usual constants.
_BM25_K1, _BM25_B = 1.2, 0.75
_START_OR_END = re.compile(
    r"\b(?:(?:at|in) the (?:end|start|beginning)(?: of the story)?|the story (?:end|start|begin)s?)\W*$", re.I
)
_DETAIL = re.compile(r"\b(?:colou?r|how many|how old|name|called)\b", re.I)
_DIRECTION = re.compile(
    r"\b(?:the (?=(?:left|right)(?: of|\W*$))|(?=(?:left|right) of|nearest))(left|right|near)", re.I
)
_STOP_WORDS = frozenset(
    """a an the this that these those of to in on at by for with from as into about and or but so if because
    be do have will would could can should may might must not no s t i me my you your he him his she her it
    its we us our they them their there who whom whose what which when where why how happen very
    story""".split()  # noqa: SIM905
)


class PageSentence(NamedTuple):
    page: int
    text: str


def page_sentences(pages: Iterable[tuple[int, str]]) -> list[PageSentence]:
    """Return the sentences of numbered pages. One that never ends is parted, so that it fits any window."""
    return [
        PageSentence(number, part)
        for number, text in pages
        for sentence in find_sentences(text)
        for part in wrap(
            " ".join(text[sentence.start : sentence.end].split()), _MAX_SENTENCE_CHARS, break_on_hyphens=False
        )
    ]


def keywords(text: str) -> list[str]:
    """Return the words that carry meaning, in their dictionary forms."""
    words = re.findall(r"\w+", fold_text(text))
    return [stem for word in words if word not in _STOP_WORDS and (stem := _stem(word)) not in _STOP_WORDS]


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return base_form(word, "verb") or base_form(word, "noun") or word


def bm25(texts: Sequence[Sequence[str]], wanted: Iterable[str]) -> list[float]:
    """Score each text's key words against those wanted, by BM25."""
    wanted = set(wanted)
    counts = [Counter(word for word in text if word in wanted) for text in texts]
    holders = Counter(word for each in counts for word in each)
    rarity = {word: math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for word, n in holders.items()}
    usual = max(sum(map(len, texts)) / len(texts), 1)
    return [
        sum(
            rarity[word] * n / (n + _BM25_K1 * (1 + _BM25_B * (len(text) / usual - 1)))
            for word, n in each.items()
        )
        for text, each in zip(texts, counts, strict=True)
    ]


def retrieve(question: str, lines: Sequence[PageSentence], room: int) -> list[PageSentence]:
    """Return a story that fits in `room` characters, or else the passages of all of it that match best."""
    if edge := _START_OR_END.search(question):
        count = max(len(lines) // 6, 2)
        lines = lines[-count:] if "end" in edge[0].lower() else lines[:count]
    if sum(len(line.text) + 1 for line in lines) <= room:
        return list(lines)
    words, sizes = [keywords(line.text) for line in lines], [len(line.text.split()) for line in lines]
    # A passage begins at each sentence. It takes the one before too, which says who "she" is.
    ends = []
    for start in range(len(lines)):
        end, size = start + 1, sizes[start]
        while end < len(lines) and size < _PASSAGE_WORDS:
            end, size = end + 1, size + sizes[end]
        ends.append(end)
    wanted = keywords(question)
    wide = bm25(
        [[word for each in words[start:end] for word in each] for start, end in enumerate(ends)], wanted
    )
    own = bm25(words, wanted)
    chosen: set[int] = set()
    for start in sorted(range(len(lines)), key=lambda start: -wide[start] - own[start]):
        for number in (start, *range(start + 1, ends[start]), max(start - 1, 0)):
            if number not in chosen:
                if (room := room - len(lines[number].text) - 1) < 0:
                    return [lines[each] for each in sorted(chosen)]
                chosen.add(number)
    return [lines[each] for each in sorted(chosen)]


def asks_about_unmentioned(question: str, lines: Sequence[PageSentence]) -> bool:
    """Whether it wants a detail of a thing, or a side, that is never named. A model would make it up."""
    if (way := _DIRECTION.search(question)) and not any(
        way[1].lower() in line.text.lower() for line in lines
    ):
        return True
    if not _DETAIL.search(question):
        return False
    nouns = {
        word
        for word in keywords(_DETAIL.sub("", question))
        if frequency(word, "noun") > frequency(word, "verb")
        and noun_class(word) in ("artifact", "animal", "food", "body")
    }
    told = {word for line in lines for word in keywords(line.text)} if nouns else set()
    return not told.union(*map(hypernyms, told)) >= nouns


def find_evidence(question: str, answer: str, lines: Sequence[PageSentence]) -> list[PageSentence]:
    """Return the sentence that holds the answer, and the one beside it if that has more of the question."""
    words = [keywords(line.text) for line in lines]
    asked = bm25(words, keywords(question))
    given = bm25(words, set(keywords(answer)) - set(keywords(question)))

    def beside(number: int) -> int:
        return max(
            (n for n in (number, number - 1, number + 1) if 0 <= n < len(lines)), key=asked.__getitem__
        )

    # Of the sentences that hold most of the answer, the question chooses.
    holding = [number for number, score in enumerate(given) if score >= 0.6 * max(given)]
    best = max(holding, key=lambda number: given[number] + asked[number] + asked[beside(number)] / 2)
    both = {best, beside(best)} if asked[beside(best)] > 1.5 * asked[best] else {best}
    return [lines[number] for number in sorted(both) if asked[number] or given[number]]
