"""What is wrong with a draft, weighed so that the best of several can be chosen."""

import re
from collections import Counter
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from talewright.checking.arc import find_gaps
from talewright.checking.unfit import find_unfit
from talewright.errors import StoryError, warn
from talewright.reading.reader import read_pages
from talewright.story.paging import cut_into_pages, split_sentences
from talewright.writing.brief import Brief
from talewright.writing.cast import find_wrong_pronouns, mentions_name
from talewright.writing.cleanup import drop_repeats, flesch_kincaid_grade
from talewright.writing.words import keyword_recall, split_words, word_list

if TYPE_CHECKING:
    from talewright.checking.check import Checker

_INTRODUCTION = re.compile(r"\b(?:named|called|name (?:was|is)) ([A-Z]\w+)")
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+")
_PROMPT_LEAK = re.compile(r"\b(?:hero|character|dialogue|sentence|paragraph|solution|ending|year-old)s?\b")
_NEGATION = re.compile(r"\b(?:no|not|never|even|when(?:ever)?)\b|n['’]t\b", re.IGNORECASE)


def heuristic_cost(story: str, brief: Brief, *, finished: bool) -> float:
    """Return the sum of a draft's faults; 0 is as good as these checks can tell."""
    sentences, words = split_sentences(story), split_words(story)
    if not sentences:
        return float("inf")
    wanted_words = brief.pages * brief.words_per_page
    runs = Counter(zip(words, words[1:], words[2:], words[3:], strict=False))
    too_hard = flesch_kincaid_grade(story) - brief.max_grade
    speeches = len(re.findall(r'"[^"]+"|“', story))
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
            15 * (runs.total() - len(runs)) / len(words),
            2.0 * (too_hard > 0) + max(0, too_hard),
            0.5 * max(0, 2 * brief.pages - len(sentences)),
            2.0 * abs(len(words) - wanted_words) / max(len(words), wanted_words),
            3 * _is_own_friend(story),
            0.6 * len(_PROMPT_LEAK.findall(story)),
            0.5 * max(0, 2 - speeches),
            0.7 * max(0, len(set(_INTRODUCTION.findall(story))) - max(2, len(brief.cast))),
        )
    )


def _is_own_friend(story: str) -> bool:
    """A small model is apt to give the friend the hero's name."""
    hero = _INTRODUCTION.search(story)
    return bool(hero and re.search(rf"\b[Hh](?:is|er) (?:\w+ )?friend,? (?:named )?{hero[1]}\b", story))


def is_resolved(story: str) -> bool:
    """Tell whether the last lines leave things put right."""
    last_two = split_sentences(story)[-2:]
    last = " ".join(last_two[-1:])
    troubled = word_list("unsettled").intersection(split_words(last)) and not _NEGATION.search(last)
    return bool(word_list("settled").intersection(split_words(" ".join(last_two)))) and not troubled


# MERGED What `read`, `check` and the ending judge make of a draft.

_COST_OF_A_GAP = {"want": 1, "obstacle": 1, "try": 1, "act": 1, "rescue": 1, "speech": 3, "body": 3}
# On the scale of `faults.weigh`: among drafts of one book, each of the three then varies about as much.
_WORTH_OF_FLOW, _WORTH_OF_SUPPORT = 40, 4
# Speech is where a small model most often talks nonsense.
_ENOUGH_SPEECHES, _COST_OF_MORE_SPEECH = 4, 0.5
# A longer draft is judged in fuller pages: this is about all that one draft can fill.
_MOST_PAGES = 8


class Review(NamedTuple):
    cost: float
    sound: str | None = None
    """The story up to its first page that is worth writing again, if it has one."""


class Critic(ExitStack):
    """Use it in a `with` block. Its models are loaded when first needed, and serve any number of books."""

    def review(self, story: str, brief: Brief) -> Review:
        from talewright.checking.endings import ending_pmi

        if not (count := min(brief.pages, _MOST_PAGES, len(split_sentences(story)))):
            return Review(0)
        pages = cut_into_pages(story, count)
        reading = read_pages(pages, brief.cast)
        gaps = find_gaps(reading, count)
        cost = _COST_OF_MORE_SPEECH * max(0, len(reading.quotes) - _ENOUGH_SPEECHES)
        cost += sum(_COST_OF_A_GAP[gap.kind] for gap in gaps)
        flawed = [gap.page for gap in gaps if gap.kind in ("rescue", "body")]
        if self._reader:
            opinion = self._reader.check(pages, brief.cast)
            cost -= _WORTH_OF_FLOW * opinion.score  # Each finding has lowered it already.
            cost -= _WORTH_OF_SUPPORT * ending_pmi(pages, self._reader.scorer)
            flawed += [finding.page - 1 for finding in opinion.findings]
        first = min(filter(None, flawed), default=None)
        return Review(cost, None if first is None else "\n\n".join(pages[:first]))

    @cached_property
    def _reader(self) -> "Checker | None":
        from talewright.checking.check import METHODS, Checker

        try:
            return self.enter_context(Checker(METHODS[0]))
        except StoryError as error:
            warn(f"The drafts were compared without the models of `check`. {error}")
            return None
