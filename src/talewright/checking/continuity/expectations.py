"""Whether a small language model, reading up to each "he" or "she", expected that one or the other."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from talewright.checking.plain_text import plainly
from talewright.runtime.scoring import Scorer

USUAL_ODDS = 2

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
_LEAD, _STRETCH = 120, 200
"""In words. A long story is read in stretches, each after the end of the one before."""
_MOST_WORDS = 10_000
_FURTHEST = 6


class _Word(NamedTuple):
    page: int
    start: int
    text: str


class Expectations:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._known: dict[tuple[str, str], list[float]] = {}  # Versions of a story share most stretches.

    def odds(self, pages: Sequence[str]) -> dict[tuple[int, int], float]:
        """Return the log-odds of each pronoun against its opposite, by its page and its offset there.

        Only the start of a very long story is read.
        """
        words = [
            _Word(page, found.start(), plainly(found[0]))
            for page, text in enumerate(pages)
            for found in re.finditer(r"\S+", text)
        ]
        odds: dict[tuple[int, int], float] = {}
        for first in range(0, min(len(words), _MOST_WORDS), _STRETCH):
            before, own = words[max(first - _LEAD, 0) : first], words[first : first + _STRETCH]
            lead, text = ("".join(f" {word.text}" for word in part) for part in (before, own))
            if (lead, text) not in self._known:
                self._known[lead, text] = _read(lead, text, self._scorer)
            places = [
                (word.page, word.start + each.start())
                for word in own
                for each in _PRONOUN.finditer(word.text)
            ]
            odds |= dict(zip(places, self._known[lead, text], strict=True))
        return odds


def _read(lead: str, text: str, scorer: Scorer) -> list[float]:
    """Every answer is one token, so the whole stretch is read once."""
    parts, done, questions = [lead], 0, []
    for found in _PRONOUN.finditer(text):
        start = found.start() - (text[found.start() - 1] == " ")
        parts.append(text[done:start])
        done, space, word = start, text[start : found.start()], found[0].lower()
        forms = (form.capitalize() if found[0][0].isupper() else form for form in (word, *_OPPOSITES[word]))
        questions.append([(tuple(parts), space + form) for form in forms])
    answers = iter(scorer.surprises([each for asked in questions for each in asked]))
    chances = ([-next(answers).nats for _ in asked] for asked in questions)
    return [
        float(np.clip(own - np.logaddexp.reduce(others), -_FURTHEST, _FURTHEST)) for own, *others in chances
    ]
