"""A story's fluency: a small language model's NLL, adjusted by four counts that ratings reflect."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from statistics import fmean

import numpy as np

from talewright.checking.analysis import AnalysedStory, is_content_word, normalise_typography
from talewright.reading import cues
from talewright.reading.document import ParsedSentence
from talewright.reading.lexicon import is_common_word
from talewright.runtime.engines.scoring import TextNLL
from talewright.story.fingerprints import text_key

DEFAULT_FLUENCY = 0.5
"""For a text that cannot be scored."""

_PASSAGE_SENTENCES = 5
_MAX_PASSAGES = 6
_MAX_SENTENCE_CHARS = 300
_COMMON_NAMES = {"he": "Tom Ben Jack Paul", "she": "Anna Lucy Emma Kate", None: "Sam Alex Kim Pat"}
# A passage's score is in nats per token. These were tuned on ratings: see docs/reference/checking.md.
_WORST_SENTENCE_WEIGHT = 0.3
_VARIETY_WEIGHT, _REPETITION_PENALTY, _UNRESOLVED_PENALTY, _NEGATION_PENALTY = 1.5, 2, 0.5, 0.8
_SIGMOID_MIDPOINT = -3.5


def score_fluency(story: AnalysedStory) -> float:
    """Return a value from 0 to 1. A long story is judged by passages from all over it."""
    sents = [sent for sent in story.analysis.sents if text_key(sent.text) != "the end"]
    if not (sents := [sent for sent in sents if any(word.text.isalpha() for word in sent.words)]):
        return DEFAULT_FLUENCY
    count = min(math.ceil(len(sents) / _PASSAGE_SENTENCES), _MAX_PASSAGES)
    starts = np.linspace(0, max(len(sents) - _PASSAGE_SENTENCES, 0), count).round().astype(int)
    passages = [sents[start : start + _PASSAGE_SENTENCES] for start in starts]
    requests = [list(_continuations(passage)) for passage in passages]
    nlls = iter(story.models.scorer.nll([each for pairs in requests for each in pairs]))
    scores = (
        _score_passage(passage, list(islice(nlls, len(pairs))))
        for passage, pairs in zip(passages, requests, strict=True)
    )
    return 1 / (1 + math.exp(_SIGMOID_MIDPOINT - fmean(scores)))


def _continuations(passage: Sequence[ParsedSentence]) -> Iterator[tuple[list[str], str]]:
    """Return a (context, sentence) pair for each sentence. The first is scored only if it is alone."""
    first, *rest = _substitute_names(passage)
    parts = [first, *(f" {sentence}" for sentence in rest)]
    return ((parts[:index], parts[index]) for index in range(bool(rest), len(parts)))


def _substitute_names(passage: Sequence[ParsedSentence]) -> Iterator[str]:
    """Yield the sentences with common names substituted, so that a rare name does not raise the NLL."""
    common_names = {pronoun: cycle(names.split()) for pronoun, names in _COMMON_NAMES.items()}
    substitutes: dict[str, str] = {}
    for sent in passage:
        text, done = "", 0
        for word in sent.words:
            entity = word.entity
            if word.is_name and entity and not (entity.kind_is_guessed and is_common_word(word.lower)):
                if word.text not in substitutes:
                    pronoun = entity.pronoun or entity.likely_pronoun
                    substitutes[word.text] = next(common_names.get(pronoun, common_names[None]))
                text += sent.text[done : word.start - sent.start] + substitutes[word.text]
                done = word.end - sent.start
        yield normalise_typography(text + sent.text[done:])[:_MAX_SENTENCE_CHARS]


def _score_passage(passage: Sequence[ParsedSentence], nlls: Sequence[TextNLL]) -> float:
    means = [each.mean for each in nlls]
    nll = (1 - _WORST_SENTENCE_WEIGHT) * fmean(means) + _WORST_SENTENCE_WEIGHT * max(means)
    # A model finds repetition likely, and readers do not like it.
    topics = [
        word.lemma for sent in passage for word in sent.words if is_content_word(word) and not word.is_name
    ]
    variety = len(set(topics)) / len(topics) if topics else 1
    return _VARIETY_WEIGHT * variety - nll - fmean(map(_penalty, passage))


def _penalty(sent: ParsedSentence) -> float:
    content = [word.lemma.lower() for word in sent.words if is_content_word(word)]
    pronouns = [word for word in sent.words if cues.PRONOUNS.get(word.lower) in ("he", "she", "it", "they")]
    return (
        _REPETITION_PENALTY * (len(set(content)) < len(content))
        + _UNRESOLVED_PENALTY * sum(word.entity is None for word in pronouns)
        + _NEGATION_PENALTY * any(word.lower in cues.NEGATIONS for word in sent.words)
    )
