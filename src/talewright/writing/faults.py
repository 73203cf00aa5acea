"""What is wrong with a draft, weighed so that the best of several can be chosen."""

import re
from collections import Counter
from collections.abc import Sequence

from talewright.story.paging import split_sentences
from talewright.writing.brief import Brief
from talewright.writing.names import is_named
from talewright.writing.pronouns import misgenderings
from talewright.writing.readability import grade
from talewright.writing.safety import unfit_in
from talewright.writing.tidy import keep_sentences
from talewright.writing.words import likeness, listed, share_kept, words_of

_INTRODUCTION = re.compile(r"\b(?:named|called|name (?:was|is)) ([A-Z]\w+)")
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+")
_FRESH_START = re.compile(r"\b(?:Once upon a time|Once there|[Tt]here (?:once )?lived)\b")
_TALK_OF_THE_TASK = re.compile(
    r"\b(?:hero|character|dialogue|sentence|paragraph|solution|ending|year-old)s?\b"
)
_DENIAL = re.compile(r"\b(?:no|not|never|even|when(?:ever)?)\b|n['’]t\b", re.IGNORECASE)
_ECHO = 0.8
_SHORTEST_ECHO = 4


def weigh(story: str, brief: Brief, *, finished: bool) -> float:
    """Return the sum of a draft's faults; 0 is as good as these checks can tell."""
    sentences, words = split_sentences(story), words_of(story)
    if not sentences:
        return float("inf")
    wanted_words = brief.pages * brief.words_a_page
    runs = Counter(zip(words, words[1:], words[2:], words[3:], strict=False))
    too_hard = grade(story) - brief.top_grade
    speeches = len(re.findall(r'"[^"]+"|“', story))
    return sum(
        (
            20 * len(unfit_in(story, brief.asked)),
            10 * sum(not is_named(character.name, story) for character in brief.cast),
            4 * sum(not is_named(name, story) for name in set(_NAME.findall(brief.premise))),
            3 * len(list(misgenderings(story, brief.cast))),
            8 * (1 - share_kept(brief.premise, story)),
            # The trouble should be set up early, and the story should still be about it late.
            3 * (1 - share_kept(brief.premise, story[: len(story) // 2])),
            2 * (1 - share_kept(brief.premise, story[len(story) // 2 :])),
            1.5 * (not finished),
            0.7 * (len(sentences) - len(split_sentences(without_repeats(story)))),
            15 * (runs.total() - len(runs)) / len(words),
            2.0 * (too_hard > 0) + max(0, too_hard),
            0.5 * max(0, 2 * brief.pages - len(sentences)),
            2.0 * abs(len(words) - wanted_words) / max(len(words), wanted_words),
            3 * _is_own_friend(story),
            0.6 * len(_TALK_OF_THE_TASK.findall(story)),
            0.5 * max(0, 2 - speeches),
            0.7 * max(0, len(set(_INTRODUCTION.findall(story))) - max(2, len(brief.cast))),
        )
    )


def _is_own_friend(story: str) -> bool:
    """A small model is apt to give the friend the hero's name."""
    hero = _INTRODUCTION.search(story)
    return bool(hero and re.search(rf"\b[Hh](?:is|er) (?:\w+ )?friend,? (?:named )?{hero[1]}\b", story))


def sounds_settled(story: str) -> bool:
    """Tell whether the last lines leave things put right."""
    last_two = split_sentences(story)[-2:]
    last = " ".join(last_two[-1:])
    troubled = listed("unsettled").intersection(words_of(last)) and not _DENIAL.search(last)
    return bool(listed("settled").intersection(words_of(" ".join(last_two)))) and not troubled


def without_repeats(story: str, before: str = "") -> str:
    """Drop each sentence that says an earlier one again, starts the story again, or quotes the prompt."""
    said = split_sentences(before)

    def is_new(sentence: str) -> bool:
        if said and (_echoes(sentence, said) or _FRESH_START.search(sentence) or "happy ending" in sentence):
            return False
        said.append(sentence)
        return True

    kept = keep_sentences(story, is_new)
    return _without_second_introductions(kept, before)


def _echoes(sentence: str, earlier: Sequence[str]) -> bool:
    long_enough = len(words_of(sentence)) >= _SHORTEST_ECHO
    return sentence in earlier[-1:] or (
        long_enough and any(likeness(sentence, other) >= _ECHO for other in earlier[-80:])
    )


def _without_second_introductions(story: str, before: str) -> str:
    """Shorten "a little crab named Sally" to "Sally" once she is known."""

    def shorten(match: re.Match[str]) -> str:
        return match[1] if is_named(match[1], before + story[: match.start()]) else match[0]

    return re.sub(r"\b[Aa]n? (?:[a-z-]+,? ){1,4}(?:named|called) ([A-Z]\w+)", shorten, story)
