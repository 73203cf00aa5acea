"""BM25 retrieval of the sentences that a question is about, and of the evidence for an answer."""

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
    """Return the sentences of numbered pages. A very long one is split, so that it fits a prompt."""
    return [
        PageSentence(number, part)
        for number, text in pages
        for sentence in find_sentences(text)
        for part in wrap(
            " ".join(text[sentence.start : sentence.end].split()), _MAX_SENTENCE_CHARS, break_on_hyphens=False
        )
    ]


def keywords(text: str) -> list[str]:
    """Return the lemmas of the words that are not stop words."""
    words = re.findall(r"\w+", fold_text(text))
    return [stem for word in words if word not in _STOP_WORDS and (stem := _stem(word)) not in _STOP_WORDS]


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return base_form(word, "verb") or base_form(word, "noun") or word


def _bm25(texts: Sequence[Sequence[str]], query: Iterable[str]) -> list[float]:
    """Return each tokenised text's BM25 score for the query terms."""
    query = set(query)
    counts = [Counter(word for word in text if word in query) for text in texts]
    doc_freq = Counter(word for each in counts for word in each)
    idf = {word: math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for word, n in doc_freq.items()}
    mean_length = max(sum(map(len, texts)) / len(texts), 1)
    return [
        sum(
            idf[word] * n / (n + _BM25_K1 * (1 + _BM25_B * (len(text) / mean_length - 1)))
            for word, n in each.items()
        )
        for text, each in zip(texts, counts, strict=True)
    ]


def retrieve(question: str, sentences: Sequence[PageSentence], max_chars: int) -> list[PageSentence]:
    """Return the whole story if it fits in `max_chars`, or else the passages that match best."""
    if edge := _START_OR_END.search(question):
        count = max(len(sentences) // 6, 2)
        sentences = sentences[-count:] if "end" in edge[0].lower() else sentences[:count]
    if sum(len(sent.text) + 1 for sent in sentences) <= max_chars:
        return list(sentences)
    words, sizes = [keywords(sent.text) for sent in sentences], [len(sent.text.split()) for sent in sentences]
    # A passage begins at each sentence. It takes the one before too, which says who "she" is.
    ends = []
    for start in range(len(sentences)):
        end, size = start + 1, sizes[start]
        while end < len(sentences) and size < _PASSAGE_WORDS:
            end, size = end + 1, size + sizes[end]
        ends.append(end)
    query = keywords(question)
    passages = [[word for each in words[start:end] for word in each] for start, end in enumerate(ends)]
    scores = [passage + own for passage, own in zip(_bm25(passages, query), _bm25(words, query), strict=True)]
    chosen: set[int] = set()
    for start in sorted(range(len(sentences)), key=lambda start: -scores[start]):
        for number in (start, *range(start + 1, ends[start]), max(start - 1, 0)):
            if number not in chosen:
                if (max_chars := max_chars - len(sentences[number].text) - 1) < 0:
                    return [sentences[each] for each in sorted(chosen)]
                chosen.add(number)
    return [sentences[each] for each in sorted(chosen)]


def asks_about_unmentioned(question: str, sentences: Sequence[PageSentence]) -> bool:
    """Whether it asks about a thing or a side that the story never names. A model would invent an answer."""
    direction = _DIRECTION.search(question)
    if direction and not any(direction[1].lower() in sent.text.lower() for sent in sentences):
        return True
    if not _DETAIL.search(question):
        return False
    nouns = {
        word
        for word in keywords(_DETAIL.sub("", question))
        if frequency(word, "noun") > frequency(word, "verb")
        and noun_class(word) in ("artifact", "animal", "food", "body")
    }
    mentioned = {word for sent in sentences for word in keywords(sent.text)} if nouns else set()
    return not mentioned.union(*map(hypernyms, mentioned)) >= nouns


def find_evidence(question: str, answer: str, sentences: Sequence[PageSentence]) -> list[PageSentence]:
    """Return the sentence that holds the answer, and the one beside it if that has more of the question."""
    words = [keywords(sent.text) for sent in sentences]
    q_scores = _bm25(words, keywords(question))
    a_scores = _bm25(words, set(keywords(answer)) - set(keywords(question)))

    def neighbour(i: int) -> int:
        return max((n for n in (i, i - 1, i + 1) if 0 <= n < len(sentences)), key=q_scores.__getitem__)

    # Of the sentences that hold most of the answer, the question chooses.
    holding = [i for i, score in enumerate(a_scores) if score >= 0.6 * max(a_scores)]
    best = max(holding, key=lambda i: a_scores[i] + q_scores[i] + q_scores[neighbour(i)] / 2)
    both = {best, neighbour(best)} if q_scores[neighbour(best)] > 1.5 * q_scores[best] else {best}
    return [sentences[i] for i in sorted(both) if q_scores[i] or a_scores[i]]
