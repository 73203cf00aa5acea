"""What makes one likely event a better suggestion than another."""

from talewright.read.representations.encoding import generalise_noun
from talewright.read.representations.outlines import GAP, Tokens
from talewright.read.vocabulary import is_common_word, is_first_name, is_listed
from talewright.write.plot.memory import Memory

_OWN_THING = 2.0
_THINGS_IN_MIND = 12
_FILLED_SLOT = 2.0
_RULED_OUT = -100.0


def thing_wishes(memory: Memory) -> dict[str, float]:
    """Lean to the things that the story has had lately, in any form."""
    things = list(memory.outline.things.items())[-_THINGS_IN_MIND:]
    return {form: _OWN_THING for token, name in things for form in (token, generalise_noun(name))}


def appeal(event: Tokens, memory: Memory) -> float:
    """The likeliest events are the emptiest, so each slot that is filled wins back some of what it cost."""
    subject, _, *others = event
    filled = [token for token in others if token != GAP]
    if len({subject, *filled}) <= len(filled) or not all(belongs(token, memory) for token in filled):
        return _RULED_OUT
    return _FILLED_SLOT * len(filled)


def belongs(token: str, memory: Memory) -> bool:
    """False for the name of someone from another story."""
    if memory.role(token) or token in memory.outline.things:
        return True
    return is_common_word(token) and (is_listed(token, "noun") or not is_first_name(token))
