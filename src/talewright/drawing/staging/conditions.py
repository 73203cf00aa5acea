"""The time of day and the weather. Each lasts until the text ends it, or fades if it is forgotten."""

from collections.abc import Iterator, Sequence

from talewright.drawing.staging.grammar import is_denied, is_unreal, words_in
from talewright.drawing.staging.words import listed, meanings
from talewright.reading.records import Sentence
from talewright.reading.syntax.words import Word

Pages = Sequence[Sequence[Sentence]]

# How many pages each lasts after the last one to name it.
_LASTS = {
    "morning": 1,
    "evening": 2,
    "night": 5,
    "rain": 4,
    "storm": 2,
    "snow": 8,
    "wind": 1,
    "fog": 3,
    "cloudy": 1,
}


def times_of(pages: Pages) -> list[str]:
    return _follow(pages, "times", "day")


def weathers_of(pages: Pages) -> list[str]:
    return _follow(pages, "weathers", "clear")


def is_a_new_day(word: Word) -> bool:
    return (
        word.lemma in ("day", "morning")
        and word.beside(-1) in ("one", "next", "following")
        and not word.speech
    )


def is_later_that_day(word: Word) -> bool:
    return word.lemma in ("night", "evening") and word.beside(-1) == "that" and not word.speech


def _follow(pages: Pages, section: str, usual: str) -> list[str]:
    current, left, found = usual, 0, []
    for sentences in pages:
        left -= 1
        current = usual if left < 0 else current
        for word in (word for sentence in sentences for word in words_in(sentence)):
            if is_a_new_day(word) and current != "snow":
                current = usual
            for current in _said_by(word, section, usual):
                is_habit = word.beside(-1) in ("every", "each") or word.tag == "NNS"
                left = max(left, 0) if is_habit else _LASTS.get(current, 0)
        found.append(current)
    return found


def _said_by(word: Word, section: str, usual: str) -> Iterator[str]:
    condition = meanings(section).get(word.lower) or meanings(section).get(word.lemma)
    if (
        condition is None
        or word.is_name
        or is_unreal(word)
        or word.beside(-1) in ("last", "tomorrow", "until", "before")
    ):
        return
    if word.speech and word.lemma != "goodnight" and word.tag != "VBG":
        return
    if (word.lemma == "dark" and word.dep == "amod") or (word.lemma == "wind" and word.is_verb):
        return
    is_over = is_denied(word) or word.head.lemma in listed("verbs", "ending")
    if not is_over or section == "weathers":
        yield usual if is_over else condition
