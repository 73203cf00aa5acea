"""What makes one likely event a better suggestion than another."""

import math
from collections import Counter

from talewright.reading.event_stories import EMPTY_SLOT, Tokens
from talewright.reading.lexicon import frequency, is_common_word, is_first_name, is_lemma
from talewright.reading.representations import generalise_noun
from talewright.suggesting.memory import Memory
from talewright.writing.words import word_list

_OWN_THING = 1.0
_THINGS_IN_MIND = 12
_FILLED_SLOTS = (2.5, 0.3)
_SENSE, _FULL_SENSE = 1.5, 2.0
_LATELY, _WORN_OUT = 6, 4.0
_RULED_OUT = -100.0


def thing_wishes(memory: Memory) -> dict[str, float]:
    """Lean to the things that the story has had lately, in any form."""
    things = list(memory.outline.things.items())[-_THINGS_IN_MIND:]
    return {form: _OWN_THING for token, name in things for form in (token, generalise_noun(name))}


def appeal(event: Tokens, memory: Memory) -> float:
    """The likeliest events are the emptiest, so each slot that is filled wins back some of what it cost."""
    subject, _, *others = event
    filled = [token for token in others if token != EMPTY_SLOT]
    if len({subject, *filled}) <= len(filled) or not all(belongs(token, memory) for token in filled):
        return _RULED_OUT
    # "Wanted to swim" is a step. "Wanted to do" is none, nor is "saw the kite to swim".
    verbs = [token for token in filled if frequency(token, "verb") > frequency(token, "noun")]
    if verbs and (len(filled) > 1 or verbs[0] in word_list("no_step")):
        return _RULED_OUT
    lately = Counter(token for each in memory.outline.sentences[-_LATELY:] for token in each.events[0][2:])
    repeats = sum(max(lately[token] - 1, 0) for token in filled if not memory.role(token))
    return sum(_FILLED_SLOTS[: len(filled)]) - _WORN_OUT * repeats


def sense_of(surprise: float, rank: int) -> float:
    """Return how much likelier a word is in its slot than in any, where Zipf's law gives it 0.1 / rank."""
    return _SENSE * min(math.log(10 * rank) - surprise, _FULL_SENSE)


def belongs(token: str, memory: Memory) -> bool:
    """False for the name of someone from another story."""
    if memory.role(token) or token in memory.outline.things:
        return True
    return is_common_word(token) and (is_lemma(token, "noun") or not is_first_name(token))
