"""How naturally a story's sentences follow one another: a small language model's view, and four counts."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from statistics import fmean

import numpy as np

from talewright.checking.continuity.tale import Tale, is_content
from talewright.checking.plain_text import plainly
from talewright.reading import cues
from talewright.reading.syntax.words import Line
from talewright.reading.vocabulary import is_common_word
from talewright.runtime.scoring import Surprise
from talewright.story.fingerprints import plain_words

UNREAD = 0.5
"""The flow of a text that cannot be read."""

_SENTENCES = 5
_MOST_PASSAGES = 6
_LONGEST_SENTENCE = 300
_STAND_INS = {"he": "Tom Ben Jack Paul", "she": "Anna Lucy Emma Kate", None: "Sam Alex Kim Pat"}
# A passage's mark is in nats a token. These were chosen on unscored ratings: see docs/reference/reading.md.
_WORST_SENTENCE = 0.3
_VARIETY, _STUTTER, _DANGLING, _DENIAL = 1.5, 2, 0.5, 0.8
_MIDDLING_MARK = -3.5


def flow_of(tale: Tale) -> float:
    """Return a value from 0 to 1. A long story is judged by passages from all over it."""
    lines = [line for line in tale.analysis.lines if plain_words(line.text) != "the end"]
    if not (lines := [line for line in lines if any(word.text.isalpha() for word in line.words)]):
        return UNREAD
    count = min(math.ceil(len(lines) / _SENTENCES), _MOST_PASSAGES)
    starts = np.linspace(0, max(len(lines) - _SENTENCES, 0), count).round().astype(int)
    passages = [lines[start : start + _SENTENCES] for start in starts]
    questions = [list(_questions(passage)) for passage in passages]
    surprises = iter(tale.senses.scorer.surprises([each for asked in questions for each in asked]))
    marks = (
        _mark(passage, list(islice(surprises, len(asked))))
        for passage, asked in zip(passages, questions, strict=True)
    )
    return 1 / (1 + math.exp(_MIDDLING_MARK - fmean(marks)))


def _questions(passage: Sequence[Line]) -> Iterator[tuple[list[str], str]]:
    """Ask about each sentence after those before it. The first has nothing to follow from."""
    first, *rest = _with_common_names(passage)
    parts = [first, *(f" {sentence}" for sentence in rest)]
    return ((parts[:index], parts[index]) for index in range(bool(rest), len(parts)))


def _with_common_names(passage: Sequence[Line]) -> Iterator[str]:
    """A name that the model has seldom met must not count against a story."""
    spare = {pronoun: cycle(names.split()) for pronoun, names in _STAND_INS.items()}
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
        yield plainly(text + line.text[done:])[:_LONGEST_SENTENCE]


def _mark(passage: Sequence[Line], surprises: Sequence[Surprise]) -> float:
    means = [each.mean for each in surprises]
    surprise = (1 - _WORST_SENTENCE) * fmean(means) + _WORST_SENTENCE * max(means)
    # A model finds repetition likely, and readers do not like it.
    topics = [word.lemma for line in passage for word in line.words if is_content(word) and not word.is_name]
    variety = len(set(topics)) / len(topics) if topics else 1
    return _VARIETY * variety - surprise - fmean(map(_blemishes, passage))


def _blemishes(line: Line) -> float:
    content = [word.lemma.lower() for word in line.words if is_content(word)]
    pronouns = [word for word in line.words if cues.PRONOUNS.get(word.lower) in ("he", "she", "it", "they")]
    return (
        _STUTTER * (len(set(content)) < len(content))
        + _DANGLING * sum(word.entity is None for word in pronouns)
        + _DENIAL * any(word.lower in cues.NEGATIONS for word in line.words)
    )
