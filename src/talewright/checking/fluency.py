"""How naturally a story's sentences follow one another: a small language model's view, and four counts."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from statistics import fmean

import numpy as np

from talewright.checking.analysis import AnalysedStory, is_content_word, normalise_text
from talewright.reading import cues
from talewright.reading.document import ParsedSentence
from talewright.reading.lexicon import is_common_word
from talewright.runtime.engines.scoring import TextNLL
from talewright.story.fingerprints import normalise_text

DEFAULT_FLUENCY = 0.5
"""The flow of a text that cannot be read."""

_PASSAGE_SENTENCES = 5
_MAX_PASSAGES = 6
_MAX_SENTENCE_CHARS = 300
_COMMON_NAMES = {"he": "Tom Ben Jack Paul", "she": "Anna Lucy Emma Kate", None: "Sam Alex Kim Pat"}
# A passage's mark is in nats a token. These were chosen on unscored ratings: see docs/reference/reading.md.
_WORST_SENTENCE_WEIGHT = 0.3
_VARIETY_WEIGHT, _REPETITION_PENALTY, _UNRESOLVED_PENALTY, _NEGATION_PENALTY = 1.5, 2, 0.5, 0.8
_SIGMOID_MIDPOINT = -3.5


def score_fluency(story: AnalysedStory) -> float:
    """Return a value from 0 to 1. A long story is judged by passages from all over it."""
    lines = [line for line in story.analysis.sents if normalise_text(line.text) != "the end"]
    if not (lines := [line for line in lines if any(word.text.isalpha() for word in line.words)]):
        return DEFAULT_FLUENCY
    count = min(math.ceil(len(lines) / _PASSAGE_SENTENCES), _MAX_PASSAGES)
    starts = np.linspace(0, max(len(lines) - _PASSAGE_SENTENCES, 0), count).round().astype(int)
    passages = [lines[start : start + _PASSAGE_SENTENCES] for start in starts]
    questions = [list(_continuations(passage)) for passage in passages]
    surprises = iter(story.models.scorer.nll([each for asked in questions for each in asked]))
    marks = (
        _score_passage(passage, list(islice(surprises, len(asked))))
        for passage, asked in zip(passages, questions, strict=True)
    )
    return 1 / (1 + math.exp(_SIGMOID_MIDPOINT - fmean(marks)))


def _continuations(passage: Sequence[ParsedSentence]) -> Iterator[tuple[list[str], str]]:
    """Ask about each sentence after those before it. The first has nothing to follow from."""
    first, *rest = _with_common_names(passage)
    parts = [first, *(f" {sentence}" for sentence in rest)]
    return ((parts[:index], parts[index]) for index in range(bool(rest), len(parts)))


def _with_common_names(passage: Sequence[ParsedSentence]) -> Iterator[str]:
    """A name that the model has seldom met must not count against a story."""
    spare = {pronoun: cycle(names.split()) for pronoun, names in _COMMON_NAMES.items()}
    given: dict[str, str] = {}
    for line in passage:
        text, done = "", 0
        for word in line.words:
            entity = word.entity
            if word.is_name and entity and not (entity.kind_is_guessed and is_common_word(word.lower)):
                if word.text not in given:
                    given[word.text] = next(spare.get(entity.pronoun or entity.likely_pronoun, spare[None]))
                text += line.text[done : word.start - line.start] + given[word.text]
                done = word.end - line.start
        yield normalise_text(text + line.text[done:])[:_MAX_SENTENCE_CHARS]


def _score_passage(passage: Sequence[ParsedSentence], surprises: Sequence[TextNLL]) -> float:
    means = [each.mean for each in surprises]
    surprise = (1 - _WORST_SENTENCE_WEIGHT) * fmean(means) + _WORST_SENTENCE_WEIGHT * max(means)
    # A model finds repetition likely, and readers do not like it.
    topics = [
        word.lemma for line in passage for word in line.words if is_content_word(word) and not word.is_name
    ]
    variety = len(set(topics)) / len(topics) if topics else 1
    return _VARIETY_WEIGHT * variety - surprise - fmean(map(_penalty, passage))


def _penalty(line: ParsedSentence) -> float:
    content = [word.lemma.lower() for word in line.words if is_content_word(word)]
    pronouns = [word for word in line.words if cues.PRONOUNS.get(word.lower) in ("he", "she", "it", "they")]
    return (
        _REPETITION_PENALTY * (len(set(content)) < len(content))
        + _UNRESOLVED_PENALTY * sum(word.entity is None for word in pronouns)
        + _NEGATION_PENALTY * any(word.lower in cues.NEGATIONS for word in line.words)
    )
