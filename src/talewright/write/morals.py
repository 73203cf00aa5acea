"""Ending a story where it ends, before the writer explains it."""

import re

from talewright.story.sentences import find_sentences
from talewright.write.tidy import tidy

_SPEECH = re.compile(r'"[^"]*"?|“[^”]*”?')
_MORAL = re.compile(
    r"""
    \b(?:learn(?:ed|t)|taught\ \w+)
      \ (?:that|an?\ (?:\w+\ ){0,2}lesson|the\ (?:\w+\ )?(?:value|importance|meaning|power))\b
    | \b(?:knew|reali[sz]ed|understood|discovered|remember(?:ed)?|showed\ \w+)\b.*
      \b(?:sometimes|important|it['’]s\ (?:okay|always)|no\ matter|anything|even\ the|can|is)\b
    | \b(?:that|this|the|his|her|their)\ lesson\b
    | \b(?:that|this)(?:['’]s|\ is|\ was)?,?\ (?:my\ (?:dear|little)|the\ (?:end|story)|what\ happened)\b
    | \b(?:our|this)\ story\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LAST_WORD = re.compile(r"(?:And |So,? )?(?:from (?:that \w+|then) on|ever since)\b", re.IGNORECASE)
# Earlier than this, someone who learns a thing may yet act on it.
_ENDING_SHARE = 0.4


def close_of(story: str) -> int | None:
    """Return where a closing lesson starts, or where a sentence such as "From that day on..." ends."""
    narration = _SPEECH.sub(lambda speech: " " * len(speech[0]), story)
    for sentence in find_sentences(story):
        told = narration[sentence.start : sentence.end]
        if sentence.start > (1 - _ENDING_SHARE) * len(story):
            if _MORAL.search(told):
                return sentence.start
            if _LAST_WORD.match(told):
                return sentence.end
    return None


def without_moral(story: str) -> str:
    close = close_of(story)
    return story if close is None else tidy(story[:close])
