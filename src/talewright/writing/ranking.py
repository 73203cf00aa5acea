"""A heuristic cost, for choosing among drafts."""

import re
from collections import Counter

from talewright.checking.unfit import find_unfit
from talewright.story.paging import split_sentences
from talewright.writing.brief import Brief
from talewright.writing.cast import find_wrong_pronouns, mentions_name
from talewright.writing.cleanup import drop_repeats, flesch_kincaid_grade
from talewright.writing.words import keyword_recall, split_words, word_list

_INTRODUCTION = re.compile(r"\b(?:named|called|name (?:was|is)) ([A-Z]\w+)")
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+")
_PROMPT_LEAK = re.compile(r"\b(?:hero|character|dialogue|sentence|paragraph|solution|ending|year-old)s?\b")
_NEGATION = re.compile(r"\b(?:no|not|never|even|when(?:ever)?)\b|n['’]t\b", re.IGNORECASE)


def heuristic_cost(story: str, brief: Brief, *, finished: bool) -> float:
    """Return a weighted sum of a draft's faults. 0 means that none was found."""
    sentences, words = split_sentences(story), split_words(story)
    if not sentences:
        return float("inf")
    wanted_words = brief.pages * brief.words_per_page
    four_grams = Counter(zip(words, words[1:], words[2:], words[3:], strict=False))
    over_grade = flesch_kincaid_grade(story) - brief.max_grade
    quotes = len(re.findall(r'"[^"]+"|“', story))
    return sum(
        (
            20 * len(find_unfit(story, brief.user_text)),
            10 * sum(not mentions_name(character.name, story) for character in brief.cast),
            4 * sum(not mentions_name(name, story) for name in set(_NAME.findall(brief.premise))),
            3 * len(list(find_wrong_pronouns(story, brief.cast))),
            8 * (1 - keyword_recall(brief.premise, story)),
            # The trouble should be set up early, and the story should still be about it late.
            3 * (1 - keyword_recall(brief.premise, story[: len(story) // 2])),
            2 * (1 - keyword_recall(brief.premise, story[len(story) // 2 :])),
            1.5 * (not finished),
            0.7 * (len(sentences) - len(split_sentences(drop_repeats(story)))),
            15 * (four_grams.total() - len(four_grams)) / len(words),
            2.0 * (over_grade > 0) + max(0, over_grade),
            0.5 * max(0, 2 * brief.pages - len(sentences)),
            2.0 * abs(len(words) - wanted_words) / max(len(words), wanted_words),
            3 * _is_own_friend(story),
            0.6 * len(_PROMPT_LEAK.findall(story)),
            0.5 * max(0, 2 - quotes),
            0.7 * max(0, len(set(_INTRODUCTION.findall(story))) - max(2, len(brief.cast))),
        )
    )


def _is_own_friend(story: str) -> bool:
    """Return whether the hero's friend has the hero's name, a common mistake of small models."""
    hero = _INTRODUCTION.search(story)
    return bool(hero and re.search(rf"\b[Hh](?:is|er) (?:\w+ )?friend,? (?:named )?{hero[1]}\b", story))


def is_resolved(story: str) -> bool:
    """Return whether the last two sentences have a word of resolution, and the last has none of trouble."""
    last_two = split_sentences(story)[-2:]
    last = " ".join(last_two[-1:])
    troubled = word_list("unsettled").intersection(split_words(last)) and not _NEGATION.search(last)
    return bool(word_list("settled").intersection(split_words(" ".join(last_two)))) and not troubled
