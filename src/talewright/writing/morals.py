"""Ending a story where it ends, before the writer explains it."""

import re

from talewright.story.sentences import find_sentences
from talewright.writing.tidy import tidy

_SPEECH_MARK = re.compile('["“”]')
_MORAL = re.compile(
    r"""
    \b(?:learn(?:ed|t)|taught\ \w+)
      \ (?:that|an?\ (?:\w+\ ){0,2}lesson|the\ (?:\w+\ )?(?:value|importance|meaning|power))\b
    | \b(?:knew|reali[sz]ed|understood|discovered|remember(?:ed)?|showed\ \w+)\b.*
      \b(?:sometimes|important|it['’]s\ (?:okay|always)|no\ matter|anything|even\ the|can|is)\b
    | \b(?:that|this|the|his|her|their)\ lesson\b
    | \b(?:that|this)(?:['’]s|\ is|\ was)?,?
      \ (?:my\ (?:dear|little)|the\ (?:end|story)|what\ happened|how\ .*\ learn\w+)\b
    | \b(?:our|this)\ story\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LAST_WORD = re.compile(r"(?:And |So,? )?(?:from (?:that \w+|then) on|ever since)\b", re.IGNORECASE)
_SUMMING_UP = re.compile(
    r"[^,]*\bknew (?:that |s?he |they )|(?:And )?\w+ (?:was|were) (?:an?|the) (?:\w+,? ){1,4}\w+[.!]"
)
# Earlier than this, someone who learns a thing may yet act on it.
_ENDING_SHARE = 0.4


def close_of(story: str) -> int | None:
    """Return where a closing lesson starts, or where a sentence such as "From that day on..." ends."""
    for sentence in find_sentences(story):
        told = story[sentence.start : sentence.end]
        if _is_late(sentence.start, story):
            if _MORAL.search(told):
                return sentence.start
            if _LAST_WORD.match(told):
                return sentence.end
    return None


def without_moral(story: str) -> str:
    """Drop the lesson, and any last lines that only praise the hero, as in "He was a very good camel."."""
    story = tidy(story[: close_of(story)])
    for sentence in reversed(list(find_sentences(story))):
        text = story[sentence.start : sentence.end]
        if not (_is_late(sentence.start, story) and _SUMMING_UP.match(text)):
            return story[: sentence.end]
    return story


def _is_late(place: int, story: str) -> bool:
    """While anyone has yet to speak, the story is still going on."""
    return place > (1 - _ENDING_SHARE) * len(story) and not _SPEECH_MARK.search(story, place)
