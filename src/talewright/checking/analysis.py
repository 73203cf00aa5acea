"""One spelling for what may be typed in several ways, so that models see all forms alike."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self
from unicodedata import normalize

import numpy as np

from talewright.checking.findings import Finding
from talewright.reading import cues
from talewright.reading.document import ParsedSentence, Word
from talewright.reading.reader import Analysis, analyse
from talewright.reading.syntax.speech import STRAIGHT_QUOTES
from talewright.runtime.embeddings import Embeddings, SentenceEmbedder
from talewright.runtime.engines import open_scorer
from talewright.runtime.engines.scoring import Scorer
from talewright.story import Character

_STRAIGHT_QUOTES = str.maketrans(STRAIGHT_QUOTES)


def normalise_text(text: str) -> str:
    """Return the text with one kind of each quotation mark, accent and space."""
    return " ".join(normalize("NFC", text).translate(_STRAIGHT_QUOTES).split())


# MERGED Whether a small language model, reading up to each "he" or "she", expected that one or the other.

DEFAULT_LOG_ODDS = 2

_OPPOSITES = {
    "he": ("she",),
    "him": ("her",),
    "his": ("her",),
    "himself": ("herself",),
    "she": ("he",),
    "her": ("his", "him"),
    "herself": ("himself",),
}
_PRONOUN = re.compile(rf"\b(?a:{'|'.join(_OPPOSITES)})\b", re.IGNORECASE)
_CONTEXT_WORDS, _CHUNK_WORDS = 120, 200
"""In words. A long story is read in stretches, each after the end of the one before."""
_MAX_WORDS = 10_000
_MAX_LOG_ODDS = 6


class _PageWord(NamedTuple):
    page: int
    start: int
    text: str


class PronounOdds:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._known: dict[tuple[str, str], list[float]] = {}  # Versions of a story share most stretches.

    def odds(self, pages: Sequence[str]) -> dict[tuple[int, int], float]:
        """Return the log-odds of each pronoun against its opposite, by its page and its offset there.

        Only the start of a very long story is read.
        """
        words = [
            _PageWord(page, found.start(), normalise_text(found[0]))
            for page, text in enumerate(pages)
            for found in re.finditer(r"\S+", text)
        ]
        odds: dict[tuple[int, int], float] = {}
        for first in range(0, min(len(words), _MAX_WORDS), _CHUNK_WORDS):
            before, own = words[max(first - _CONTEXT_WORDS, 0) : first], words[first : first + _CHUNK_WORDS]
            lead, text = ("".join(f" {word.text}" for word in part) for part in (before, own))
            if (lead, text) not in self._known:
                self._known[lead, text] = _score_chunk(lead, text, self._scorer)
            places = [
                (word.page, word.start + each.start())
                for word in own
                for each in _PRONOUN.finditer(word.text)
            ]
            odds |= dict(zip(places, self._known[lead, text], strict=True))
        return odds


def _score_chunk(lead: str, text: str, scorer: Scorer) -> list[float]:
    """Every answer is one token, so the whole stretch is read once."""
    parts, done, questions = [lead], 0, []
    for found in _PRONOUN.finditer(text):
        start = found.start() - (text[found.start() - 1] == " ")
        parts.append(text[done:start])
        done, space, word = start, text[start : found.start()], found[0].lower()
        forms = (form.capitalize() if found[0][0].isupper() else form for form in (word, *_OPPOSITES[word]))
        questions.append([(tuple(parts), space + form) for form in forms])
    answers = iter(scorer.nll([each for asked in questions for each in asked]))
    chances = ([-next(answers).nats for _ in asked] for asked in questions)
    return [
        float(np.clip(own - np.logaddexp.reduce(others), -_MAX_LOG_ODDS, _MAX_LOG_ODDS))
        for own, *others in chances
    ]


# MERGED The two small pretrained models through which a story is read.

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class CheckModels:
    """Use it in a `with` block, which frees its memory."""

    def __init__(self) -> None:
        with ExitStack() as models:
            self.embedder = models.enter_context(SentenceEmbedder())
            self.scorer = models.enter_context(open_scorer(LANGUAGE_MODEL))
            self._models = models.pop_all()
        self.pronoun_odds = PronounOdds(self.scorer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._models.close()


# MERGED A story as the detectors see it.

_CONTENT_TAGS = ("NN", "VB", "JJ")


class Candidate(NamedTuple):
    """Something that may be a fault: the evidence by name, and what to say if a detector believes it."""

    features: Mapping[str, float]
    finding: Finding
    key: object
    """It stays the same if the story is changed elsewhere."""


def is_content_word(word: Word) -> bool:
    is_light = word.lemma in cues.AUXILIARIES or word.lemma in ("be", "have", "do")
    return (word.is_name or word.tag.startswith(_CONTENT_TAGS)) and word.text[0].isalpha() and not is_light


@dataclass(frozen=True)
class AnalysedStory:
    pages: Sequence[str]
    analysis: Analysis
    models: CheckModels
    cast: Sequence[Character]

    @classmethod
    def of(cls, pages: Sequence[str], models: CheckModels, cast: Sequence[Character] = ()) -> Self:
        return cls(pages, analyse(pages, cast), models, cast)

    @cached_property
    def sentence_embeddings(self) -> Embeddings:
        """A unit vector for each sentence."""
        return self.models.embedder.of([normalise_text(line.text) for line in self.analysis.sents])

    @cached_property
    def words(self) -> list[Word]:
        return [word for line in self.analysis.sents for word in line.words]

    @cached_property
    def lines_by_page(self) -> dict[int, list[ParsedSentence]]:
        """The sentences of each page that has any."""
        lines = defaultdict(list)
        for line in self.analysis.sents:
            lines[line.page].append(line)
        return dict(lines)

    @cached_property
    def words_by_page(self) -> dict[int, list[Word]]:
        return {
            page: [word for line in lines for word in line.words]
            for page, lines in self.lines_by_page.items()
        }

    @cached_property
    def page_embeddings(self) -> Embeddings:
        """A unit vector for each page of `lines_by_page`."""
        sums = np.array(
            [
                sum(self.sentence_embeddings[line.index] * len(line.words) ** 0.5 for line in lines)
                for lines in self.lines_by_page.values()
            ]
        )
        units: Embeddings = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-9)
        return units
