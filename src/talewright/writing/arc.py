"""The `write_arc` method: a plot, drafts that tell it, a critic's choice among them, and a repair."""

import random
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from talewright.reading.reader import read_pages
from talewright.story import Character
from talewright.story.paging import cut_into_pages, split_sentences
from talewright.story.phrases import joined
from talewright.writing import prompts
from talewright.writing.brief import Brief
from talewright.writing.cleanup import clean_reply
from talewright.writing.context import WritingContext
from talewright.writing.drafting import Drafter
from talewright.writing.ranking import Critic, Review
from talewright.writing.readability import flesch_kincaid_grade
from talewright.writing.words import load_toml

# Warmer, a small model loses the thread; cooler, it says the same things over.
_TEMPERATURE = 0.4
# It would otherwise send for this owl in one story out of three.
_RESCUER = ("wise", "owl", "professor")
# What follows these is a moral or padding, so no time is spent on writing it.
_SIGNING_OFF = ("And from that day", "From that day", "And from then on", "From then on", "The end.")
# The critic takes two seconds over a draft, and the worst by the quick checks seldom wins.
_SHORTLIST = 3
# Enough that a smoother draft does not win over one that the child can follow.
_COST_OF_HARDNESS = 6


def write_arc(context: WritingContext, critic: Critic) -> list[str]:
    brief = context.brief
    drafter = Drafter(
        context, prompts.arc_prompt(brief, choose_plot(context)), _TEMPERATURE, _RESCUER, _SIGNING_OFF
    )

    @cache
    def review(reply: str) -> Review:
        return critic.review(drafter.mended(reply), brief)

    def cost(reply: str) -> float:
        is_too_hard = flesch_kincaid_grade(drafter.mended(reply)) > brief.max_grade
        return drafter.weigh(reply) + review(reply).cost + _COST_OF_HARDNESS * is_too_hard

    def shortlist(replies: list[str]) -> list[str]:
        return sorted(replies, key=drafter.weigh)[:_SHORTLIST]

    best, *others = shortlist(drafter.replies())
    if context.candidates > 1:
        best = min([best, *others], key=cost)
        if sound := review(best).sound:
            best = min(best, *shortlist(drafter.carried_on(sound)), key=cost)
    return cut_into_pages(drafter.completed(best), brief.pages)


# MERGED A plot for a premise, settled before any of the story is written.

_LONGEST_PREMISE = 30
_TELLS_OUTCOME = re.compile(r"\b(?:then|until|finally|in the end|so (?:he|she|they|it))\b", re.IGNORECASE)
# A letter or a search is no answer to these.
_GRIEF = re.compile(r"\b(?:die[sd]|dead|death|dying|passed away|funeral|divorce\w*|war)\b", re.IGNORECASE)
_WORDS_OF_THE_TASK = ("simple", "sensible", "main", "nimble")
_IDEA_TOKENS = 64


def choose_plot(context: WritingContext) -> str:
    """Return a known plot if one fits, else the writer's own; or none, if the premise is a plot already."""
    premise = context.brief.premise
    is_long = len(premise.split()) > _LONGEST_PREMISE or len(split_sentences(premise)) > 2
    if is_long or _TELLS_OUTCOME.search(premise):
        return ""
    return known_plot(context.brief) or _generate_plot(context)


def match_trouble(premise: str) -> tuple[dict[str, Any], int] | None:
    """Return the first of troubles.toml that the premise shows, and where it does."""
    for trouble in () if _GRIEF.search(premise) else load_toml("troubles")["trouble"]:
        sign = re.search(trouble["sign"], premise, re.IGNORECASE)
        if sign and not ("unless" in trouble and re.search(trouble["unless"], premise, re.IGNORECASE)):
            return trouble, sign.start()
    return None


def known_plot(brief: Brief) -> str | None:
    premise = prompts.as_sentence(brief.premise)
    if not (found := match_trouble(premise)):
        return None
    trouble, start = found
    plot = random.Random(brief.seed).choice(trouble["plots"]).format(hero=_hero(premise[:start], brief.cast))
    return re.sub(r"(?:^|(?<=[.!] ))[a-z]", lambda letter: letter[0].upper(), plot)


def _hero(lead: str, cast: Sequence[Character]) -> str:
    """Return whoever the premise has brought in by the time that it names the trouble."""
    # A premise is often too clipped to parse, as in "A squirrel forgets". A plain verb makes it a sentence.
    reading = read_pages([f"{lead} smiled."], cast)
    first, names = reading.sentences[0], {member.id: member.name for member in reading.cast}
    heroes = list(dict.fromkeys(names[each.character] for each in first.mentions))
    given = [each.name for each in cast]
    known = [name for name in heroes if name in given] or heroes or given[:1]
    return joined(known or [f"the {thing.name}" for thing in first.things[:1]] or ["the child"])


def _generate_plot(context: WritingContext) -> str:
    """Asked outright, the writer gives a sounder way out than it hits on in the middle of a story."""
    prompt = prompts.plot_prompt(context.brief)
    [idea] = context.generate(
        "Thinking of a plot", prompt, "", _IDEA_TOKENS, stop=("\n",), avoid=_WORDS_OF_THE_TASK, temperature=0
    )
    return clean_reply(idea)
