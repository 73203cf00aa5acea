"""A plot for a premise, settled before any of the story is written."""

import random
import re
from collections.abc import Sequence
from typing import Any

from talewright.reading.reader import read_pages
from talewright.story import Character
from talewright.story.paging import split_sentences
from talewright.story.phrases import joined
from talewright.writing import prompts
from talewright.writing.brief import Brief
from talewright.writing.desk import Desk
from talewright.writing.tidy import tidy
from talewright.writing.words import word_file

_LONGEST_PREMISE = 30
_TELLS_OUTCOME = re.compile(r"\b(?:then|until|finally|in the end|so (?:he|she|they|it))\b", re.IGNORECASE)
# A letter or a search is no answer to these.
_GRIEF = re.compile(r"\b(?:die[sd]|dead|death|dying|passed away|funeral|divorce\w*|war)\b", re.IGNORECASE)
_WORDS_OF_THE_TASK = ("simple", "sensible", "main", "nimble")
_IDEA_TOKENS = 64


def plot_for(desk: Desk) -> str:
    """Return a known plot if one fits, else the writer's own; or none, if the premise is a plot already."""
    premise = desk.brief.premise
    is_long = len(premise.split()) > _LONGEST_PREMISE or len(split_sentences(premise)) > 2
    if is_long or _TELLS_OUTCOME.search(premise):
        return ""
    return known_plot(desk.brief) or _own_plot(desk)


def trouble_in(premise: str) -> tuple[dict[str, Any], int] | None:
    """Return the first of troubles.toml that the premise shows, and where it does."""
    for trouble in () if _GRIEF.search(premise) else word_file("troubles")["trouble"]:
        sign = re.search(trouble["sign"], premise, re.IGNORECASE)
        if sign and not ("unless" in trouble and re.search(trouble["unless"], premise, re.IGNORECASE)):
            return trouble, sign.start()
    return None


def known_plot(brief: Brief) -> str | None:
    premise = prompts.as_sentence(brief.premise)
    if not (found := trouble_in(premise)):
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


def _own_plot(desk: Desk) -> str:
    """Asked outright, the writer gives a sounder way out than it hits on in the middle of a story."""
    prompt = prompts.idea_prompt(desk.brief)
    [idea] = desk.ask(
        "Thinking of a plot", prompt, "", _IDEA_TOKENS, stop=("\n",), avoid=_WORDS_OF_THE_TASK, temperature=0
    )
    return tidy(idea)
