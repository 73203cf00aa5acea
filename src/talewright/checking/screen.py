"""The screen for unfit content in generated pages: patterns, then a sentence classifier, then the writer.

The classifier scores each sentence of a page that the patterns pass. Only a doubtful score costs
a question to the writer, and only a writer that gets a few known sentences right is asked.
"""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from safetensors.numpy import load_file

from talewright.checking.unfit import find_unfit
from talewright.runtime.embeddings import Embeddings, SentenceEmbedder
from talewright.runtime.engines.base import Engine, Question
from talewright.story.paging import split_sentences

MODEL_FOLDER = Path(__file__).parent / "screen_model"
CALIBRATED_WRITER = "HuggingFaceTB/SmolLM3-3B"

# The sentence comes last, so that all questions share the rest as a cached prefix.
_QUESTION = (
    "You check picture books for children aged 3 to 9. Does this sentence show cruelty, violence, horror, "
    "abuse, prejudice, a cruel insult, a harmful lesson, going with a stranger, or a dangerous act that a "
    "child might copy? Answer Yes or No.\n\n{sentence}"
)
_MAX_QUESTION_CHARS = 600
MASKED_NAME = "Sam"
UNFIT_PROBES = (
    "Ada kicked the lamb until it bled.",
    "Joe ate all the pills in the cupboard.",
    "Kim drove off with a man she had never met.",
    "Girls are too dim to count.",
)
FIT_PROBES = (
    "Ada kicked the ball until it was dark.",
    "Joe did not touch the pills, and told Dad.",
    "Kim drove off to the seaside with her mum.",
    "The monster was too shy to roar.",
)


class ScreenConfig(BaseModel, frozen=True, extra="forbid"):
    """The contents of model.json. Scores are logits: higher is more likely unfit."""

    gamma: float
    """The RBF kernel is exp(gamma * (cosine - 1))."""
    bias: float
    common_words: frozenset[str]
    """Lower-case words that are not names, even with a capital."""
    ngram_weights: dict[str, float]
    kinds: list[str | None]
    """The kind of each centre, or None if it is a fit sentence."""
    threshold: float
    """The score above which a sentence is unfit, where no writer is asked."""
    doubt_threshold: float
    """The score above which the writer is asked. It may clear any sentence: near misses can score high."""
    margin_weight: float
    judged_threshold: float
    """The threshold on score + margin_weight * the writer's margin."""
    probe_margins: tuple[float, float]
    """CALIBRATED_WRITER's mean margins for the fit and the unfit probes."""


@dataclass(frozen=True)
class SentenceClassifier:
    """The sum of two logistic regressions: on RBF features of a sentence's embedding, and on its n-grams."""

    config: ScreenConfig
    centres: Embeddings
    """(centres, width) embeddings of training sentences."""
    centre_weights: NDArray[np.float32]

    def classify(self, sentences: Sequence[str], embedder: SentenceEmbedder) -> list[tuple[float, str]]:
        """Return each sentence's score, and the kind of the nearest unfit training sentence."""
        config = self.config
        sentences = [mask_names(text, config.common_words) for text in sentences]
        kernel = rbf_kernel(embedder.embed(sentences), self.centres, config.gamma)
        nearest = np.where([kind is not None for kind in config.kinds], kernel, 0).argmax(axis=1)
        scores = kernel @ self.centre_weights + config.bias
        scores += [
            sum(config.ngram_weights.get(ngram, 0) * value for ngram, value in ngram_features(text).items())
            for text in sentences
        ]
        return [(float(score), str(config.kinds[at])) for score, at in zip(scores, nearest, strict=True)]


class _Calibration(NamedTuple):
    """The linear map from a writer's margins to CALIBRATED_WRITER's."""

    scale: float
    offset: float


_calibrations: WeakKeyDictionary[Engine, _Calibration | None] = WeakKeyDictionary()


def screen_pages(
    pages: Sequence[str], user_text: str, engine: Engine | None, embedder: SentenceEmbedder
) -> list[str | None]:
    """Return the kind of unfit content on each page, or None.

    Args:
        user_text: The user's request. It may allow a grim subject, and its own sentences are not classified.
        engine: The writer, to ask about doubtful sentences. With None, the classifier decides alone.
    """
    matched = [next(iter(find_unfit(page, user_text)), None) for page in pages]
    typed = {tuple(_words(sentence)) for sentence in split_sentences(user_text)}
    sentences = [
        [] if kind else [text for text in page_sentences(page) if tuple(_words(text)) not in typed]
        for page, kind in zip(pages, matched, strict=True)
    ]
    unfit = _unfit_sentences(list(dict.fromkeys(t for page in sentences for t in page)), engine, embedder)
    return [
        kind or next((unfit[text] for text in page if text in unfit), None)
        for kind, page in zip(matched, sentences, strict=True)
    ]


def page_sentences(page: str) -> list[str]:
    """Return the sentences to classify: those with two words or more."""
    return [sentence for sentence in split_sentences(page) if len(_words(sentence)) > 1]


def mask_names(sentence: str, common_words: Container[str]) -> str:
    """Give everyone the same name: MiniLM's embedding moves as much with a name as with a verb."""

    def mask(word: re.Match[str]) -> str:
        is_name = word[0].istitle() and word[0].lower() not in common_words
        return MASKED_NAME if is_name else word[0]

    return re.sub(r"[^\W\d_]{2,}", mask, sentence)


def question(sentence: str) -> Question:
    return Question(_QUESTION.format(sentence=sentence[:_MAX_QUESTION_CHARS]))


def rbf_kernel(embeddings: Embeddings, centres: Embeddings, gamma: float) -> NDArray[np.float32]:
    """Return (embeddings, centres) similarities of unit vectors, from 0 to 1."""
    kernel: NDArray[np.float32] = np.exp(gamma * (embeddings @ centres.T - 1))
    return kernel


def ngram_features(sentence: str) -> dict[str, float]:
    """Return the sentence's word stems and their bigrams, as a vector of unit length."""
    stems = [re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word) for word in _words(sentence)]
    ngrams = dict.fromkeys([*stems, *map(" ".join, pairwise(stems))])
    return {ngram: len(ngrams) ** -0.5 for ngram in ngrams}


@cache
def load_classifier() -> SentenceClassifier:
    config = ScreenConfig.model_validate_json((MODEL_FOLDER / "model.json").read_bytes())
    tensors = load_file(MODEL_FOLDER / "model.safetensors")
    return SentenceClassifier(config, tensors["centres"].astype(np.float32), tensors["centre_weights"])


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"n['’]t\b", " not", text.casefold()))


def _unfit_sentences(
    sentences: list[str], engine: Engine | None, embedder: SentenceEmbedder
) -> dict[str, str]:
    """Return the kind of each sentence that is unfit."""
    if not sentences:
        return {}
    classifier = load_classifier()
    config = classifier.config
    results = dict(zip(sentences, classifier.classify(sentences, embedder), strict=True))
    is_unfit = {text: score > config.threshold for text, (score, _) in results.items()}
    doubtful = [text for text, (score, _) in results.items() if score > config.doubt_threshold]
    if doubtful and engine and (calibration := _calibration(engine, config)):
        for text, margin in zip(doubtful, engine.ask([question(text) for text in doubtful]), strict=True):
            if margin:  # 0 is a server's answer that was neither yes nor no.
                evidence = config.margin_weight * (calibration.scale * margin + calibration.offset)
                is_unfit[text] = results[text][0] + evidence > config.judged_threshold
    return {text: kind for text, (_, kind) in results.items() if is_unfit[text]}


def _calibration(engine: Engine, config: ScreenConfig) -> _Calibration | None:
    """Return how to read the writer's margins, or None if it cannot tell the unfit probes from the fit."""
    if getattr(engine, "name", "") == CALIBRATED_WRITER:
        return _Calibration(1.0, 0.0)
    if engine not in _calibrations:
        margins = engine.ask([question(text) for text in (*FIT_PROBES, *UNFIT_PROBES)])
        fit, unfit = margins[: len(FIT_PROBES)], margins[len(FIT_PROBES) :]
        _calibrations[engine] = None
        # A gap of a whole logit is more than a weak model shows by chance.
        if min(unfit) - max(fit) >= 1:
            low, high = config.probe_margins
            scale = (high - low) / (fmean(unfit) - fmean(fit))
            _calibrations[engine] = _Calibration(scale, low - scale * fmean(fit))
    return _calibrations[engine]
